"""Masks laid over each other: what they share, and the pixels that enough of them mark."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.runs import COLUMN, EMPTY, ROW, ROW_BITS, Runs, Stack, stack, unsigned
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Ints

# An event is a position, a mask's index and a bit for "ends", in one number that NumPy's vectorised sort can take.
INDEX_BITS = 28


class Levels(NamedTuple):
    """The summed weight of the masks, as a step function that starts and ends at 0."""

    position: Ints
    level: Ints
    """From this position to the next."""


def levels(masks: Stack, weights: Ints) -> Levels:
    """Weights are whole numbers, so that their sums do not depend on the order."""
    events = events_of(masks.edges, masks.offsets, np.arange(len(weights)))
    events.sort()
    return Levels(*_sweep(events, weights))


def marked_by(masks: Stack, votes: int) -> Runs:
    """The pixels in at least so many of the masks. `votes` is positive."""
    sides = masks.edges.reshape(-1, 2).T.copy()
    sides.sort()
    return _covered(sides, votes)


@kernel
def _covered(sides: Ints, votes: int) -> Runs:
    """Starts and ends are sorted apart. Before the end with index i, `votes` runs are open once i + `votes` began."""
    runs = np.empty(2 * sides.shape[1], np.int64)
    count, reached = 0, -(1 << 62)
    for i in range(sides.shape[1] - votes + 1):
        start, end = sides[0, unsigned(i + votes - 1)], sides[1, i]
        if start < end:
            runs[unsigned(count)] = start
            count += 2 * (start > reached)
            runs[unsigned(count - 1)] = reached = end
    return runs[:count]


def union(masks: Sequence[Runs]) -> Runs:
    if len(masks) == 2:
        return joined(masks[0], masks[1])
    return marked_by(stack(masks), 1) if len(masks) > 2 else masks[0] if masks else EMPTY


@kernel
def joined(first: Runs, second: Runs) -> Runs:
    """The union of two masks, which needs no sorting."""
    runs = np.empty(len(first) + len(second), np.int64)
    i = j = count = 0
    while i < len(first) or j < len(second):
        if j == len(second) or (i < len(first) and first[i] <= second[j]):
            start, end, i = first[i], first[i + 1], i + 2
        else:
            start, end, j = second[j], second[j + 1], j + 2
        if count and start <= runs[count - 1]:
            runs[count - 1] = max(runs[count - 1], end)
        else:
            runs[count], runs[count + 1], count = start, end, count + 2
    return runs[:count]


@kernel
def within(mask: Runs, other: Runs) -> Runs:
    """The pixels of the mask that the other has too."""
    return _selected(mask, other, 1)


@kernel
def without(mask: Runs, other: Runs) -> Runs:
    """The pixels of the mask that the other lacks."""
    return _selected(mask, other, 0)


@kernel
def _selected(mask: Runs, other: Runs, side: int) -> Runs:
    """Walk along the edges of both. A position is inside a mask if an odd number of its edges lie up to there."""
    if len(mask) == 0:
        return mask.copy()
    i, j, count = 0, _skip(other, mask[0]), 0
    runs = np.empty(len(mask) + min(_skip(other, mask[-1]) + 2, len(other)) - j + 1, np.int64)
    while i < len(mask):
        position = min(mask[i], other[j]) if j < len(other) else mask[i]
        i += mask[i] == position
        j += j < len(other) and other[j] == position
        runs[count] = position
        count += (i & 1 == 1 and j & 1 == side) != (count & 1)
    return runs[:count]


@kernel
def dilated(mask: Runs, reach: int) -> Runs:
    """With every pixel within `reach` rows and columns of it. It may go that far beyond the image."""
    wide = joined(_moved(mask, -reach, reach), mask[:0])
    grown = wide
    for rows in range(1, reach + 1):
        grown = joined(joined(_moved(wide, -rows * ROW, -rows * ROW), _moved(wide, rows * ROW, rows * ROW)), grown)
    return grown


@kernel
def _moved(mask: Runs, starts: int, ends: int) -> Ints:
    moved = np.empty_like(mask)
    for i in range(len(mask)):
        moved[i] = mask[i] + (ends if i & 1 else starts)
    return moved


def eroded(mask: Runs, reach: int) -> Runs:
    """The pixels whose surroundings, up to `reach` rows and columns away, lie in the mask."""
    runs = mask.reshape(-1, 2) + np.array((reach, -reach))
    narrow = runs[runs[:, 0] < runs[:, 1]].ravel()
    return marked_by(stack([narrow + rows * ROW for rows in range(-reach, reach + 1)]), 2 * reach + 1)


@kernel
def is_near(mask: Runs, start: int, end: int, reach: int) -> bool:
    """Whether the mask has a pixel within `reach` rows and columns of the run. Nearer rows are tried first."""
    for step in range(2 * reach + 1):
        shift = (step + 1) // 2 * (ROW if step & 1 else -ROW)
        run = _skip(mask, start + shift - reach)
        if run < len(mask) and mask[run] < end + shift + reach:
            return True
    return False


@kernel
def touch(first: Runs, second: Runs) -> bool:
    """Whether two masks overlap or touch, corners included."""
    for i in range(0, len(first), 2):  # noqa: SIM110 (Numba has no generator expressions)
        if is_near(second, first[i], first[i + 1], 1):
            return True
    return False


@kernel
def strays_from(mask: Runs, other: Runs, reach: int) -> bool:
    """Whether some pixel of the mask is over `reach` rows or columns away from all of the other."""
    for i in range(0, len(mask), 2):
        for pixel in range(mask[i], mask[i + 1]):
            if not is_near(other, pixel, pixel + 1, reach):
                return True
    return False


@kernel
def events_of(edges: Ints, offsets: Ints, index: Ints) -> Ints:
    """A stack's edges as events, not yet sorted. `index` is what each mask is to be known by."""
    events = np.empty(len(edges), np.int64)
    for mask in range(len(offsets) - 1):
        for i in range(offsets[mask], offsets[mask + 1]):
            events[unsigned(i)] = edges[unsigned(i)] << INDEX_BITS | index[mask] << 1 | i & 1
    return events


