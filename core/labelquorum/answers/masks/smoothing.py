"""A weighted pixel vote in which each disputed pixel also hears its neighbours."""

from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.overlay import at_least, joined, without
from labelquorum.answers.masks.runs import COLUMN, ROW, ROW_BITS, Runs, Size, area, inlined, unsigned
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Ints

# Columns are also summed in blocks of 32, so that the way to a far column is short.
_BLOCK_BITS = 5


class Smoothing(NamedTuple):
    total: int
    """The weight of all votes."""
    radius: int
    share: float
    most: float
    """A pixel with more weight than this has a majority."""
    thin: bool


@kernel
def smoothed_vote(position: Ints, level: Ints, how: Smoothing, size: Size) -> Runs:
    """The pixels whose surrounding square holds at least the share of the total weight, on average.

    The weight is a step function, as in `overlay.Levels`. A pixel that everyone marked stays in, and one that nobody
    marked stays out, so only the disputed ones cost time. One with a majority stays too, if the shape is thin or if
    the outline is in no dispute there: each neighbour has a majority as well, or no weight at all.
    """
    runs, count = position[:0], -1
    while count < 0:
        runs = np.empty(max(len(position) + size[0] + 1, 4 * len(runs)), np.int64)
        count = _smooth(position, level, how, size, runs)
    lost = without(at_least(position, level, int(how.most) + 1), runs[:count])
    return joined(runs[:count], lost if how.thin else _undisputed(lost, position, level, how.most))


@kernel
def _smooth(position: Ints, level: Ints, how: Smoothing, size: Size, runs: Runs) -> int:
    """Fill `runs` and return the number of edges, or -1 if they may not fit.

    A band of rows slides down the image. `steps[x]` is how much more weight it has in column x than in the one before.
    """
    (width, height), total, radius = size, how.total, how.radius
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
        needed = how.share * total * (bottom - top)
        for x in range(start, end):
            low, high = max(x - radius, 0), min(x + radius + 1, width)
            inside = sums[unsigned(high - left)] - sums[unsigned(low - left)] >= needed * (high - low)
            runs[unsigned(count)] = y * ROW + x
            count += inside != (count & 1)
    return count


@kernel
def _undisputed(mask: Runs, position: Ints, level: Ints, most: float) -> Runs:
    """The mask's pixels none of whose neighbours has some weight but no more than `most`."""
    runs, count, at = np.empty(area(mask) + len(mask) + 1, np.int64), 0, 0
    for i in range(0, len(mask), 2):
        for pixel in range(mask[i], mask[i + 1] + 1):
            while at + 1 < len(position) and position[unsigned(at + 1)] <= pixel:
                at += 1
            runs[count] = pixel
            count += (pixel < mask[i + 1] and not _borders_minority(position, level, at, pixel, most)) != (count & 1)
    return runs[:count]


@inlined
def _borders_minority(position: Ints, level: Ints, at: int, pixel: int, most: float) -> bool:
    """Whether one of the pixel's neighbours has some weight, but no more than `most`. `at` is the pixel's own step."""
    found = False
    for centre in (pixel, pixel - ROW, pixel + ROW):
        while not found and at > 0 and position[unsigned(at)] >= centre:
            at -= 1
        while not found and at + 1 < len(position) and position[unsigned(at)] <= centre + 1:
            found = position[unsigned(at + 1)] >= centre and 0 < level[unsigned(at)] <= most
            at += 1
    return found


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
