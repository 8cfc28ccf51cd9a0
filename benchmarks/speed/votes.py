"""Simulated classification votes of any size."""

import json
from pathlib import Path

import numpy as np


def label_votes(tasks: int, annotators: int = 50, labels: int = 4, votes: int = 5) -> np.ndarray:
    """Rows of (task, annotator, label), from annotators who are right 55% to 95% of the time."""
    rng = np.random.default_rng(0)
    task = np.repeat(np.arange(tasks), votes)
    steps = rng.integers(1, max(2, annotators // votes), (tasks, votes)).cumsum(axis=1)
    annotator = ((rng.integers(annotators, size=(tasks, 1)) + steps) % annotators).ravel()
    right = rng.random(len(task)) < rng.uniform(0.55, 0.95, annotators)[annotator]
    label = np.where(right, rng.integers(labels, size=tasks)[task], rng.integers(labels, size=len(task)))
    return np.c_[task, annotator, label]


def write_label_project(folder: Path, tasks: int, annotators: int = 50, labels: int = 4) -> tuple[Path, Path]:
    """The export, with five votes a task, and its config."""
    export, config = folder / "export.json", folder / "config.xml"
    choices = "".join(f'<Choice value="class {label}"/>' for label in range(labels))
    config.write_text(f'<View><Text name="o" value="$text"/><Choices name="c" toName="o">{choices}</Choices></View>')
    with export.open("w") as file:
        for number, rows in enumerate(label_votes(tasks, annotators, labels).reshape(tasks, -1, 3), 1):
            annotations = [_annotation(annotator, label) for _, annotator, label in rows.tolist()]
            task = {"id": number, "data": {"text": f"Text {number}"}, "annotations": annotations}
            file.write(("[" if number == 1 else ",") + json.dumps(task))
        file.write("]")
    return export, config


def _annotation(annotator: int, label: int) -> dict:
    result = {"id": "r", "from_name": "c", "to_name": "o", "type": "choices", "value": {"choices": [f"class {label}"]}}
    return {"completed_by": annotator + 1, "result": [result], "was_cancelled": False, "lead_time": 4.5}
