"""A weighted pixel vote in which each disputed pixel also hears its neighbours."""

import numpy as np

from labelquorum.answers.masks.overlay import Levels
from labelquorum.answers.masks.runs import COLUMN, ROW, ROW_BITS, Runs, Size, inlined, unsigned
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Ints


def smoothed_vote(votes: Levels, total: int, radius: int, share: float, size: Size) -> Runs:
    """The pixels whose surrounding square holds at least `share` of the `total` weight, on average.

    A pixel that everyone marked stays in, and one that nobody marked stays out, so only the disputed ones cost time.
    """
    runs = np.empty(len(votes.position) + size[0] + 1, np.int64)
    while (count := _smooth(votes.position, votes.level, total, radius, share, *size, runs)) < 0:
        runs = np.empty(4 * len(runs), np.int64)
    return runs[:count]


@kernel
def _smooth(
    position: Ints, level: Ints, total: int, radius: int, share: float, width: int, height: int, runs: Runs
) -> int:
    """Fill `runs` and return the number of edges, or -1 if they may not fit."""
    sums, cursors = np.empty(width + 2, np.int64), np.zeros(2 * radius + 1, np.int64)
    count = i = 0
    while i < len(position):
        if count + width >= len(runs):
            return -1
        if not 0 < level[i] < total:
            runs[count] = position[i]
            count, i = count + ((level[i] > 0) != (count & 1)), i + 1
            continue
        y, start = position[i] >> ROW_BITS, min(position[i] & COLUMN, width)
        while 0 < level[unsigned(i)] < total:
            i += 1
        end = max(start, min(position[i] & COLUMN, width))
        left, right = max(start - radius, 0), min(end + radius, width)
        needed = share * total * _sum_columns(position, level, y, left, right, height, cursors, sums)
        for x in range(start, end):
            low, high = max(x - radius, 0), min(x + radius + 1, width)
            inside = sums[unsigned(high - left)] - sums[unsigned(low - left)] >= needed * (high - low)
            runs[unsigned(count)] = y * ROW + x
            count += inside != (count & 1)
    return count


@inlined
def _sum_columns(
    position: Ints, level: Ints, y: int, left: int, right: int, height: int, cursors: Ints, sums: Ints
) -> int:
    """Set `sums[n]` to the weight in the first n columns from `left`, over the rows around y. Return their number.

    Each of those rows has a cursor into the steps, which starts where the last call left it.
    """
    radius, span = len(cursors) // 2, right - left
    top, bottom = max(y - radius, 0), min(y + radius + 1, height)
    for x in range(span + 2):
        sums[unsigned(x)] = 0
    for row in range(top, bottom):
        first, at = row * ROW + left, cursors[unsigned(row - y + radius)]
        while at and position[unsigned(at - 1)] > first:
            at -= 1
        before = level[unsigned(at - 1)] if at else 0
        sums[1] += before
        while at < len(position) and position[unsigned(at)] < first + span:
            sums[unsigned(max(position[unsigned(at)] - first, 0) + 1)] += level[unsigned(at)] - before
            before, at = level[unsigned(at)], at + 1
        cursors[unsigned(row - y + radius)] = at
    column = total = 0
    for x in range(1, span + 1):
        column += sums[unsigned(x)]
        total += column
        sums[unsigned(x)] = total
    return bottom - top
