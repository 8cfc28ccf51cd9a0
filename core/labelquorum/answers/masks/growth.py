"""Pixels that belong to no mask yet go to the nearest one."""

from collections.abc import Sequence

import numpy as np

from labelquorum.answers.masks.overlay import joined, shared, union, without
from labelquorum.answers.masks.runs import ROW, Runs, Stack, area, inlined, stack
from labelquorum.answers.masks.topology import pieces
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Ints

# Up to this many free pixels are dealt out one by one. More go in short runs, so that memory stays bounded.
_MOST_CELLS = 1 << 18


def grown_into(masks: Sequence[Runs], free: Runs) -> tuple[list[Runs], Runs]:
    """The masks, each with the free pixels that it reaches first by way of free pixels, and those that none reaches.

    No mask overlaps `free`. Between masks that are equally near, the earlier one wins.
    """
    if not len(free):
        return list(masks), free
    if len(masks) == 1:
        whole = joined(masks[0], free)
        parts = pieces(stack([whole]), corners=False).masks.masks()
        rest = union([part for part in parts if not shared(part, masks[0])])
        return [without(whole, rest)], rest
    seeds = stack(masks)
    starts, ends = _cells(free, 1 + area(free) // _MOST_CELLS)
    *gains, rest = Stack(*_by_owner(starts, ends, _flood(starts, ends, *seeds), len(masks) + 1)).masks()
    return [joined(mask, gain) for mask, gain in zip(masks, gains, strict=True)], rest


@kernel
def _cells(mask: Runs, length: int) -> tuple[Ints, Ints]:
    """The starts and ends of the mask's runs, cut so that none is longer than `length`."""
    room, count = area(mask) // length + len(mask), 0
    starts, ends = np.empty(room, np.int64), np.empty(room, np.int64)
    for i in range(0, len(mask), 2):
        for start in range(mask[i], mask[i + 1], length):
            starts[count], ends[count] = start, min(start + length, mask[i + 1])
            count += 1
    return starts[:count], ends[:count]


@kernel
def _by_owner(starts: Ints, ends: Ints, owner: Ints, owners: int) -> tuple[Ints, Ints]:
    """A stack of each owner's cells, joined into runs again."""
    offsets = np.zeros(owners + 2, np.int64)
    begins = np.empty(len(owner), np.bool_)
    for cell in range(len(owner)):
        begins[cell] = cell == 0 or owner[cell] != owner[cell - 1] or starts[cell] != ends[cell - 1]
        offsets[owner[cell] + 2] += 2 * begins[cell]
    for i in range(owners):
        offsets[i + 2] += offsets[i + 1]
    edges = np.empty(offsets[-1], np.int64)
    for cell in range(len(owner)):
        if begins[cell]:
            edges[offsets[owner[cell] + 1]] = starts[cell]
            offsets[owner[cell] + 1] += 2
        edges[offsets[owner[cell] + 1] - 1] = ends[cell]
    return edges, offsets[:-1]


@kernel
def _flood(starts: Ints, ends: Ints, edges: Ints, offsets: Ints) -> Ints:
    """Each cell's mask, or else their number: a breadth-first search from their runs, to cells that share a side."""
    runs = len(edges) // 2
    nobody = len(offsets) - 1
    owner = np.full(len(starts), nobody)
    queue = np.empty((runs + len(starts), 3), np.int64)
    for mask in range(len(offsets) - 1):
        for run in range(offsets[mask] // 2, offsets[mask + 1] // 2):
            queue[run, 0], queue[run, 1], queue[run, 2] = edges[2 * run], edges[2 * run + 1], mask
    head, tail = 0, runs
    while head < tail:
        start, end, mask = queue[head, 0], queue[head, 1], queue[head, 2]
        head += 1
        for low, high in ((start - ROW, end - ROW), (start - 1, end + 1), (start + ROW, end + ROW)):
            cell = _first_above(ends, low)
            while cell < len(starts) and starts[cell] < high:
                if owner[cell] == nobody:
                    owner[cell] = mask
                    queue[tail, 0], queue[tail, 1], queue[tail, 2] = starts[cell], ends[cell], mask
                    tail += 1
                cell += 1
    return owner


@inlined
def _first_above(rising: Ints, value: int) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] <= value else (low, middle)
    return low
