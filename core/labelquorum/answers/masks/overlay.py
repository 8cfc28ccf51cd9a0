"""Masks laid over each other: what they share, and the pixels that enough of them mark."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.runs import COLUMN, ROW, ROW_BITS, Runs, Stack, stack, unsigned
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Ints

# An event is a position, a mask's index and a bit for "ends", in one number that NumPy's vectorised sort can take.
_INDEX_BITS = 28


class Levels(NamedTuple):
    """The summed weight of the masks, as a step function that starts and ends at 0."""

    position: Ints
    level: Ints
    """From this position to the next."""

    def at_least(self, threshold: int) -> Runs:
        """`threshold` is positive."""
        return _at_least(self.position, self.level, threshold)


def levels(masks: Stack, weights: Ints) -> Levels:
    """Weights are whole numbers, so that their sums do not depend on the order."""
    events = _events(masks.edges, masks.offsets)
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
    return masks[0] if len(masks) == 1 else marked_by(stack(masks), 1)


def without(mask: Runs, other: Runs) -> Runs:
    return levels(stack([mask, other]), np.array([1, -1])).at_least(1)


def dilated(mask: Runs) -> Runs:
    """With every pixel that touches it, corners included. It may reach one pixel beyond the image."""
    wide = union([mask - 1, mask, mask + 1])
    return union([wide - ROW, wide, wide + ROW])


@kernel
def _events(edges: Ints, offsets: Ints) -> Ints:
    events = np.empty(len(edges), np.int64)
    for mask in range(len(offsets) - 1):
        for i in range(offsets[mask], offsets[mask + 1]):
            events[unsigned(i)] = edges[unsigned(i)] << _INDEX_BITS | mask << 1 | i & 1
    return events


@kernel
def _sweep(events: Ints, weights: Ints) -> tuple[Ints, Ints]:
    position, level = np.empty(len(events), np.int64), np.empty(len(events), np.int64)
    count, total, last = 0, 0, -(1 << 62)
    for event in events:
        total += weights[unsigned((event & ((1 << _INDEX_BITS) - 1)) >> 1)] * (1 - 2 * (event & 1))
        count += event >> _INDEX_BITS != last
        last = event >> _INDEX_BITS
        position[unsigned(count - 1)], level[unsigned(count - 1)] = last, total
    return position[:count], level[:count]


@kernel
def _at_least(position: Ints, level: Ints, threshold: int) -> Runs:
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
