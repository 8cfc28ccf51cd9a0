"""Consensus on numbers that are right or wrong, such as years and prices: each distinct value is a class."""

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import cross, sums
from labelquorum.stats.label_model.chances import LabelModel
from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import fit_labels
from labelquorum.stats.label_model.votes import Votes

# Any number could have been typed, however few of them a batch of tasks holds.
_FEWEST_CLASSES = 100


class Repeats(Struct, frozen=True):
    """How often people give exactly the same number."""

    votes: int = 0
    """That share their unit with another."""
    equal: float = 0
    """The chance that such a vote equals another of its unit."""
    by_chance: float = 0
    """The chance that it equals a vote on another unit."""
    commonest: float = 0
    commonest_share: float = 0


def repeats_of(unit: Ints, value: Floats) -> Repeats:
    """One row per vote, sorted by unit."""
    size = np.bincount(unit)
    shared = size[unit] > 1
    if not shared.any():
        return Repeats()
    values, code, totals = np.unique(value[shared], return_inverse=True, return_counts=True)
    cell_unit, _, cell = cross(unit[shared], code)
    count, votes = np.bincount(cell), len(code)
    equal = sums(cell_unit, count * (count - 1), len(size)) @ (1 / np.maximum(size - 1, 1)) / votes
    across = votes**2 - size[size > 1] @ size[size > 1]
    by_chance = (totals @ totals - count @ count) / max(across, 1)
    return Repeats(votes, float(equal), float(by_chance), float(values[totals.argmax()]), int(totals.max()) / votes)


def fit_typed(unit: Ints, annotator: Ints, value: Floats, annotators: int) -> LabelModel:
    """Every vote counts the same, since the number that most typed must stand. Reliability only settles ties."""
    return fit_labels(_votes(unit, annotator, value, annotators)[0], "majority", matrices=False)


def merge_typed(
    unit: Ints, annotator: Ints, value: Floats, annotators: int, model: LabelModel
) -> tuple[Floats, Floats]:
    """Each unit's number, and the chance that it is right."""
    # Of two numbers the more reliable person's wins a tie. Of more, the one nearest the others does.
    votes, values = _votes(unit, np.where(np.bincount(unit)[unit] == 2, annotator, annotators), value, annotators)
    found = decide(votes, model, place=values)
    return values[found.code], found.chance


def _votes(unit: Ints, annotator: Ints, value: Floats, annotators: int) -> tuple[Votes, Floats]:
    values, code = np.unique(value, return_inverse=True)
    return Votes(unit, annotator, code, annotators, max(len(values), _FEWEST_CLASSES)), values
