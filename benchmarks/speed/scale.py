"""What ten times the input costs `analyze`, as a whole process, over what a tiny project of the same kind costs."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed.masks import export_of
from benchmarks.speed.shapes import box_votes
from benchmarks.speed.timing import COMMAND, process, shown
from benchmarks.speed.votes import write_label_project
from tests.support.simulated import CASES

COLUMNS = ("ten times the", "time", "ratio", "memory", "ratio")


def _boxes(folder: Path, tasks: int, objects: int = 5, votes: int = 5) -> tuple[Path, Path]:
    export, config = folder / "export.json", folder / "config.xml"
    export.write_bytes(export_of([box_votes(objects, seed, votes) for seed in range(tasks)]))
    config.write_text(CASES["boxes"].config)
    return export, config


def _cost(write: Callable[..., tuple[Path, Path]], **size: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        export, config = write(Path(scratch), **size)
        return min(process(COMMAND, "analyze", export, "--config", config, "--out", scratch) for _ in range(2))


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    for name, write, size, key in (
        ("tasks", write_label_project, {"tasks": 10_000}, "tasks"),
        ("annotators", write_label_project, {"tasks": 20_000, "annotators": 80}, "annotators"),
        ("labels", write_label_project, {"tasks": 20_000, "labels": 50}, "labels"),
        ("boxes per task", _boxes, {"tasks": 200, "objects": 50}, "objects"),
        ("votes per task", _boxes, {"tasks": 1_000, "votes": 4}, "votes"),
    ):
        start = _cost(write, tasks=5)
        small, large = (_cost(write, **size | {key: size[key] * factor}) for factor in (1, 10))
        time, memory = ((large[i] - start[i]) / (small[i] - start[i]) for i in range(2))
        yield (
            f"{name}: {size[key]:,} to {size[key] * 10:,}",
            f"{shown(small[0])} to {shown(large[0])}",
            f"{time:.1f}x",
            f"{small[1]:.0f} to {large[1]:.0f} MB",
            f"{memory:.1f}x",
        )
