"""95% intervals. Tasks are the independent draws, never votes, objects or pixels.

A control's coefficients resample tasks with a fixed seed (`resample`). Shares, and the thousands of figures per
label, pair and annotator, use the variance of that same resampling in its closed form (`Strata`): the sum over tasks
of the squared influence of each task on the figure.
"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.figures import Statistic
from labelquorum.stats.grouping import cross, divide, ranks, sums

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
NO_OVERLAP = "No task has two votes."
ROUNDING = 1e-12
"""Sums of shares that differ by less are equal."""

_SEED = 0
_RESAMPLES = 1_000
# More tasks than this are dealt into as many blocks, which are resampled whole. It moves the width by about 4%.
_BLOCKS = 256


def student(tasks: Ints) -> Floats:
    """Student's 97.5% point for tasks - 1 degrees of freedom (Abramowitz and Stegun 26.7.5)."""
    inverse = 1 / np.maximum(tasks - 1, 1)
    return np.asarray(np.polyval([1.5895, 2.5558, 2.8225, 2.3723, Z], inverse), np.float64)


def unseen_share(tasks: Ints) -> Floats:
    """The exact (Clopper-Pearson) upper limit for the share of something that none of the tasks showed."""
    return np.asarray(1 - TAIL ** (1 / np.maximum(tasks, 1)), np.float64)


def share_interval(share: Floats, variance: Floats, tasks: Ints) -> tuple[Floats, Floats]:
    """Wilson's interval at the effective sample size (Korn and Graubard 1998); the exact one at 0 and at 1."""
    spread = share * (1 - share)
    varies = variance > ROUNDING**2
    size = np.maximum(np.where(varies, divide(spread, variance) * (Z / student(tasks)) ** 2, tasks), ROUNDING)
    pull = Z**2 / size
    centre, half = (share + pull / 2) / (1 + pull), np.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
    exact = unseen_share(tasks)
    low = np.where(share > 1 - ROUNDING, 1 - exact, centre - half)
    high = np.where(share < ROUNDING, exact, centre + half)
    return np.clip(low, 0, share), np.clip(high, share, 1)


class Estimates(NamedTuple):
    """One figure for each of several groups."""

    value: Floats
    low: Floats
    high: Floats
    tasks: Ints
    defined: Bools

    @classmethod
    def undefined(cls, groups: int) -> "Estimates":
        value, low, high = np.zeros((3, groups))
        return cls(value, low, high, np.zeros(groups, np.int64), np.zeros(groups, np.bool_))

    def fill(self, part: "Estimates") -> None:
        """Take over the groups that `part` has tasks for."""
        for mine, theirs in zip(self, part, strict=True):
            np.copyto(mine, theirs, where=part.tasks > 0)

    def statistics(self, reason: str = NO_OVERLAP, empty: str = NO_OVERLAP) -> list[Statistic]:
        """`reason` explains a figure that is undefined in spite of having tasks; `empty` one that has none."""
        return [
            Statistic(value, low, high, tasks) if defined else Statistic(n=tasks, reason=reason if tasks else empty)
            for value, low, high, tasks, defined in zip(*(column.tolist() for column in self), strict=True)
        ]