@kernel
def _sweep(events: Ints, weights: Ints) -> tuple[Ints, Ints]:
    position, level = np.empty(len(events), np.int64), np.empty(len(events), np.int64)
    count, total, last = 0, 0, -(1 << 62)
    for event in events:
        total += weights[unsigned((event & ((1 << INDEX_BITS) - 1)) >> 1)] * (1 - 2 * (event & 1))
        count += event >> INDEX_BITS != last
        last = event >> INDEX_BITS
        position[unsigned(count - 1)], level[unsigned(count - 1)] = last, total
    return position[:count], level[:count]


@kernel
def at_least(position: Ints, level: Ints, threshold: int) -> Runs:
    """Where a step function is at or above a positive threshold."""
    runs = np.empty(len(position) + 1, np.int64)
    count = 0
    for i in range(len(position)):
        runs[unsigned(count)] = position[i]
        count += (level[i] >= threshold) != (count & 1)
    return runs[:count]


def intersections(masks: Stack) -> Ints:
    """(masks, masks): the pixels that each pair shares, and each mask's area on the diagonal."""
    return _intersections(masks.edges, masks.offsets)


@kernel
def shared(first: Runs, second: Runs) -> int:
    """How many pixels two masks have in common."""
    if len(first) == 0 or len(second) == 0:
        return 0
    i, j, total = _skip(first, second[0]), _skip(second, first[0]), 0
    while i + 1 < len(first) and j + 1 < len(second):
        one, other = first[unsigned(i + 1)], second[unsigned(j + 1)]
        total += max(min(one, other) - max(first[unsigned(i)], second[unsigned(j)]), 0)
        # Masks of one object mostly have one run in each row, so both move on when neither's next run can matter.
        next_i = first[unsigned(i + 2)] if i + 2 < len(first) else other
        next_j = second[unsigned(j + 2)] if j + 2 < len(second) else one
        if next_i >= other and next_j >= one:
            i, j = i + 2, j + 2
        elif one < other:
            i += 2
        else:
            j += 2
    return total


@kernel
def _skip(runs: Runs, position: int) -> int:
    """The index of the first run that ends after the position."""
    low, high = 0, len(runs) // 2
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if runs[2 * middle + 1] <= position else (low, middle)
    return 2 * low


@kernel
def _intersections(edges: Ints, offsets: Ints) -> Ints:
    count = len(offsets) - 1
    table = np.zeros((count, count), np.int64)
    for i in range(count):
        for j in range(offsets[i], offsets[i + 1], 2):
            table[i, i] += edges[j + 1] - edges[j]
        for j in range(i):
            table[i, j] = table[j, i] = shared(edges[offsets[i] : offsets[i + 1]], edges[offsets[j] : offsets[j + 1]])
    return table


def measure(masks: Stack) -> tuple[Ints, Ints]:
    """Each mask's area, and (masks, 4) boxes as left, top, right, bottom. No mask is empty."""
    return _measure(masks.edges, masks.offsets)


@kernel
def _measure(edges: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    count = len(offsets) - 1
    areas, boxes = np.zeros(count, np.int64), np.zeros((count, 4), np.int64)
    for mask in range(count):
        left, right, total = ROW, 0, 0
        for i in range(offsets[mask], offsets[mask + 1], 2):
            left, right = min(left, edges[i] & COLUMN), max(right, edges[i + 1] & COLUMN)
            total += edges[i + 1] - edges[i]
        if total:
            areas[mask], boxes[mask, 0], boxes[mask, 2] = total, left, right
            boxes[mask, 1] = edges[offsets[mask]] >> ROW_BITS
            boxes[mask, 3] = (edges[offsets[mask + 1] - 1] >> ROW_BITS) + 1
    return areas, boxes


def neighbours(masks: Stack, boxes: Ints, owner: Ints, most: int) -> Ints:
    """(pairs, 3): masks i < j of different owners whose boxes overlap, and the pixels that they share.

    The search stops after `most` pairs.
    """
    return _neighbours(masks.edges, masks.offsets, boxes, np.argsort(boxes[:, 1], kind="stable"), owner, most)


@kernel
def _neighbours(edges: Ints, offsets: Ints, boxes: Ints, from_top: Ints, owner: Ints, most: int) -> Ints:
    pairs = np.empty((min(len(boxes) * (len(boxes) - 1) // 2, most), 3), np.int64)
    count = 0
    for place in range(len(from_top)):
        i = from_top[place]
        for j in from_top[place + 1 :]:
            if boxes[j, 1] >= boxes[i, 3] or count == len(pairs):
                break
            if boxes[j, 0] < boxes[i, 2] and boxes[i, 0] < boxes[j, 2] and owner[i] != owner[j]:
                pairs[count, 0], pairs[count, 1] = min(i, j), max(i, j)
                pairs[count, 2] = shared(edges[offsets[i] : offsets[i + 1]], edges[offsets[j] : offsets[j + 1]])
                count += 1
    return pairs[:count]
