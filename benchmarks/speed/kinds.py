"""Every kind of answer with three votes: the four steps alone, and with the report through each offline interface."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import labelquorum
from benchmarks.speed.timing import COMMAND, consensus, process, seconds, shown
from tests.support.simulated import CASES

SMALL, LARGE = 20, 1_000
COLUMNS = (
    "control",
    "four steps, per task",
    f"Python API, {LARGE:,} tasks",
    f"command, {SMALL} tasks",
    f"command, {LARGE:,} tasks",
)


def _in_python(export: Path, config: Path) -> object:
    return labelquorum.analyze(export, config=config).report


def _as_command(export: Path, config: Path) -> float:
    return min(process(COMMAND, "analyze", export, "--config", config, "--out", export.parent)[0] for _ in range(2))


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    for name, case in CASES.items():
        # Encoding masks with the SDK is slow, so a hundred tasks are dealt out ten times.
        distinct = case.tasks(100)
        tasks = [distinct[number % 100] | {"id": number + 1} for number in range(LARGE)]
        with tempfile.TemporaryDirectory() as scratch:
            small, large, config = (Path(scratch, file) for file in ("small.json", "large.json", "config.xml"))
            small.write_text(json.dumps(tasks[:SMALL]))
            large.write_text(json.dumps(tasks))
            config.write_text(case.config)
            steps = seconds(partial(consensus, large.read_bytes(), case.config)) / LARGE
            python = seconds(partial(_in_python, large, config))
            commands = [_as_command(export, config) for export in (small, large)]
        yield name, *map(shown, (steps, python, *commands))