class Strata:
    """Rows sorted into groups, such as annotators, and within each group into tasks."""

    def __init__(self, task: Ints, group: Ints | None = None, groups: int = 1) -> None:
        self.groups = groups
        if group is None:
            self.group = np.zeros(len(task), np.int64)
            self.cell = ranks(task)
            self.cell_group = np.zeros(self.cell.max(initial=-1) + 1, np.int64)
        else:
            self.group = group
            _, self.cell_group, self.cell = cross(ranks(task), group)
        self.tasks = np.bincount(self.cell_group, minlength=groups)

    def total(self, values: Floats | Ints | Bools) -> Floats:
        return sums(self.group, values, self.groups)

    def variance(self, influence: Floats) -> Floats:
        """Of a figure that moves by `influence` when a row is drawn once more."""
        return self._variance(sums(self.cell, influence), self.tasks)

    def _variance(self, by_task: Floats, tasks: Ints) -> Floats:
        return sums(self.cell_group, by_task**2, self.groups) * divide(tasks, tasks - 1)

    def _ratio(self, numerator: Floats | Bools, denominator: Floats | None) -> tuple[Floats, Floats, Ints]:
        above = sums(self.cell, numerator)
        below = np.bincount(self.cell, denominator)
        total = sums(self.cell_group, below, self.groups)
        value = divide(sums(self.cell_group, above, self.groups), total)
        tasks = sums(self.cell_group, below > 0, self.groups).astype(np.int64)
        return value, divide(self._variance(above - value[self.cell_group] * below, tasks), total**2), tasks

    def share(self, numerator: Floats | Bools, denominator: Floats | None = None) -> Estimates:
        """sum(numerator) / sum(denominator), which lies between 0 and 1. The default denominator is 1 per row."""
        value, variance, tasks = self._ratio(numerator, denominator)
        value = value.clip(0, 1)
        return Estimates(value, *share_interval(value, variance, tasks), tasks, tasks > 0)

    def mean(self, numerator: Floats, denominator: Floats | None = None) -> Estimates:
        """The same without limits, with Student's interval, which takes two tasks."""
        value, variance, tasks = self._ratio(numerator, denominator)
        half = student(tasks) * np.sqrt(variance)
        return Estimates(value, value - half, value + half, tasks, tasks > 1)

    def beyond_chance(self, observed: Floats, expected: Floats, influence: Floats) -> Estimates:
        """1 - observed / expected, for disagreements between 0 and 1.

        `influence` is each row's on `observed`, less observed / expected times its influence on `expected`.
        """
        observed = observed.clip(0, 1)
        variance = self.variance(influence)
        # An annotator with one answer has kappa 0 in every resample, which says nothing of how sure that is.
        least, most = share_interval(observed, variance, self.tasks)
        value, low, high = (1 - divide(part, expected) for part in (observed, most, least))
        return Estimates(value, np.maximum(low, np.minimum(value, -1)), high, self.tasks, expected > ROUNDING)


@lru_cache(maxsize=8)
def _draws(blocks: int) -> Floats:
    """(resamples, blocks): how often each block is drawn."""
    drawn = np.random.default_rng(_SEED).integers(blocks, size=(_RESAMPLES, blocks))
    flat = (drawn + blocks * np.arange(_RESAMPLES)[:, None]).ravel()
    return np.bincount(flat, minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def resample(task: Ints, columns: Sequence[Floats]) -> tuple[Floats, int]:
    """(columns, 1 + resamples): each column's sum, then its sum in each resample of the tasks; and the tasks."""
    rank = ranks(task)
    tasks = int(rank.max()) + 1
    block = rank & (_BLOCKS - 1)
    totals = np.array([sums(block, column) for column in columns])
    return np.column_stack([totals.sum(axis=1), totals @ _draws(totals.shape[1]).T]), tasks


def coefficient(observed: Floats, expected: Floats, tasks: int, full_distance: float) -> Statistic:
    """1 - observed / expected disagreement with its percentile interval, from the output of `resample`.

    With no disagreement seen, the unseen share of tasks is taken to disagree by `full_distance`.
    """
    values = 1 - observed[expected > 0] / expected[expected > 0]
    value, count = float(values[0]), np.array([tasks])
    if observed[0] <= ROUNDING * expected[0]:
        return Statistic(1.0, max(-1.0, float(1 - unseen_share(count)[0] * full_distance / expected[0])), 1.0, tasks)
    # Few tasks give too narrow percentiles, so they are taken further out (Hesterberg 2015).
    tail = NormalDist().cdf(-float(student(count)[0]) * (tasks / max(tasks - 1, 1)) ** 0.5)
    values.sort()
    skipped = int(tail * len(values))
    low, high = float(values[skipped]), float(values[-1 - skipped])
    if high - low < ROUNDING:  # all tasks are alike, and resampling them says nothing
        unseen = float(unseen_share(count)[0])
        low, high = value - unseen * (1 + value), value + unseen * (1 - value)
    return Statistic(value, min(low, value), max(high, value), tasks)


def mean_of(task: Ints, values: Floats, group: Ints | None = None, groups: int = 1) -> list[Statistic]:
    """The mean of values between 0 and 1 in each group, or in all rows. Rows may be in any order."""
    return Strata(task, group, groups).share(values).statistics(empty="No task gives this figure.")
