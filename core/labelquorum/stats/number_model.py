"""Consensus on numbers: a mean in which each vote is weighted by its annotator's precision."""

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import divide, sums
from labelquorum.stats.label_model.fit import FEWEST_ANNOTATORS, FEWEST_UNITS

# An annotator starts as average, with the weight of this many votes.
_PRIOR_VOTES = 20
_ROUNDS = 3
# A vote is a slip, such as a misplaced point, if it is this many times further from its unit's median than
# this share of the votes that miss the median are. For normal errors that is over ten standard deviations.
_SLIP, _USUAL = 10, 0.75
# In a small project, as multiples of the largest median. A misplaced point misses by 0.9 of its number, or by 9.
_NEVER_A_SLIP, _ALWAYS_A_SLIP = 0.5, 5


class NumberModel(Struct, frozen=True):
    weights: Floats
    """(annotators + 1,): 1 is average. The last is a newcomer's."""
    noise: float = 0.0
    """The standard deviation of an average vote."""
    slip: float | None = None
    """A vote that is further than this from its unit's median does not count."""


def fit_numbers(unit: Ints, annotator: Ints, value: Floats, annotators: int, *, weighted: bool = True) -> NumberModel:
    """One row per vote, sorted by unit. Without `weighted` the consensus is the plain mean."""
    weights, size = np.ones(annotators + 1), np.bincount(unit)
    slip = None
    if weighted:
        middle = _median(unit, value)[unit]
        if (slip := _slip(np.abs(value - middle), middle)) is not None:
            value = value.clip(middle - slip, middle + slip)
    weighted = weighted and annotators >= FEWEST_ANNOTATORS and (size > 1).sum() >= FEWEST_UNITS
    shared = size[unit] > 1
    if not shared.any():
        return NumberModel(weights)
    unit, annotator, value = unit[shared], annotator[shared], value[shared]
    seen = np.bincount(annotator, minlength=annotators + 1)
    for _ in range(_ROUNDS if weighted else 1):
        weight = weights[annotator]
        total = sums(unit, weight)[unit]
        # Dividing by the others' share makes up for the pull of a vote on its own mean.
        squares = (value - sums(unit, weight * value)[unit] / total) ** 2 / (1 - weight / total)
        variance = float(squares.mean())
        if weighted and variance > 0:
            weights = (seen + _PRIOR_VOTES) / (sums(annotator, squares, annotators + 1) / variance + _PRIOR_VOTES)
    return NumberModel(weights, variance**0.5, slip)


def merge_numbers(unit: Ints, annotator: Ints, value: Floats, model: NumberModel) -> tuple[Floats, Floats]:
    """Each unit's consensus and its standard error."""
    weight, middle = model.weights[annotator], _median(unit, value)
    heard = weight
    if model.slip is not None:
        kept = np.abs(value - middle[unit]) <= model.slip
        count = sums(unit, kept)
        # Slips are rare. Where half of the votes look like one, the unit is in doubt.
        heard = weight * (kept | (2 * count <= np.bincount(unit))[unit])
        weight = weight * (kept | (count == 0)[unit])
    total = sums(unit, weight)
    # Measured from the median, equal votes give exactly their value.
    mean = middle + sums(unit, weight * (value - middle[unit])) / total
    # The unit's own spread counts beside the team's, which has the weight of one vote.
    variance = divide(sums(unit, heard * (value - mean[unit]) ** 2) + model.noise**2, sums(unit, heard > 0))
    return mean, np.sqrt(variance / total)


def _slip(apart: Floats, middle: Floats) -> float | None:
    """From each vote's distance to its unit's median, and that median."""
    misses = apart[apart > 0]
    if len(misses) >= FEWEST_UNITS:
        return _SLIP * float(np.quantile(misses, _USUAL))
    if not len(misses):
        return None
    # Among few misses the usual one may be a slip, or tiny by chance. So the size of the numbers bounds it both ways.
    slip, size = _SLIP * float(np.quantile(misses, 0.5, method="lower")), float(np.abs(middle).max())
    return min(max(slip, _NEVER_A_SLIP * size), _ALWAYS_A_SLIP * size) if size else slip


def _median(unit: Ints, value: Floats) -> Floats:
    ordered, size = value[np.lexsort((value, unit))], np.bincount(unit)
    start = np.cumsum(size) - size
    middle: Floats = (ordered[start + (size - 1) // 2] + ordered[start + size // 2]) / 2
    return middle
