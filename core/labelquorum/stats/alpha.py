"""Krippendorff's alpha = 1 - D_o / D_e (Krippendorff 2011, "Computing Krippendorff's alpha-reliability")."""

import numpy as np

from labelquorum.stats.arrays import Floats
from labelquorum.stats.distances import to_random_vote, within_units
from labelquorum.stats.evidence import Level, Pairs
from labelquorum.stats.figures import Statistic
from labelquorum.stats.grouping import divide, ranks, run_starts, sums
from labelquorum.stats.intervals import NO_OVERLAP, ROUNDING, Estimates, Strata, coefficient, resample
from labelquorum.stats.tally import Tally

ONE_CLASS = "Everyone always gave the same answer, so chance alone would agree as well."
_NEGATIVE = "The ratio level needs values that are not negative."


def alpha(tally: Tally, level: Level, values: Floats | None = None) -> Statistic:
    """`values` holds each class's number, in rising order; the default is its code."""
    if not tally.pairable.any():
        return Statistic(reason=NO_OVERLAP)
    tally = tally.without_lone_votes()
    totals = sums(tally.code, tally.count, tally.classes)
    place = np.arange(tally.classes, dtype=np.float64) if values is None else values
    if np.count_nonzero(totals) < 2:
        return Statistic(n=len(np.unique(tally.task)), reason=ONE_CLASS)
    if level == "ratio" and place[0] < 0:
        return Statistic(reason=_NEGATIVE)
    if level == "ordinal":  # the ordinal distance is the interval distance between mid-ranks
        place = np.cumsum(totals) - totals / 2
    place = place / np.abs(place).max()  # squares of huge numbers would overflow
    n = totals.sum()
    within = within_units(tally, level, place) / (tally.size - 1)
    between = tally.per_unit(tally.count * to_random_vote(totals / n, level, place)[tally.code])
    (votes, observed, chance), tasks = resample(tally.task, [tally.size, within, between])
    if chance[0] <= 0:
        return Statistic(n=tasks, reason=ONE_CLASS)
    expected = pair_mean(chance / votes) * n / (n - 1)
    return coefficient(observed / votes, expected, tasks, 1.0 if level == "nominal" else float(expected[0]))


def beyond_own_chance(tally: Tally, chance: Floats, weight: Floats) -> Statistic:
    """1 - D_o / D_e for unordered classes, where each unit has a `chance` of agreement of its own.

    With the units' votes as their `weight` this is alpha, and with equal weights it is kappa.
    """
    kept = tally.pairable
    if not kept.any():
        return Statistic(reason=NO_OVERLAP)
    columns = weight, weight * (1 - tally.agreement), weight * (1 - chance)
    (total, observed, expected), tasks = resample(tally.task[kept], [column[kept] for column in columns])
    if expected[0] <= ROUNDING:
        return Statistic(n=tasks, reason=ONE_CLASS)
    return coefficient(observed / total, expected / total, tasks, 1.0)


def pair_mean(to_sample: Floats) -> Floats:
    """The mean distance within each resample, to first order, from its mean distance to the original sample."""
    return to_sample * (to_sample / float(to_sample[0]))


def alpha_by_distance(pairs: Pairs, chance_distance: float) -> Statistic:
    """With the answers' own distance, 1 - similarity. `chance_distance` is D_e, which the interval takes as known."""
    if not len(pairs.unit):
        return Statistic(reason=NO_OVERLAP)
    unit = ranks(pairs.unit)
    count = np.bincount(unit)
    others = (np.sqrt(1 + 8 * count) - 1) / 2  # K votes make K (K - 1) / 2 pairs
    within = 2 * sums(unit, 1 - pairs.similarity) / others
    first = run_starts(unit)
    (votes, observed), tasks = resample(pairs.task[first], [(others + 1)[unit[first]], within[unit[first]]])
    if chance_distance <= ROUNDING:
        return Statistic(n=tasks, reason=ONE_CLASS)
    return coefficient(observed / votes, np.full(len(votes), chance_distance), tasks, 1.0)


def alpha_per_label(strata: Strata, chosen: Floats, size: Floats, votes: Floats) -> Estimates:
    """Alpha of each label against all the others.

    One row per pairable unit and label, with the `chosen` of the unit's `size` votes. Rows where nobody chose the
    label may be missing, so `votes` gives each label's pairable votes in all.
    """
    label = strata.group
    split = 2 * chosen * (size - chosen) / (size - 1)
    share = divide(strata.total(chosen), votes)
    observed = divide(strata.total(split), votes)
    expected = 2 * share * (1 - share) * divide(votes, votes - 1)
    # Both disagreements are taken per vote for the label, so that a rare label's interval rests on its own tasks.
    scale = divide(1.0, 2 * share)
    mine, ratio = share[label], divide(observed, expected)[label]
    influence = (split - ratio * 2 * ((1 - 2 * mine) * chosen + mine**2 * size)) * divide(scale, votes)[label]
    return strata.beyond_chance(observed * scale, expected * scale, influence)
