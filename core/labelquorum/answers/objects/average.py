"""A middle value of coordinates, which a few wild ones do not move."""

from collections.abc import Iterable, Sequence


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
