"""A middle value of coordinates, which a few wild ones do not move."""

from collections.abc import Iterable, Sequence

import numpy as np

from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Floats, Ints


def quantile(values: Iterable[float], weights: Sequence[float], share: float = 0.5) -> float:
    """The weighted quantile, interpolated: of two values it gives one between them. Weights are positive."""
    target, rows = share * sum(weights), sorted(zip(values, weights, strict=True))
    below, reached, total = rows[0][0], 0.0, 0.0
    for value, weight in rows:
        middle = total + weight / 2
        if middle >= target:
            return below + (value - below) * (target - reached) / (middle - reached)
        below, reached, total = value, middle, total + weight
    return below


def medians(rows: Iterable[Sequence[float]], weights: Sequence[float]) -> list[float]:
    """Of each column. A value that all agree on stays exactly as it is."""
    return [quantile(column, weights) for column in zip(*rows, strict=True)]


@kernel
def quantiles_by_object(values: Floats, weights: Floats, objects: Ints, shares: Floats) -> Floats:
    """(objects, columns): `quantile` of each column over each object's rows, with a share for each column."""
    count, head, following = 0, np.full(len(objects), -1), np.full(len(objects), -1)
    for row in range(len(objects)):
        following[row], head[objects[row]] = head[objects[row]], row
        count = max(count, objects[row] + 1)
    found, order = np.zeros((count, len(shares))), np.full(len(objects), -1)
    for index in range(count):
        for column in range(len(shares)):
            size, whole, row = 0, 0.0, head[index]
            while row >= 0:  # insertion sort, by value and then by weight
                at, key = size, (values[row, column], weights[row])
                while at and (values[order[at - 1], column], weights[order[at - 1]]) > key:
                    order[at], at = order[at - 1], at - 1
                order[at], size, whole, row = row, size + 1, whole + weights[row], following[row]
            target, below, reached, total = shares[column] * whole, values[order[0], column], 0.0, 0.0
            for at in range(size):
                row = order[at]
                middle = total + weights[row] / 2
                if middle >= target:
                    below += (values[row, column] - below) * (target - reached) / (middle - reached)
                    break
                below, reached, total = values[row, column], middle, total + weights[row]
            found[index, column] = below
    return found
