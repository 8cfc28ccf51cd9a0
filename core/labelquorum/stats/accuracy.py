"""Naive, balanced and cost-wise accuracy (Le Bich Phuong, "Accuracy measures and voting methods").

All three are the share of the cases that are right. They differ in what a case weighs: 1, one over the size of its
true class, or the cost of getting its true class wrong.
"""

from labelquorum.stats.arrays import Bools, Floats
from labelquorum.stats.figures import Accuracy
from labelquorum.stats.grouping import cross, divide, sums
from labelquorum.stats.intervals import Strata
from labelquorum.stats.verdicts import Verdicts

ESTIMATED = "estimated"
AGAINST_GOLD = "against gold"
_NO_CASES = "No answer could be checked."


def accuracies(
    verdicts: Verdicts, strata: Strata, costs: Floats | None, basis: str, occurring: Bools | None = None
) -> list[Accuracy]:
    """For each group of `strata`. Balanced accuracy averages over the true classes that the group met.

    `occurring` narrows those to the classes that it marks.
    """
    right = verdicts.said == verdicts.truth
    _, _, cell = cross(verdicts.who, verdicts.truth)
    plain = verdicts.weight
    counted = plain if occurring is None else plain * occurring[verdicts.truth]
    weights = [plain, divide(counted, sums(cell, plain)[cell])]
    if costs is not None:
        weights.append(plain * costs[verdicts.truth])
    figures = [strata.share(right * weight, weight).statistics(empty=_NO_CASES) for weight in weights]
    cost_wise = figures[0 if costs is None else 2]
    return [
        Accuracy(basis=basis, naive=naive, balanced=balanced, cost_wise=costly)
        for naive, balanced, costly in zip(figures[0], figures[1], cost_wise, strict=True)
    ]
