"""What each annotator said where the others said something else."""

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Classes
from labelquorum.stats.figures import Mistake
from labelquorum.stats.grouping import cross, examples, first_of_each, sums
from labelquorum.stats.labels import EXAMPLES, answer_name
from labelquorum.stats.verdicts import Verdicts

Matrix = tuple[tuple[int, int, float], ...]

_MISTAKES = 3  # per annotator: what one conversation can cover


def confusions(verdicts: Verdicts, annotators: int) -> tuple[Matrix, list[Matrix]]:
    """The team's sparse confusion matrix, and each annotator's."""
    truth, said, entry = cross(verdicts.truth, verdicts.said)
    who, own_entry, cell = cross(verdicts.who, entry)
    own = _matrix(truth[own_entry], said[own_entry], sums(cell, verdicts.weight))
    ends = np.searchsorted(who, np.arange(annotators + 1)).tolist()
    return _matrix(truth, said, sums(entry, verdicts.weight)), [own[ends[a] : ends[a + 1]] for a in range(annotators)]


def _matrix(truth: Ints, said: Ints, count: Floats) -> Matrix:
    return tuple(zip(truth.tolist(), said.tolist(), count.round(6).tolist(), strict=True))


def mistakes(verdicts: Verdicts, classes: Classes, annotators: int) -> list[tuple[Mistake, ...]]:
    """Each annotator's commonest departures from the others, where the others were not tied."""
    rows = np.flatnonzero((verdicts.said != verdicts.truth) & (verdicts.weight == 1))
    offset = np.zeros(len(rows), np.int64)
    if classes.group is not None:
        offset = classes.group[np.searchsorted(classes.unit, verdicts.unit[rows])] * len(classes.names)
    said, truth, kind = cross(offset + verdicts.said[rows], offset + verdicts.truth[rows])
    who, own_kind, cell = cross(verdicts.who[rows], kind)
    counts = np.bincount(cell)
    typical = first_of_each(who, _MISTAKES, -counts)
    place = np.full(len(counts), -1)
    place[typical] = np.arange(len(typical))
    shown = place[cell] >= 0
    tasks = examples(place[cell[shown]], verdicts.task[rows[shown]], len(typical), EXAMPLES)
    found: list[tuple[Mistake, ...]] = [()] * annotators
    for j, example_tasks in zip(typical.tolist(), tasks, strict=True):
        given, expected = (answer_name(classes, int(side[own_kind[j]])) for side in (said, truth))
        found[who[j]] += (Mistake(said=given, others_said=expected, count=int(counts[j]), example_tasks=example_tasks),)
    return found
