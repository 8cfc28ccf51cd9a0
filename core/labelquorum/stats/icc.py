"""The intraclass correlation ICC(1,1): the share of the variance that lies between units (Shrout and Fleiss 1979)."""

import numpy as np

from labelquorum.stats.alpha import ONE_CLASS
from labelquorum.stats.arrays import Floats
from labelquorum.stats.figures import Statistic
from labelquorum.stats.grouping import divide
from labelquorum.stats.intervals import NO_OVERLAP, coefficient, resample
from labelquorum.stats.tally import Tally


def icc(tally: Tally, values: Floats) -> Statistic:
    """(MSB - MSW) / (MSB + (k0 - 1) MSW). The one-way form needs no common set of annotators.

    With uneven votes, k0 = (N - sum(K_i^2) / N) / (units - 1). `values` holds each class's number.
    """
    tally = tally.without_lone_votes()
    if len(tally.size) < 2:
        return Statistic(
            n=len(tally.size), reason="It takes two tasks with two votes." if len(tally.size) else NO_OVERLAP
        )
    value = values[tally.code]
    if value.min() == value.max():
        return Statistic(n=len(np.unique(tally.task)), reason=ONE_CLASS)
    value = value / np.abs(value).max()  # squares of huge numbers would overflow
    value -= value.mean()
    mean = divide(tally.per_unit(tally.count * value), tally.size)
    squares = tally.per_unit(tally.count * (value - mean[tally.unit]) ** 2)
    size = tally.size
    columns = [np.ones(len(size)), size, size**2, size * mean, size * mean**2, squares]
    (units, votes, size_squares, total, mean_squares, within), tasks = resample(tally.task, columns)
    between = divide(np.maximum(mean_squares - total**2 / votes, 0), units - 1)
    within = within / (votes - units)
    k0 = divide(votes - size_squares / votes, units - 1)
    variance = between + (k0 - 1) * within
    return coefficient(k0 * within, variance, tasks, float(variance[0]))
