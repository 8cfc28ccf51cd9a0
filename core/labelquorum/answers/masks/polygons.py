"""Polygons in percent of the image, as runs. OpenCV works on the box around each."""

import cv2
import numpy as np
from numpy.typing import NDArray

from labelquorum.answers.masks.runs import EMPTY, Box, Runs, Size, canvas, from_canvas
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Floats

Corners = NDArray[np.int32]

# Corners are placed to a sixteenth of a pixel.
FRACTION_BITS = 4
# A corner this far out of the image, in percent, is pulled in, so that its position fits OpenCV's integers.
_FAR = 1_000.0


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
            corners[i, axis] = np.rint(value * (1 << FRACTION_BITS))
    return corners, (ends[0], ends[1], ends[2], ends[3]), inside


def fill(corners: Corners, box: Box) -> Runs:
    """By the even-odd rule, with the pixels under the outline, so that even a polygon of no area has some."""
    width, height = box.right - box.left, box.bottom - box.top
    if not width or not height:
        return EMPTY
    pixels = canvas(width, height)
    cv2.fillPoly(pixels[:, :width], [corners], (1,), shift=FRACTION_BITS)
    return from_canvas(pixels, box.left, box.top)
