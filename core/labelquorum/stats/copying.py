"""Two annotators who agree more than their skill explains.

Two careful people also agree nearly always, so agreement alone proves nothing. If annotators work apart, their
agreement beyond chance is the product of their skills. Then a and b should reach k(a, rest) k(b, rest) / k(rest, rest).
"""

from collections.abc import Collection

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Pairs
from labelquorum.stats.figures import Flag
from labelquorum.stats.flags import MIN_TASKS, NEARLY_ALWAYS, Flags, surprising
from labelquorum.stats.grouping import divide, factorize, sums
from labelquorum.stats.intervals import ROUNDING, Strata
from labelquorum.stats.pairs import Couples
from labelquorum.stats.raw import Support


def copying(
    names: tuple[str, ...], pairs: Pairs, met: Couples, support: Support, chance: float, excused: Collection[int]
) -> Flags:
    """`chance` is the similarity of unrelated answers. The `excused` agree because they give one answer."""
    suspect = (met.units >= MIN_TASKS) & (met.agreement >= NEARLY_ALWAYS - ROUNDING) & (met.first != met.second)
    suspect &= ~np.isin(met.first, list(excused)) & ~np.isin(met.second, list(excused))
    rows = np.flatnonzero(suspect[met.of_row])
    if not len(rows) or chance > 1 - ROUNDING:
        return {}
    suspects, group = factorize(met.of_row[rows])
    one, other = met.first[suspects], met.second[suspects]
    strata, similarity = Strata(pairs.task[rows], group, len(suspects)), pairs.similarity[rows]
    seat = support.unit * len(names) + support.annotator
    order = np.argsort(seat, kind="stable")
    with_rest = []
    for annotator in (one, other):
        vote = order[np.searchsorted(seat[order], pairs.unit[rows] * len(names) + annotator[group])]
        with_rest.append(strata.share(support.similarity[vote] - similarity, support.others[vote] - 1))
    rest, rest_pairs = _among_the_rest(met, suspects, len(names))
    # Every estimate is moved by about a standard error in the suspects' favour.
    own_a, own_b = (np.maximum((side.value + side.high) / 2 - chance, 0) for side in with_rest)
    rest_skill = rest - np.sqrt(divide(rest * (1 - rest), np.minimum(rest_pairs, strata.tasks))) - chance
    expected = np.maximum(chance + divide(own_a * own_b, rest_skill), rest)
    witnessed = np.minimum(with_rest[0].tasks, with_rest[1].tasks)
    flagged = (rest_skill > 0) & (rest_pairs >= MIN_TASKS) & surprising(witnessed, met.agreement[suspects], expected)
    found: Flags = {}
    for j in sorted(np.flatnonzero(flagged).tolist(), key=lambda j: strata.tasks[j]):
        for a, b in ((int(one[j]), int(other[j])), (int(other[j]), int(one[j]))):
            found[a] = Flag(
                name="copying a colleague",
                evidence=f"Agrees {met.agreement[suspects[j]]:.0%} with {names[b]} on {strata.tasks[j]:,} tasks, where "
                f"their agreement with the rest explains {expected[j]:.0%}. The votes cannot say who follows whom.",
            )
    return found


def _among_the_rest(met: Couples, suspects: Ints, annotators: int) -> tuple[Floats, Floats]:
    """For each suspect couple: the agreement in the pairs of votes that hold neither of the two, and their number."""

    def without(values: Floats) -> Floats:
        own = sums(met.first, values, annotators) + sums(met.second, values, annotators)
        rest: Floats = values.sum() - own[met.first[suspects]] - own[met.second[suspects]] + values[suspects]
        return rest

    count = without(met.units.astype(np.float64))
    return divide(without(met.units * met.agreement), count).clip(0, 1), count
