"""The pairs of votes on each unit, in batches that bound the memory, and the pairs of annotators behind them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Pairs
from labelquorum.stats.grouping import cross, expand, sums

# Pairs of votes grow with the square of the votes per unit. This many take a few seconds.
MAX_VOTE_PAIRS = 20_000_000
BATCH = 250_000  # about 50 MB of working arrays


class Pairing:
    """If there are too many pairs of votes, only those between the busiest annotators are made."""

    def __init__(self, unit: Ints, annotator: Ints) -> None:
        votes = np.bincount(annotator)
        place = np.argsort(np.lexsort((sums(annotator, unit), -votes)))[annotator]

        def pairs_among(busiest: int) -> int:
            size = np.bincount(unit[place < busiest])
            return int(size @ (size - 1)) // 2

        everyone = taken = int(np.count_nonzero(votes))
        if pairs_among(everyone) > MAX_VOTE_PAIRS:
            taken = max(2, bisect_right(range(everyone), MAX_VOTE_PAIRS, key=pairs_among) - 1)
        self.annotators_left_out = everyone - taken
        rows = np.flatnonzero(place < taken)
        self._rows = rows[np.argsort((unit * len(votes) + annotator)[rows], kind="stable")]
        unit, annotator = unit[self._rows], annotator[self._rows]
        self._later = np.cumsum(np.bincount(unit))[unit] - np.arange(1, len(unit) + 1)
        self._batch = (np.cumsum(sums(annotator, self._later)).astype(np.int64) // BATCH)[annotator]

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        """The rows of the two votes, the lower annotator's first. Two annotators' pairs are all in one batch."""
        for batch in np.flatnonzero(np.bincount(self._batch)):
            start = np.flatnonzero(self._batch == batch)
            owner, second = expand(start + 1, self._later[start])
            yield self._rows[start][owner], self._rows[second]


class Couples(Struct, frozen=True, kw_only=True):
    """Pairs of annotators who met, with first <= second."""

    first: Ints
    second: Ints
    units: Ints
    agreement: Floats

    def take(self, index: Ints) -> "Couples":
        first, second = self.first[index], self.second[index]
        return Couples(first=first, second=second, units=self.units[index], agreement=self.agreement[index])

    def find(self, one: Ints, other: Ints) -> tuple[Ints, Ints]:
        """The rows in which `one` and `other` are one of these couples, and which. There is at least one couple."""
        width = int(max(self.second.max(), one.max(initial=0), other.max(initial=0))) + 1
        keys = self.first * width + self.second
        order = np.argsort(keys)
        first, second, index = cross(np.minimum(one, other), np.maximum(one, other))
        wanted = first * width + second
        nearest = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        rows = np.flatnonzero((keys[nearest] == wanted)[index])
        return rows, nearest[index[rows]]


def couples(batches: Iterable[Pairs]) -> Couples:
    parts = [(np.zeros(0, np.int64),) * 3 + (np.zeros(0),)]
    for pairs in batches:
        first, second, index = cross(np.minimum(pairs.first, pairs.second), np.maximum(pairs.first, pairs.second))
        parts.append((first, second, np.bincount(index), sums(index, pairs.similarity)))
    first, second, units, similarity = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Couples(first=first, second=second, units=units, agreement=similarity / units)
