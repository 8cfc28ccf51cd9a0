"""A weighted pixel vote in which each disputed pixel also hears its neighbours."""

import numpy as np

from labelquorum.answers.masks.overlay import Levels
from labelquorum.answers.masks.runs import COLUMN, ROW, ROW_BITS, Runs, Size, inlined, unsigned
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Ints

# Columns are also summed in blocks of 32, so that the way to a far column is short.
_BLOCK_BITS = 5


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
    """Fill `runs` and return the number of edges, or -1 if they may not fit.

    A band of rows slides down the image. `steps[x]` is how much more weight it has in column x than in the one before.
    """
    blocks = np.zeros((width >> _BLOCK_BITS) + 1, np.int64)
    steps, sums = np.zeros(len(blocks) << _BLOCK_BITS, np.int64), np.zeros(width + 1, np.int64)
    count = i = entered = gone = 0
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
        top, bottom = max(y - radius, 0), min(y + radius + 1, height)
        entered = _slide(position, level, entered, bottom, 1, steps, blocks)
        gone = _slide(position, level, gone, top, -1, steps, blocks)
        _sum_columns(steps, blocks, left, right, sums)
        needed = share * total * (bottom - top)
        for x in range(start, end):
            low, high = max(x - radius, 0), min(x + radius + 1, width)
            inside = sums[unsigned(high - left)] - sums[unsigned(low - left)] >= needed * (high - low)
            runs[unsigned(count)] = y * ROW + x
            count += inside != (count & 1)
    return count


@inlined
def _slide(position: Ints, level: Ints, at: int, row: int, sign: int, steps: Ints, blocks: Ints) -> int:
    """Add to the band, or take from it, what lies from `position[at]` up to that row. Return where that ends."""
    before = 0
    while at < len(position) and position[unsigned(at)] < row * ROW:
        x, step = min(position[unsigned(at)] & COLUMN, len(steps) - 1), sign * (level[unsigned(at)] - before)
        steps[unsigned(x)] += step
        blocks[unsigned(x >> _BLOCK_BITS)] += step
        before, at = level[unsigned(at)], at + 1
    return at


@inlined
def _sum_columns(steps: Ints, blocks: Ints, left: int, right: int, sums: Ints) -> None:
    """Set `sums[n]` to the band's weight in the first n columns from `left`."""
    column = total = 0
    # Loops of a fixed length are vectorised, and their ends are predicted.
    own = left >> _BLOCK_BITS
    for block in range(len(blocks)):
        column += blocks[block] * (block < own)
    for x in range(1 << _BLOCK_BITS):
        column += steps[unsigned(own << _BLOCK_BITS) + unsigned(x)] * (x < left - (own << _BLOCK_BITS))
    for x in range(left, right):
        column += steps[unsigned(x)]
        total += column
        sums[unsigned(x - left + 1)] = total
