"""`analyze` as a whole process on the same simulated label votes in each form of file."""

import csv
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.timing import COMMAND, process, shown
from benchmarks.speed.votes import label_votes, write_label_project

_TASKS = 40_000
COLUMNS = (f"{5 * _TASKS:,} votes as", "size", "time", "peak memory")


def _as_csv(path: Path, records: list[dict]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    votes = [(task + 1, annotator + 1, f"class {label}") for task, annotator, label in label_votes(_TASKS).tolist()]
    plain = [{"task": task, "annotator": annotator, "label": label} for task, annotator, label in votes]
    flat = [
        {"text": f"Text {task}", "id": task, "c": label, "annotator": annotator, "annotation_id": row, "lead_time": 4.5}
        for row, (task, annotator, label) in enumerate(votes, 1)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export, config = write_label_project(folder, _TASKS)
        (folder / "min.json").write_text(json.dumps(flat))
        for name, file, *options in (
            ("a JSON export", export, "--config", config),
            ("the same, without a config", export),
            ("a JSON-MIN export", folder / "min.json", "--config", config),
            ("a CSV export", _as_csv(folder / "export.csv", flat), "--config", config),
            ("a plain table, without a config", _as_csv(folder / "table.csv", plain)),
        ):
            taken, peak = min(process(COMMAND, "analyze", file, *options, "--out", folder / "out") for _ in range(2))
            yield name, f"{file.stat().st_size / 1e6:,.0f} MB", shown(taken), f"{peak:.0f} MB"
