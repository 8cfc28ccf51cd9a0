"""Distances between the values of a scale, and their means, without a values x values table."""

import numpy as np

from labelquorum.stats.arrays import Floats
from labelquorum.stats.evidence import Level
from labelquorum.stats.grouping import divide, pairs_within, sums
from labelquorum.stats.tally import Tally

# Up to this many distinct values, comparing each with each is cheaper than the integral.
_DIRECT_VALUES = 300
# The trapezoid rule in log t: at this step and between these ends its error is below 1e-13.
_STEP, _LOG_FIRST, _LOG_LAST = 0.25, -17.0, 4.0


def within_units(tally: Tally, level: Level, place: Floats) -> Floats:
    """(units,): the sum of the distances over all ordered pairs of a unit's votes. `place` is each class's value."""
    if level == "nominal":
        return tally.size**2 - tally.per_unit(tally.count**2)
    value = place[tally.code]
    if level == "ratio":
        first, second = pairs_within(tally.unit)
        distance = tally.count[first] * tally.count[second] * _ratio(value[first], value[second])
        return 2 * sums(tally.unit[first], distance, len(tally.size))
    mean = divide(tally.per_unit(tally.count * value), tally.size)
    return 2 * tally.size * tally.per_unit(tally.count * (value - mean[tally.unit]) ** 2)


def to_random_vote(shares: Floats, level: Level, place: Floats) -> Floats:
    """(classes,): the mean distance from each class to a vote drawn by `shares`."""
    if level == "nominal":
        return 1 - shares
    if level == "ratio":
        if len(place) <= _DIRECT_VALUES:
            return _ratio(place[:, None], place[None, :]) @ shares
        return _mean_ratio_by_integral(shares, place)
    squares: Floats = (place - shares @ place) ** 2
    return squares + float(shares @ squares)


def _ratio(first: Floats, second: Floats) -> Floats:
    return divide(first - second, first + second) ** 2


def _mean_ratio_by_integral(shares: Floats, place: Floats) -> Floats:
    """((a - b) / (a + b))^2 is the integral of (ta - tb)^2 exp(-ta) exp(-tb) over log t, which splits a from b."""
    total = np.zeros(len(place))
    for log_t in np.arange(_LOG_FIRST - np.log(place.max()), _LOG_LAST - np.log(place[place > 0].min()), _STEP):
        scaled = np.exp(np.minimum(log_t + np.log(place, where=place > 0, out=np.full(len(place), -np.inf)), 6))
        decay = np.exp(-scaled)
        weight = shares * decay
        squares = (scaled - weight @ scaled / weight.sum()) ** 2
        total += decay * (squares * weight.sum() + weight @ squares)
    return total * _STEP
