"""Gwet's AC1 and AC2, whose chance agreement stays low when one class dominates (Gwet 2008 and 2014)."""

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.distances import within_units
from labelquorum.stats.figures import Statistic
from labelquorum.stats.grouping import divide, pairs_within, sums
from labelquorum.stats.intervals import NO_OVERLAP, coefficient
from labelquorum.stats.kappa import Weights, resample_disagreement
from labelquorum.stats.tally import Tally


def gwet_ac(tally: Tally, weights: Weights = "none") -> Statistic:
    """(p_a - p_e) / (1 - p_e), with p_e = T_w / (q (q - 1)) * sum(pi_j (1 - pi_j)) over the q configured classes.

    T_w is the sum of the q x q weights. Without weights this is AC1, else AC2.
    """
    if not tally.pairable.any():
        return Statistic(reason=NO_OVERLAP)
    q = max(tally.classes, 2)
    place = np.arange(q) / (q - 1)
    if weights == "none":
        within, all_weights = within_units(tally, "nominal", place), float(q)
    elif weights == "quadratic":
        within, all_weights = within_units(tally, "interval", place), q**2 * (1 - (q + 1) / (6 * (q - 1)))
    else:
        first, second = pairs_within(tally.unit)
        gaps = tally.count[first] * tally.count[second] * (place[tally.code[second]] - place[tally.code[first]])
        within, all_weights = 2 * sums(tally.unit[first], gaps, len(tally.size)), q**2 - q * (q + 1) / 3
    observed, spread, tasks = resample_disagreement(tally, divide(within, tally.size * (tally.size - 1)))
    return coefficient(observed, 1 - all_weights / (q * (q - 1)) * spread, tasks, 1.0)


def gwet_chance(chance: Floats, options: Ints) -> Floats:
    """AC1's p_e for each unit, from its `chance` sum(pi_j^2) and its number of `options`. With one, all agree."""
    return np.where(options > 1, divide(1 - chance, options - 1), 1.0)
