"""Consensus on numbers: a mean in which each vote is weighted by its annotator's precision."""

import math

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.grouping import divide, medians, sums
from labelquorum.stats.label_model.fit import FEWEST_ANNOTATORS, FEWEST_UNITS

# An annotator starts as average, with the weight of this many votes.
_PRIOR_VOTES = 20
_ROUNDS = 3
# A vote is a slip, such as a misplaced point, if it is this many times further from its unit's median than
# this share of the votes that miss the median are. For normal errors that is over ten standard deviations.
_SLIP, _USUAL = 10, 0.75
# In a small project, as multiples of the largest median. A misplaced point misses by 0.9 of its number, or by 9.
_NEVER_A_SLIP, _ALWAYS_A_SLIP = 0.5, 5
# Where errors grow with the number, a slip in a small one is lost among the misses of large ones. So positive numbers
# are also compared by their logarithms, where a slip misses by no less than this: by more in a small project.
_LEAST_FACTOR, _LEAST_FACTOR_OF_FEW = 2.5, 5


class NumberModel(Struct, frozen=True):
    weights: Floats
    """(annotators + 1,): 1 is average. The last is a newcomer's."""
    noise: float = 0.0
    """The standard deviation of an average vote."""
    slip: float | None = None
    """A vote that is further than this from its unit's median does not count."""
    log_slip: float = math.inf
    """Nor does one whose logarithm is."""


def fit_numbers(unit: Ints, annotator: Ints, value: Floats, annotators: int, *, weighted: bool = True) -> NumberModel:
    """One row per vote, sorted by unit. Without `weighted` the consensus is the plain mean."""
    weights, size = np.ones(annotators + 1), np.bincount(unit)
    slip, log_slip = None, math.inf
    if weighted:
        middle, factor = medians(unit, value)[unit], _log_misses(unit, value)
        misses = factor[factor > 0]
        log_slip = math.log(_LEAST_FACTOR_OF_FEW)
        if len(misses) >= FEWEST_UNITS:
            log_slip = max(_SLIP * float(np.quantile(misses, _USUAL)), math.log(_LEAST_FACTOR))
        if (slip := _slip(np.abs(value - middle), middle)) is not None:
            value = value.clip(middle - slip, middle + slip)
        value = np.where(factor > log_slip, middle, value)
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
    return NumberModel(weights, variance**0.5, slip, log_slip)


def merge_numbers(unit: Ints, annotator: Ints, value: Floats, model: NumberModel) -> tuple[Floats, Floats, Bools]:
    """Each unit's mean, its standard error, and whether half of its votes or more look like slips."""
    weight, middle = model.weights[annotator], medians(unit, value)
    heard, split = weight, np.zeros(len(middle), np.bool_)
    if model.slip is not None:
        kept = (np.abs(value - middle[unit]) <= model.slip) & (_log_misses(unit, value) <= model.log_slip)
        count = sums(unit, kept)
        # Slips are rare. Where half of the votes look like one, the unit is in doubt.
        split = 2 * count <= np.bincount(unit)
        heard = weight * (kept | split[unit])
        weight = weight * (kept | (count == 0)[unit])
    total = sums(unit, weight)
    # Measured from the median, equal votes give exactly their value.
    mean = middle + sums(unit, weight * (value - middle[unit])) / total
    # The unit's own spread counts beside the team's, which has the weight of one vote.
    variance = divide(sums(unit, heard * (value - mean[unit]) ** 2) + model.noise**2, sums(unit, heard > 0))
    return mean, np.sqrt(variance / total), split


def _log_misses(unit: Ints, value: Floats) -> Floats:
    """How far each vote's logarithm lies from its unit's median. It is 0 in a unit with a vote of 0 or less."""
    logs = np.log(np.where((sums(unit, value <= 0) == 0)[unit], value, 1))
    misses: Floats = np.abs(logs - medians(unit, logs)[unit])
    return misses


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
