"""A mask as polygons in percent of the image, through the centres of its border pixels."""

import cv2
import numpy as np

from labelquorum.answers.masks.overlay import is_near, union, within, without
from labelquorum.answers.masks.polygons import FRACTION_BITS, fill
from labelquorum.answers.masks.runs import EMPTY, ROW, Runs, Size, area, bounds, stack, to_pixels
from labelquorum.answers.masks.topology import pieces
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Bools, Floats, Ints

# A traced outline may stray this far, in pixels, which removes the staircase of a slanted edge.
_TOLERANCE = 0.7
_POSITION = np.array((1, ROW))


def rings(mask: Runs, size: Size) -> list[Floats]:
    """The outline of every piece and hole."""
    return [_in_percent(ring[_corners(ring)], size) for ring in _contours(mask)] if len(mask) else []


def polygons(mask: Runs, size: Size, exact: Runs = EMPTY) -> list[Floats]:
    """One for each piece, largest first. On the pixels of `exact` extra corners keep it true to the mask."""
    found = []
    for piece in sorted(pieces(stack([mask])).masks.masks(), key=area, reverse=True):
        ring, kept = _one_ring(piece)
        while len(wrong := _errors(ring[kept], piece, exact)) and _split_sides(ring, kept, wrong):
            pass
        found.append(_in_percent(ring[kept] if kept.sum() >= 3 else np.resize(ring[kept], (3, 2)), size))
    return found


def _contours(mask: Runs) -> list[Ints]:
    """The border pixels of each outline in turn, and then those of each hole, from the top."""
    box = bounds(mask)
    contours, family = cv2.findContours(to_pixels(mask, box), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=box[:2])
    order = sorted(range(len(contours)), key=lambda i: (family[0, i, 3] >= 0, contours[i][:, 0, 1].min()))
    return [contours[i][:, 0].astype(np.int64) for i in order]


def _corners(ring: Ints) -> Bools:
    """Which of a ring's pixels are enough to trace it within the tolerance."""
    simpler = cv2.approxPolyDP(ring.astype(np.int32), _TOLERANCE, closed=True)[:, 0]
    chosen, positions = np.sort((simpler if len(simpler) >= 3 else ring) @ _POSITION), ring @ _POSITION
    kept: Bools = chosen.take(chosen.searchsorted(positions), mode="clip") == positions
    return kept


def _one_ring(piece: Runs) -> tuple[Ints, Bools]:
    """The border pixels of a piece, and which are corners. A cut of no width leads straight down to each hole."""
    ring, *holes = _contours(piece)
    kept = _corners(ring)
    for hole in holes:
        hole = np.roll(hole, -hole[:, 1].argmin(), axis=0)
        (x, y), corners = hole[0], _corners(hole)
        there = int(np.where((ring[:, 0] == x) & (ring[:, 1] <= y), ring[:, 1], -1).argmax())
        kept[there] = corners[0] = True
        ring = np.concatenate((ring[: there + 1], hole, hole[:1], ring[there:]))
        kept = np.concatenate((kept[: there + 1], corners, corners[:1], kept[there:]))
    return ring, kept


def _errors(corners: Ints, piece: Runs, exact: Runs) -> Runs:
    """The pixels of `exact` on which the polygon and the piece differ."""
    if not len(exact):
        return exact
    box = bounds(piece)
    filled = fill((corners - box[:2]).astype(np.int32) << FRACTION_BITS, box)
    return within(union([without(piece, filled), without(filled, piece)]), exact)


@kernel
def _split_sides(ring: Ints, kept: Bools, wrong: Runs) -> bool:
    """Give each side that passes a wrong pixel a corner where it strays most. Return whether any got one."""
    corners, split = np.flatnonzero(kept), False
    for side in range(len(corners)):
        start, end = corners[side], corners[(side + 1) % len(corners)]
        across, down = ring[end, 0] - ring[start, 0], ring[end, 1] - ring[start, 1]
        near, furthest, most = False, -1, 0
        for step in range((end - start) % len(ring) + 1):
            at = (start + step) % len(ring)
            x, y = ring[at, 0], ring[at, 1]
            near = near or is_near(wrong, y * ROW + x, y * ROW + x + 1, 1)
            stray = abs((x - ring[start, 0]) * down - (y - ring[start, 1]) * across)
            if stray > most:
                furthest, most = at, stray
        if near and most:
            kept[furthest] = split = True
    return split


def _in_percent(ring: Ints, size: Size) -> Floats:
    return ((ring + 0.5) * (100 / size[0], 100 / size[1])).round(4)
