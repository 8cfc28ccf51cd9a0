"""An average of coordinates that a few wild ones do not move."""

from collections.abc import Sequence
from operator import mul

from labelquorum.answers.objects.decide import Found, Outcome

# A region's weight grows with this power of its overlap with the others.
_CENTRALITY = 2


def weights_of(found: Found, outcome: Outcome, overlap: Sequence[float]) -> list[float]:
    """Of an object's regions: how well each one's annotator outlines, times how central the region is."""
    if len(found.regions) == 1:
        return [1.0]
    regions = zip(found.regions, found.supporters, strict=True)
    return [outcome.weights[voter] * overlap[region] ** _CENTRALITY for region, voter in regions]


def average(rows: Sequence[Sequence[float]], weights: Sequence[float]) -> list[float]:
    """The weighted mean of each column. A value that all agree on stays exactly as it is."""
    total = sum(weights)
    return [
        column[0] if column.count(column[0]) == len(column) else sum(map(mul, column, weights)) / total
        for column in zip(*rows, strict=True)
    ]
