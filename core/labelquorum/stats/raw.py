"""Agreement as it was seen, with no allowance for chance. Every unit weighs the same."""

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Pairs
from labelquorum.stats.figures import Statistic
from labelquorum.stats.grouping import cross, maxima, run_starts, sums
from labelquorum.stats.intervals import Strata
from labelquorum.stats.tally import Tally


class Support(Struct, frozen=True, kw_only=True):
    """One row per vote that has company: how far the unit's other votes back it. Rows are sorted by unit."""

    task: Ints
    unit: Ints
    annotator: Ints
    others: Floats
    """The number of other votes."""
    similarity: Floats
    """Their similarities to this one, summed."""

    @property
    def agreement(self) -> Floats:
        return self.similarity / self.others

    def find(self, unit: Ints, annotator: Ints) -> Ints:
        """The rows of these votes."""
        width = int(self.annotator.max(initial=0)) + 1
        keys = self.unit * width + self.annotator
        order = np.argsort(keys, kind="stable")
        return order[np.searchsorted(keys[order], unit * width + annotator)]


def support_of_classes(tally: Tally, cell: Ints, annotator: Ints) -> Support:
    kept = tally.pairable[tally.unit[cell]]
    cell = cell[kept]
    unit = tally.unit[cell]
    others, equal = tally.size[unit] - 1, tally.count[cell] - 1
    return Support(task=tally.task[unit], unit=unit, annotator=annotator[kept], others=others, similarity=equal)


def support_of_pairs(pairs: Pairs) -> Support:
    # Each side is reduced to votes first, since there are far more pairs than votes.
    sides = []
    for voter in (pairs.first, pairs.second):
        unit, annotator, row = cross(pairs.unit, voter)
        task = np.zeros(len(unit), np.int64)
        task[row] = pairs.task
        sides.append((task, unit, annotator, np.bincount(row), sums(row, pairs.similarity)))
    side_task, unit, annotator, count, alike = (np.concatenate(column) for column in zip(*sides, strict=True))
    unit, annotator, row = cross(unit, annotator)
    task = np.zeros(len(unit), np.int64)
    task[row] = side_task
    others, similarity = sums(row, count), sums(row, alike)
    return Support(task=task, unit=unit, annotator=annotator, others=others, similarity=similarity)


def raw_agreement(support: Support) -> tuple[Statistic, Statistic]:
    """The mean similarity of a unit's pairs of votes, and the share of its votes behind the best-backed one.

    A, A, B gives 1/3 and 2/3. Where answers can be partly alike, a vote backs another by their similarity.
    """
    starts = run_starts(support.unit)
    unit, strata = np.cumsum(starts) - 1, Strata(support.task[starts])
    pairwise = sums(unit, support.similarity) / sums(unit, support.others)
    backed = maxima(unit, (support.similarity + 1) / (support.others + 1), len(pairwise))
    return strata.share(pairwise).statistics()[0], strata.share(backed).statistics()[0]
