"""Bounds on the mean error rate of several annotators, without ground truth (Smyth 1996).

Whatever the truth of unit i is, at least K_i - max_j n_ij of its K_i votes are wrong, and at most K_i - min_j n_ij.
"""

import math
from collections.abc import Sequence

import numpy as np

from labelquorum.stats.arrays import Bools
from labelquorum.stats.figures import ErrorBounds
from labelquorum.stats.grouping import maxima
from labelquorum.stats.intervals import NO_OVERLAP, ROUNDING, Estimates, Strata
from labelquorum.stats.tally import Tally

_OBJECT = "matched object"
_ON_REGIONS = "The bound counts missed objects and differing labels, not differences of place or outline."


def error_bounds(tally: Tally, unit_name: str = "task") -> ErrorBounds:
    """Equations 4 and 9, over the units with two votes or more. Each vote weighs the same, so K_i may vary."""
    tally = tally.without_lone_votes()
    if not len(tally.size):
        return ErrorBounds(unit=unit_name, reason=NO_OVERLAP)
    size = tally.size
    floor = Strata(tally.task).share(size - tally.top, size)
    every_class_voted = np.bincount(tally.unit, minlength=len(size)) == tally.classes
    most_wrong = maxima(tally.unit, tally.size[tally.unit] - tally.count, len(size))
    upper = float(np.where(every_class_voted, most_wrong, tally.size).sum() / size.sum())
    lower = float(floor.value[0])
    return ErrorBounds(
        lower=lower,
        upper=upper,
        low=float(floor.low[0]),
        high=float(floor.high[0]),
        unit=unit_name,
        n=len(size),
        sentence=_sentence(lower, unit_name),
    )


def lower_bound_from_detections(detections: Sequence[int]) -> float:
    """Equation 6. `detections[d]` is the number of units that d of the K annotators marked, for d from 0 to K."""
    annotators = len(detections) - 1
    return sum(units * min(d, annotators - d) for d, units in enumerate(detections)) / (annotators * sum(detections))


def pair_floors(strata: Strata, differ: Bools) -> Estimates:
    """Equation 7, for each group of rows: two annotators err at least half as often as they disagree."""
    split = strata.share(differ)
    return split._replace(value=split.value / 2, low=split.low / 2, high=split.high / 2)


def _sentence(lower: float, unit_name: str) -> str:
    on_regions = unit_name == _OBJECT
    if lower == 0 and on_regions:
        return f"The votes agree on every {unit_name}'s class, so they prove no error. {_ON_REGIONS}"
    if lower == 0:
        return "No disagreement was seen, so the votes prove no error. Everyone may still be wrong together."
    # Rounded down, or "at least" would claim too much.
    decimals = max(1, -math.floor(math.log10(100 * lower)))
    percent = math.floor(100 * lower * 10**decimals + ROUNDING**0.5) / 10**decimals
    return (
        f"Whatever the truth is, at least one annotator is wrong at least {percent:.{decimals}f}% of the time "
        f"(per {unit_name}).{' ' + _ON_REGIONS if on_regions else ''}"
    )
