"""Figures for each pair of annotators, on the units that the two share."""

from bisect import bisect_right

import numpy as np
from msgspec import Struct

from labelquorum.stats.alpha import ONE_CLASS
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.bounds import pair_floors
from labelquorum.stats.evidence import Classes, Pairs
from labelquorum.stats.figures import PairFigures, Statistic
from labelquorum.stats.grouping import cross, divide, pairs_within, sums
from labelquorum.stats.intervals import Strata
from labelquorum.stats.kappa import cohen_kappa

# Every pair of a team of 63. In a larger crowd most pairs share a task or two, and nobody reads them.
MAX_LISTED = 2_000
# Pairs of votes grow with the square of the votes per unit. This many take about a second and 400 MB.
_MAX_VOTE_PAIRS = 5_000_000
_NOTHING_SHARED = "The two share no item that has a class."


def vote_pairs(unit: Ints, annotator: Ints) -> tuple[Ints, Ints, int]:
    """The rows of every pair of votes on one unit, and the number of annotators who were left out.

    If there are too many pairs, only those between the busiest annotators are made.
    """
    votes = np.bincount(annotator)
    place = np.argsort(np.lexsort((sums(annotator, unit), -votes)))[annotator]

    def pairs_among(busiest: int) -> int:
        size = np.bincount(unit[place < busiest])
        return int(size @ (size - 1)) // 2

    everyone = taken = int(np.count_nonzero(votes))
    if pairs_among(everyone) > _MAX_VOTE_PAIRS:
        taken = max(2, bisect_right(range(everyone), _MAX_VOTE_PAIRS, key=pairs_among) - 1)
    rows = np.flatnonzero(place < taken)
    first, second = pairs_within(unit[rows])
    return rows[first], rows[second], everyone - taken


class Couples(Struct, frozen=True, kw_only=True):
    """The pairs of annotators who met, sorted, with first < second."""

    first: Ints
    second: Ints
    units: Ints
    agreement: Floats
    of_row: Ints
    """For each row of the `Pairs`, its couple."""


def couples(pairs: Pairs) -> Couples:
    first, second, of_row = cross(np.minimum(pairs.first, pairs.second), np.maximum(pairs.first, pairs.second))
    units = np.bincount(of_row)
    agreement = divide(sums(of_row, pairs.similarity), units)
    return Couples(first=first, second=second, units=units, agreement=agreement, of_row=of_row)


def pair_figures(
    names: tuple[str, ...], pairs: Pairs, met: Couples, coded: tuple[Classes, Ints, Ints] | None, reason: str
) -> tuple[PairFigures, ...]:
    """For the best-supported couples. `coded` holds the classes and their `vote_pairs`; else `reason` says why not."""
    listed = np.lexsort((met.agreement.round(12), -met.units, met.first == met.second))
    listed = listed[: min(MAX_LISTED, int((met.first != met.second).sum()))]
    place = np.full(len(met.units), -1)
    place[listed] = np.arange(len(listed))
    rows = np.flatnonzero(place[met.of_row] >= 0)
    strata = Strata(pairs.task[rows], place[met.of_row[rows]], len(listed))
    agreement = strata.share(pairs.similarity[rows]).statistics()
    one, other = met.first[listed], met.second[listed]
    kappas = [Statistic(reason=reason)] * len(listed)
    weighted: list[Statistic] = []
    floors: list[Statistic] = []
    if coded is not None and len(listed):
        classes, first, second = coded
        first, second, group = _listed_rows(classes.annotator, first, second, one * len(names) + other, len(names))
        strata, codes = Strata(classes.task[first], group, len(listed)), (classes.code[first], classes.code[second])
        kappas = cohen_kappa(strata, *codes).statistics(ONE_CLASS, _NOTHING_SHARED)
        floors = pair_floors(strata, codes[0] != codes[1]).statistics(empty=_NOTHING_SHARED)
        if classes.level != "nominal":
            weighted = cohen_kappa(strata, *codes, "quadratic").statistics(ONE_CLASS, _NOTHING_SHARED)
    return tuple(
        PairFigures(
            first=names[a],
            second=names[b],
            shared_tasks=agreement[j].n,
            agreement=agreement[j],
            cohen_kappa=kappas[j],
            weighted_kappa=weighted[j] if weighted else None,
            error_floor=floors[j] if floors else None,
        )
        for j, (a, b) in enumerate(zip(one.tolist(), other.tolist(), strict=True))
    )


def _listed_rows(annotator: Ints, first: Ints, second: Ints, keys: Ints, width: int) -> tuple[Ints, Ints, Ints]:
    """The pairs of votes whose couple is in `keys`, the lower annotator's vote first, and their index into `keys`."""
    one, other = annotator[first], annotator[second]
    key = np.minimum(one, other) * width + np.maximum(one, other)
    rows = np.flatnonzero(np.isin(key, keys))
    first, second, swap, order = first[rows], second[rows], one[rows] > other[rows], np.argsort(keys)
    return np.where(swap, second, first), np.where(swap, first, second), order[np.searchsorted(keys[order], key[rows])]
