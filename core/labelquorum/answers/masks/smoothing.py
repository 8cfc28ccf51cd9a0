"""A weighted pixel vote in which each disputed pixel also hears its neighbours."""

import numpy as np

from labelquorum.answers.masks.overlay import Levels
from labelquorum.answers.masks.runs import COLUMN, ROW, ROW_BITS, Runs, Size, kernel
from labelquorum.stats.arrays import Ints


def smoothed_vote(votes: Levels, total: int, radius: int, share: float, size: Size) -> Runs:
    """The pixels whose surrounding square holds at least `share` of the `total` weight, on average.

    A pixel that everyone marked stays in, and one that nobody marked stays out, so only the disputed ones cost time.
    """
    return Levels(*_smooth(votes.position, votes.level, total, radius, share, *size)).at_least(1)


@kernel
def _smooth(
    position: Ints, level: Ints, total: int, radius: int, share: float, width: int, height: int
) -> tuple[Ints, Ints]:
    """The verdicts, 0 or 1, as a step function."""
    places, verdicts = np.empty(2 * len(position), np.int64), np.empty(2 * len(position), np.int64)
    sums, cursors = np.empty(width + 2, np.int64), np.zeros(2 * radius + 1, np.int64)
    count = i = 0
    while i < len(position):
        if level[i] == 0 or level[i] == total:
            places[count], verdicts[count] = position[i], level[i] > 0
            count, i = count + 1, i + 1
            continue
        y, start = position[i] >> ROW_BITS, min(position[i] & COLUMN, width)
        while 0 < level[i] < total:
            i += 1
        end = max(start, min(position[i] & COLUMN, width))
        if count + end - start + len(position) > len(places):
            room = np.empty(len(places) + end - start, np.int64)
            places, verdicts = np.concatenate((places, room)), np.concatenate((verdicts, room))
        left, right = max(start - radius, 0), min(end + radius, width)
        rows = _sum_columns(position, level, y, left, right, height, cursors, sums)
        last = -1
        for x in range(start, end):
            low, high = max(x - radius, 0), min(x + radius + 1, width)
            verdict = int(sums[high - left] - sums[low - left] >= share * total * rows * (high - low))
            places[count], verdicts[count] = y * ROW + x, verdict
            count, last = count + (verdict != last), verdict
    return places[:count], verdicts[:count]


@kernel
def _sum_columns(
    position: Ints, level: Ints, y: int, left: int, right: int, height: int, cursors: Ints, sums: Ints
) -> int:
    """Set `sums[n]` to the weight in the first n columns from `left`, over the rows around y. Return their number.

    Each of those rows has a cursor into the steps, which only ever moves forward.
    """
    radius, span, rows = len(cursors) // 2, right - left, 0
    for x in range(span + 2):
        sums[x] = 0
    for row in range(max(y - radius, 0), min(y + radius + 1, height)):
        first, at = row * ROW + left, cursors[row - y + radius]
        while at < len(position) and position[at] <= first:
            at += 1
        cursors[row - y + radius] = at
        before = level[at - 1] if at else 0
        sums[1] += before
        while at < len(position) and position[at] < first + span:
            sums[max(position[at] - first, 0) + 1] += level[at] - before
            before, at = level[at], at + 1
        rows += 1
    column = 0
    for x in range(1, span + 1):
        column += sums[x]
        sums[x] = sums[x - 1] + column
    return rows
