"""Pieces and holes. Pixels of a piece may touch at a corner; those of a hole share a side."""

from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.overlay import without
from labelquorum.answers.masks.runs import (
    ROW,
    Pixels,
    Runs,
    Stack,
    bounds,
    from_pixels,
    inlined,
    stack,
    to_pixels,
)
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Ints

_INSIDE, _WANTED, _WAITING = 1, 2, 4

# A slip of the hand leaves a speck or a pinhole of up to about 7 x 7 pixels. Anything larger was meant.
SPECK_REACH = 3
SPECK_AREA = (2 * SPECK_REACH + 1) ** 2


class Pieces(NamedTuple):
    masks: Stack
    source: Ints
    """The mask that each came from. They are sorted by it, then by their first pixel."""
    holes: Ints


Structure = tuple[int, int]
"""The numbers of pieces and of holes."""


def pieces(masks: Stack, corners: bool = True) -> Pieces:
    edges, offsets, source, holes = _pieces(masks.edges, masks.offsets, int(corners))
    return Pieces(Stack(edges, offsets), source, holes)


@kernel
def structure(mask: Runs) -> Structure:
    holes = _pieces(mask, np.array((0, len(mask))), 1)[3]
    return len(holes), holes.sum()


@inlined
def root(parent: Ints, member: int) -> int:
    """The member that stands for its set, in a union-find forest."""
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member


@kernel
def _pieces(edges: Ints, offsets: Ints, reach: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Join each run to those that it touches in the row above. A link within one piece closes a hole."""
    runs = len(edges) // 2
    parent, loops = np.arange(runs), np.zeros(runs, np.int64)
    piece, source = np.empty(runs, np.int64), np.empty(runs, np.int64)
    count = 0
    for mask in range(len(offsets) - 1):
        above = offsets[mask] // 2
        for run in range(offsets[mask] // 2, offsets[mask + 1] // 2):
            while above < run and edges[2 * above + 1] + reach <= edges[2 * run] - ROW:
                above += 1
            other = above
            while other < run and edges[2 * other] < edges[2 * run + 1] - ROW + reach:
                one, two = root(parent, run), root(parent, other)
                loops[run] += one == two
                parent[max(one, two)] = min(one, two)
                other += 1
        for run in range(offsets[mask] // 2, offsets[mask + 1] // 2):
            if parent[run] == run:
                piece[run], source[count] = count, mask
                count += 1
            else:
                piece[run] = piece[parent[run]]
    cuts, holes = np.zeros(count + 2, np.int64), np.zeros(count, np.int64)
    for run in range(runs):
        cuts[piece[run] + 2] += 2
        holes[piece[run]] += loops[run]
    for i in range(count):
        cuts[i + 2] += cuts[i + 1]
    ordered = np.empty(2 * runs, np.int64)
    for run in range(runs):
        at = cuts[piece[run] + 1]
        ordered[at], ordered[at + 1] = edges[2 * run], edges[2 * run + 1]
        cuts[piece[run] + 1] += 2
    return ordered, cuts[: count + 1], source[:count], holes


def holes_of(mask: Runs) -> list[Runs]:
    """Each hole's pixels. The mask is not empty."""
    # One column further right, the frame around the mask has no negative column.
    box = bounds(mask + 1).grown(1)
    frame = (np.arange(box.top, box.bottom)[:, None] * ROW + np.array((box.left, box.right))).ravel()
    return [hole - 1 for hole in pieces(stack([without(frame, mask + 1)]), corners=False).masks.masks()[1:]]


def deformed(template: Runs, target: Runs, patch: int = 0) -> Runs:
    """As near to the target as the template gets without a change in its pieces and holes.

    Where it has to differ, as in a bridge over a gap, it follows the template for `patch` pixels around. Otherwise
    a bridge would be one pixel wide. This works on the pixels of the box around both.
    """
    box = bounds(np.concatenate((template, target))).grown(1)
    start, goal = to_pixels(template, box), to_pixels(target, box)
    found = _deform(start, goal)
    if patch:
        import cv2

        near = cv2.dilate(found ^ goal, np.ones((2 * patch + 1, 2 * patch + 1), np.uint8))
        found = _deform(start, np.where(near, start, goal))
    return from_pixels(found, box.left, box.top)


def _deform(start: Pixels, goal: Pixels) -> Pixels:
    """Both have a blank border. Growing comes first, so that no part is lost before it has reached its goal."""
    state = start | goal * np.uint8(_WANTED)
    for movable in (goal > start, goal != start):
        state &= _INSIDE | _WANTED
        _flip_simple_pixels(state.ravel(), state.shape[1], np.flatnonzero(movable))
    return state & np.uint8(_INSIDE)


@kernel
def _flip_simple_pixels(state: Pixels, width: int, queue: Ints) -> None:
    """Flip those queued pixels that are not as wanted, each as soon as its Yokoi connectivity number is 1.

    Such a pixel is simple: to flip it changes no piece or hole. Any other waits, and is queued again when a
    neighbour flips, so the queue never outgrows its first length.
    """
    around = (1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1, 1)
    head, tail = 0, len(queue)
    while head < tail:
        pixel = queue[head % len(queue)]
        head += 1
        if state[pixel] == 0 or state[pixel] == _INSIDE | _WANTED:
            continue
        crossings = 0
        for k in range(0, 8, 2):
            if not state[pixel + around[k]] & _INSIDE:
                crossings += (state[pixel + around[k + 1]] | state[pixel + around[k + 2]]) & _INSIDE
        if crossings != 1:
            state[pixel] |= _WAITING
            continue
        state[pixel] ^= _INSIDE
        for k in range(8):
            if state[pixel + around[k]] & _WAITING:
                state[pixel + around[k]] ^= _WAITING
                queue[tail % len(queue)] = pixel + around[k]
                tail += 1
