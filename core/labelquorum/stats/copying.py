"""Two annotators who agree more than their skill explains.

Two careful people also agree nearly always, so agreement alone proves nothing. If annotators work apart, their
agreement beyond chance is the product of their skills. Then a and b should reach k(a, rest) k(b, rest) / k(rest, rest).
"""

from collections.abc import Collection

import numpy as np

from labelquorum.stats.arrays import Floats
from labelquorum.stats.figures import Flag
from labelquorum.stats.flags import MIN_TASKS, NEARLY_ALWAYS, Flags, surprising
from labelquorum.stats.grouping import divide, sums
from labelquorum.stats.intervals import ROUNDING, Estimates, Strata
from labelquorum.stats.pairing import Couples
from labelquorum.stats.survey import Survey

# Shared habits explain a small excess, so the two must disagree at most this share of what their skill predicts.
_FEWER_SPLITS = 0.25


def copying(survey: Survey, chance: float, excused: Collection[int]) -> Flags:
    """`chance` is the similarity of unrelated answers. The `excused` agree because they give one answer."""
    met, support, names = survey.couples, survey.support, survey.evidence.annotators
    rest, rest_pairs = _among_the_rest(met, len(names))
    suspect = (met.agreement >= NEARLY_ALWAYS - ROUNDING) & (met.first != met.second) & (rest_pairs >= MIN_TASKS)
    suspect &= ~np.isin(met.first, list(excused)) & ~np.isin(met.second, list(excused))
    index = np.flatnonzero(suspect & surprising(met.units, met.agreement, rest))
    if not len(index):
        return {}
    suspects, rest, rest_pairs = met.take(index), rest[index], rest_pairs[index]
    one, other = Estimates.undefined(len(index)), Estimates.undefined(len(index))
    for pairs in survey.pair_batches():
        rows, group = suspects.find(pairs.first, pairs.second)
        strata = Strata(pairs.task[rows], group, len(index))
        for with_rest, annotator in ((one, suspects.first), (other, suspects.second)):
            vote = support.find(pairs.unit[rows], annotator[group])
            with_rest.fill(strata.share(support.similarity[vote] - pairs.similarity[rows], support.others[vote] - 1))
    # Every estimate is moved by about a standard error in the suspects' favour.
    skill_a, skill_b = (np.maximum((side.value + side.high) / 2 - chance, 0) for side in (one, other))
    rest_skill = rest - np.sqrt(divide(rest * (1 - rest), np.minimum(rest_pairs, one.tasks))) - chance
    expected = np.maximum(chance + divide(skill_a * skill_b, rest_skill), rest)
    flagged = (rest_skill > 0) & surprising(one.tasks, suspects.agreement, expected)
    flagged &= 1 - suspects.agreement <= _FEWER_SPLITS * (1 - expected)
    found: Flags = {}
    for j in sorted(np.flatnonzero(flagged).tolist(), key=lambda j: (one.tasks[j], suspects.agreement[j])):
        couple = int(suspects.first[j]), int(suspects.second[j])
        for a, b in (couple, couple[::-1]):
            found[a] = Flag(
                name="copying a colleague",
                evidence=f"Agrees {suspects.agreement[j]:.0%} with {names[b]} on {one.tasks[j]:,} tasks, where their "
                f"agreement with the rest explains {expected[j]:.0%}. The votes cannot say who follows whom, or "
                "whether both follow one rule or tool.",
            )
    return found


def _among_the_rest(met: Couples, annotators: int) -> tuple[Floats, Floats]:
    """For each couple: the agreement in the pairs of votes that hold neither of the two, and their number."""

    def without(values: Floats) -> Floats:
        own = sums(met.first, values, annotators) + sums(met.second, values, annotators)
        rest: Floats = values.sum() - own[met.first] - own[met.second] + values
        return rest

    count = without(met.units.astype(np.float64))
    return divide(without(met.units * met.agreement), count).clip(0, 1), count
