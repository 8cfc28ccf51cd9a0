"""Polygons in percent of the image, to runs and back. OpenCV works on the box around each."""

import cv2
import numpy as np
from numpy.typing import NDArray

from labelquorum.answers.masks.runs import EMPTY, Box, Runs, Size, bounds, canvas, from_canvas, to_pixels
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Floats, Ints

Corners = NDArray[np.int32]

# Corners are placed to a sixteenth of a pixel.
_FRACTION_BITS = 4
# A corner this far out of the image, in percent, is pulled in, so that its position fits OpenCV's integers.
_FAR = 1_000.0
# A traced outline may stray this far, in pixels, which removes the staircase of a slanted edge.
_TOLERANCE = 0.7


def place(points: Floats, size: Size) -> tuple[Corners, Box, bool]:
    """The corners as `fill` takes them, the part of the image that they span, and whether all lie in the image."""
    corners, box, inside = _place(points, *size)
    return corners, Box(*box), inside


@kernel
def _place(points: Floats, width: int, height: int) -> tuple[Corners, tuple[int, int, int, int], bool]:
    """Pixel centres lie at whole numbers."""
    corners, ends, inside = np.empty((len(points), 2), np.int32), np.empty(4, np.int64), True
    for axis, side in enumerate((width, height)):
        low, high = _FAR, -_FAR
        for value in points[:, axis]:
            low, high = min(low, max(value, -_FAR)), max(high, min(value, _FAR))
        start = min(max(int(low * side / 100 - 0.5), 0), side)
        ends[axis], ends[axis + 2] = start, max(min(int(high * side / 100 + 1.5), side), start)
        inside &= low >= 0 and high <= 100
        for i in range(len(points)):
            value = min(max(points[i, axis], low), high) * (side / 100) - 0.5 - start
            corners[i, axis] = np.rint(value * (1 << _FRACTION_BITS))
    return corners, (ends[0], ends[1], ends[2], ends[3]), inside


def fill(corners: Corners, box: Box) -> Runs:
    """By the even-odd rule, with the pixels under the outline, so that even a polygon of no area has some."""
    width, height = box.right - box.left, box.bottom - box.top
    if not width or not height:
        return EMPTY
    pixels = canvas(width, height)
    cv2.fillPoly(pixels[:, :width], [corners], (1,), shift=_FRACTION_BITS)
    return from_canvas(pixels, box.left, box.top)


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
