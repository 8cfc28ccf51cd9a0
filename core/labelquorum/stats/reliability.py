"""How well an annotator does, going by the others' votes alone."""

import numpy as np

from labelquorum.stats.arrays import Bools, Floats
from labelquorum.stats.evidence import Numbers, Pairs
from labelquorum.stats.figures import Statistic
from labelquorum.stats.grouping import cross, divide, mean_of_others, run_starts, sums
from labelquorum.stats.intervals import ROUNDING, Estimates, Strata
from labelquorum.stats.pairing import BATCH, Couples
from labelquorum.stats.raw import Support

ALONE = "This annotator shares no task with another."
_PRIOR_PAIRS = 5  # a colleague counts as average until about so many pairs of votes say otherwise


def unrankable(support: Support, annotators: int) -> Bools:
    """Marks both of two annotators who met each other and nobody else: their votes cannot say which is better."""
    later = np.flatnonzero(~run_starts(support.unit))  # a chain through each unit's voters links them all
    first, second, _ = cross(support.annotator[later - 1], support.annotator[later])
    one, other, _ = cross(np.concatenate([first, second]), np.concatenate([second, first]))
    one, other = one[one != other], other[one != other]
    colleagues = np.bincount(one, minlength=annotators)
    marked = np.zeros(annotators, np.bool_)
    marked[one[(colleagues[one] == 1) & (colleagues[other] == 1)]] = True
    return marked


def weighted_similarity(pairs: Pairs, met: Couples, support: Support) -> Floats:
    """Each vote's similarity to the unit's other votes, weighted by how well their authors agree with third parties."""
    if not len(pairs.unit):
        return np.zeros(0)
    backing, company = sums(support.annotator, support.similarity), sums(support.annotator, support.others)
    team = float(backing.sum() / max(company.sum(), 1))
    above, below = np.zeros((2, len(support.unit)))
    for start in range(0, len(pairs.unit), BATCH):
        rows = slice(start, start + BATCH)
        unit, first, second = pairs.unit[rows], pairs.first[rows], pairs.second[rows]
        _, couple = met.find(first, second)
        shared, together = met.units[couple], (met.units * met.agreement)[couple]
        for annotator, colleague in ((first, second), (second, first)):
            seat = support.find(unit, annotator)
            trust = (backing[colleague] - together + _PRIOR_PAIRS * team) / (company[colleague] - shared + _PRIOR_PAIRS)
            above += sums(seat, trust * pairs.similarity[rows], len(above))
            below += sums(seat, trust, len(below))
    return divide(above, below)


def bias(numbers: Numbers, annotators: int) -> list[Statistic]:
    """The mean of an annotator's number less the mean of the others' on the same unit."""
    strata, own, others, scale = _beside_others(numbers, annotators)
    gap = strata.mean(own - others)
    value, low, high = (part.clip(-_largest(scale), _largest(scale)) * scale for part in gap[:3])
    return gap._replace(value=value, low=low, high=high).statistics("It takes two shared tasks.", ALONE)


def correlation(numbers: Numbers, annotators: int) -> Estimates:
    """Pearson's, between an annotator's numbers and the means of the others'."""
    strata, own, others, _ = _beside_others(numbers, annotators)
    count = np.bincount(strata.group, minlength=annotators)

    def standard(values: Floats) -> Floats:
        centred = values - divide(strata.total(values), count)[strata.group]
        deviation = np.sqrt(divide(strata.total(centred**2), count))
        return divide(centred, np.where(deviation > ROUNDING, deviation, 0)[strata.group])

    return strata.mean(standard(own) * standard(others))


def _beside_others(numbers: Numbers, annotators: int) -> tuple[Strata, Floats, Floats, float]:
    """Each number with company and the mean of its company, over a scale that keeps their squares finite."""
    scale = float(np.abs(numbers.value).max(initial=0)) or 1.0
    others, kept = mean_of_others(numbers.unit, numbers.value / scale)
    return (
        Strata(numbers.task[kept], numbers.annotator[kept], annotators),
        numbers.value[kept] / scale,
        others[kept],
        scale,
    )


def _largest(scale: float) -> float:
    return float(np.finfo(np.float64).max) / 2 / max(scale, 1)
