"""Reading the folders of crowd data that the accuracy benchmarks take.

A set is a folder named KIND-NAME with `export.json.gz` (a Label Studio export), `config.xml`, `truth.json.gz`
(`{"tasks": {id: results}}`) and `peers.json` (`{method: {"score": ...}}`, what other tools score on that export).
"""

import gzip
import sys
from pathlib import Path

import msgspec
import numpy as np

from labelquorum.results.config import parse_config
from labelquorum.stats.label_model.votes import Votes


def sets_in(folder: Path, pattern: str) -> list[Path]:
    found = sorted(path.parent for path in folder.glob(f"{pattern}/truth.json.gz"))
    if not found:
        sys.exit(f"{folder} holds no folder {pattern} with a truth.json.gz.")
    return found


def unzip(path: Path):
    return msgspec.json.decode(gzip.decompress(path.read_bytes()))


def truth_of(folder: Path) -> dict[int, list[dict]]:
    return {int(task): results for task, results in unzip(folder / "truth.json.gz")["tasks"].items()}


def label_votes(folder: Path) -> tuple[Votes, np.ndarray]:
    """A label set as arrays, with each unit's true code or -1."""
    (control,) = parse_config((folder / "config.xml").read_bytes())
    truth, tasks = truth_of(folder), unzip(folder / "export.json.gz")

    def code(results):
        return control.labels.index(results[0]["value"]["choices"][0])

    rows = [(unit, a["completed_by"], code(a["result"])) for unit, t in enumerate(tasks) for a in t["annotations"]]
    unit, person, given = np.array(rows).T
    people, annotator = np.unique(person, return_inverse=True)
    true = np.array([code(truth[task["id"]]) if task["id"] in truth else -1 for task in tasks])
    return Votes(unit, annotator, given, len(people), len(control.labels)), true


def subset(votes: Votes, truth: np.ndarray, rows: np.ndarray) -> tuple[Votes, np.ndarray]:
    """Only the marked votes, with units and annotators numbered anew."""
    units, unit = np.unique(votes.unit[rows], return_inverse=True)
    people, annotator = np.unique(votes.annotator[rows], return_inverse=True)
    return Votes(unit, annotator, votes.code[rows], len(people), votes.classes), truth[units]


def arrival(votes: Votes, rng: np.random.Generator) -> np.ndarray:
    """Each vote's place in a random order of its unit's votes, from 0."""
    place = np.empty(len(votes.unit), np.int64)
    place[np.lexsort((rng.random(len(place)), votes.unit))] = np.arange(len(place))
    return place - np.searchsorted(votes.unit, votes.unit)
