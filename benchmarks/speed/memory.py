"""Peak memory of `analyze`, with its report, on very large exports. The target is 1,000 MB."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from benchmarks.speed.masks import brush_votes, export_of
from benchmarks.speed.timing import COMMAND, process, shown
from benchmarks.speed.votes import write_label_project
from tests.support.simulated import CASES

COLUMNS = ("export", "size", "time", "peak memory")
_MASK_BYTES = 2_000_000_000


def _masks(folder: Path, soft: bool) -> tuple[Path, Path]:
    """Twenty tasks, dealt out until the file is full."""
    export, config = folder / "export.json", folder / "config.xml"
    config.write_text(CASES["brush"].config)
    distinct = export_of([brush_votes(1024, 1024, soft, seed) for seed in range(20)])
    tasks = msgspec.json.decode(distinct, type=list[dict[str, msgspec.Raw]])
    with export.open("wb") as file:
        for number in range(_MASK_BYTES * len(tasks) // len(distinct)):
            file.write((b"," if number else b"[") + msgspec.json.encode(tasks[number % len(tasks)] | {"id": number}))
        file.write(b"]")
    return export, config


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    for name, write in (
        ("1,000,000 label votes", lambda folder: write_label_project(folder, 200_000)),
        ("brush masks of 1024 x 1024", lambda folder: _masks(folder, soft=False)),
        ("the same with soft edges, as the editor draws them", lambda folder: _masks(folder, soft=True)),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            export, config = write(Path(scratch))
            taken, peak = process(COMMAND, "analyze", export, "--config", config, "--out", scratch)
            yield name, f"{export.stat().st_size / 1e6:,.0f} MB", shown(taken), f"{peak:.0f} MB"
