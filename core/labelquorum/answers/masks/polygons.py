"""Polygons in percent of the image, to runs and back. OpenCV works on the box around each."""

import cv2
import numpy as np

from labelquorum.answers.masks.runs import EMPTY, Box, Runs, Size, bounds, from_pixels, to_pixels
from labelquorum.stats.arrays import Floats, Ints

# Corners are placed to a sixteenth of a pixel.
_FRACTION_BITS = 4
# A corner this far out of the image, in percent, is pulled in, so that its position fits OpenCV's integers.
_FAR = 1_000
# A traced outline may stray this far, in pixels, which removes the staircase of a slanted edge.
_TOLERANCE = 0.7


def in_pixels(points: Floats, size: Size) -> tuple[Floats, Box]:
    """The corners with pixel centres at whole numbers, and the part of the image that they span."""
    corners = points.clip(-_FAR, _FAR) * (size[0] / 100, size[1] / 100) - 0.5
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    box = Box(max(int(left), 0), max(int(top), 0), min(int(right + 2), size[0]), min(int(bottom + 2), size[1]))
    return corners, box


def fill(corners: Floats, box: Box) -> Runs:
    """By the even-odd rule, with the pixels under the outline, so that even a polygon of no area has some."""
    if box.right <= box.left or box.bottom <= box.top:
        return EMPTY
    pixels = np.zeros((box.bottom - box.top, box.right - box.left), np.uint8)
    fixed = np.rint((corners - (box.left, box.top)) * (1 << _FRACTION_BITS)).astype(np.int32)
    cv2.fillPoly(pixels, [fixed], (1,), shift=_FRACTION_BITS)
    return from_pixels(pixels, box.left, box.top)


def rings(mask: Runs, size: Size) -> list[Floats]:
    """The outline of every piece and hole."""
    return [_in_percent(ring, size) for piece in _trace(mask) for ring in piece]


def polygons(mask: Runs, size: Size) -> list[Floats]:
    """One for each piece, largest first. A polygon cannot have holes, so a cut of no width leads to each."""
    found = []
    for outline, *holes in sorted(_trace(mask), key=lambda piece: -cv2.contourArea(piece[0].astype(np.int32))):
        for hole in holes:
            there = int(((outline - hole[0]) ** 2).sum(axis=1).argmin())
            outline = np.concatenate((outline[: there + 1], hole, hole[:1], outline[there:]))
        found.append(_in_percent(outline if len(outline) >= 3 else np.resize(outline, (3, 2)), size))
    return found


def _trace(mask: Runs) -> list[list[Ints]]:
    """For each piece, its outline and then its holes, through the centres of its border pixels."""
    if not len(mask):
        return []
    box = bounds(mask)
    contours, family = cv2.findContours(to_pixels(mask, box), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    found: dict[int, list[Ints]] = {}
    for index, (contour, parent) in enumerate(zip(contours, family[0, :, 3].tolist(), strict=True)):
        simpler = cv2.approxPolyDP(contour, _TOLERANCE, closed=True)
        ring = (simpler if len(simpler) >= 3 else contour)[:, 0].astype(np.int64) + np.array((box.left, box.top))
        found.setdefault(index if parent < 0 else parent, []).append(ring)
    return list(found.values())


def _in_percent(ring: Ints, size: Size) -> Floats:
    return ((ring + 0.5) * (100 / size[0], 100 / size[1])).round(4)
