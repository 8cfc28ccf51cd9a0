"""Fleiss' and Cohen's kappa = (p_o - p_e) / (1 - p_e) (Fleiss 1971; Cohen 1960 and 1968)."""

from typing import Literal

import numpy as np

from labelquorum.stats.alpha import ONE_CLASS, pair_mean
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.figures import Statistic
from labelquorum.stats.grouping import cross, divide, run_starts, sums
from labelquorum.stats.intervals import NO_OVERLAP, Estimates, Strata, coefficient, resample
from labelquorum.stats.tally import Tally

Weights = Literal["none", "linear", "quadratic"]


def resample_disagreement(tally: Tally, disagreement: Floats, label: Ints | None = None) -> tuple[Floats, Floats, int]:
    """The mean of the units' `disagreement`, and 1 - sum(pi_j^2), each as `resample` gives them; and the tasks.

    With uneven votes this follows Gwet (2014): every unit weighs the same, and lone votes count towards the shares pi.
    Where units are decisions on a `label` each, every label has its own shares.
    """
    fraction = tally.count / tally.size[tally.unit]
    voted = (tally.size > 0).astype(np.float64)
    label = np.zeros(len(voted), np.int64) if label is None else label
    owner, _, cell = cross(label[tally.unit], tally.code)
    shares = sums(cell, fraction) / sums(label, voted)[owner]
    between = tally.per_unit(fraction * (1 - shares)[cell])
    paired = tally.pairable.astype(np.float64)
    totals, _ = resample(tally.task, [paired, disagreement * paired, voted, between])
    pairable, observed, units, chance = totals[:, totals[0] > 0]
    spread = pair_mean(chance / units) if chance[0] > 0 else np.zeros(len(units))
    return observed / pairable, spread, int(run_starts(tally.task[tally.pairable]).sum())


def fleiss_kappa(tally: Tally, label: Ints | None = None) -> Statistic:
    """With each unit's `label`, chance is taken label by label: knowing which labels are common is no agreement."""
    if not tally.pairable.any():
        return Statistic(reason=NO_OVERLAP)
    observed, expected, tasks = resample_disagreement(tally, 1 - tally.agreement, label)
    return coefficient(observed, expected, tasks, 1.0) if expected[0] > 0 else Statistic(n=tasks, reason=ONE_CLASS)


def cohen_kappa(
    strata: Strata,
    first: Ints,
    second: Ints,
    weights: Weights = "none",
    count: Floats | None = None,
    label: Ints | None = None,
) -> Estimates:
    """For each group of rows, from the two codes of each row, which counts `count` times.

    Observed and expected agreement use the same rows. With each row's `label`, chance is taken label by label.
    """
    group = strata.group
    weight = divide(1.0, np.bincount(group, count))[group]
    if count is not None:
        weight *= count
    part = group if label is None else cross(group, label)[2]
    share = weight if label is None else divide(weight, sums(part, weight)[part])
    owner, code, cell = cross(np.concatenate([part, part]), np.concatenate([first, second]))
    first_cell, second_cell = cell[: len(group)], cell[len(group) :]
    place = code / max(int(code.max(initial=0)), 1)
    to_first = _mean_distance(owner, place, sums(first_cell, share, len(code)), weights)[second_cell]
    to_second = _mean_distance(owner, place, sums(second_cell, share, len(code)), weights)[first_cell]
    if weights == "none":
        distance = (first != second).astype(np.float64)
    else:
        distance = np.abs(place[first_cell] - place[second_cell]) ** (1 if weights == "linear" else 2)
    observed, expected = strata.total(weight * distance), strata.total(weight * to_second)
    influence = weight * (distance + observed[group] - divide(observed, expected)[group] * (to_first + to_second))
    return strata.beyond_chance(observed, expected, influence)


def kappa_within(strata: Strata, differ: Bools, chance: Floats, count: Floats | None = None) -> Estimates:
    """Kappa for each group of rows, where each row has a `chance` of agreement of its own and counts `count` times."""
    count = np.ones(len(differ)) if count is None else count
    weight = divide(count, strata.total(count)[strata.group])
    observed, expected = strata.total(weight * differ), strata.total(weight * (1 - chance))
    influence = weight * (differ - divide(observed, expected)[strata.group] * (1 - chance))
    return strata.beyond_chance(observed, expected, influence)


def greatest_kappa(strata: Strata, first: Ints, second: Ints, count: Floats) -> Floats:
    """The most that unweighted kappa could be, given how often each side uses each class (Cohen 1960)."""
    owner, _, cell = cross(np.tile(strata.group, 2), np.concatenate([first, second]))
    weight = divide(count, strata.total(count)[strata.group])
    one, other = (sums(side, weight, len(owner)) for side in np.split(cell, 2))
    chance = sums(owner, one * other, strata.groups)
    return divide(sums(owner, np.minimum(one, other), strata.groups) - chance, 1 - chance)


def _mean_distance(owner: Ints, place: Floats, shares: Floats, weights: Weights) -> Floats:
    """From each cell to a vote drawn by the shares of its owner's cells, which are sorted by place."""
    if weights == "none":
        return 1 - shares
    mean = sums(owner, shares * place)[owner]
    if weights == "quadratic":
        squares = (place - mean) ** 2
        return squares + sums(owner, shares * squares)[owner]
    start = np.searchsorted(owner, owner)
    below, moment = (np.cumsum(part) - part for part in (shares, shares * place))
    return 2 * (place * (below - below[start]) - (moment - moment[start])) + mean - place
