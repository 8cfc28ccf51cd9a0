"""The IoU of convex polygons, by Sutherland-Hodgman clipping."""

import numpy as np

from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Floats, Ints

# Clipping a polygon by its equal loses less than this share of it.
_ROUNDING = 1e-5


def convex_iou(polygons: Floats, first: Ints, second: Ints, area: Floats) -> Floats:
    """`polygons` is (polygons, corners, 2). Each has an `area` above 0, and runs clockwise on the screen."""
    common = np.clip(_common_area(polygons, first, second), 0, np.minimum(area[first], area[second]))
    iou: Floats = common / (area[first] + area[second] - common)
    iou[(polygons[first, 0] == polygons[second, 0]).all(axis=1) & (iou > 1 - _ROUNDING)] = 1
    return iou


def areas(polygons: Floats) -> Floats:
    """By the shoelace formula."""
    x, y, before = polygons[..., 0], polygons[..., 1], np.arange(polygons.shape[1]) - 1
    area: Floats = (x[:, before] * y - y[:, before] * x).sum(axis=1) / 2
    return area


@kernel
def _common_area(polygons: Floats, first: Ints, second: Ints) -> Floats:
    corners = polygons.shape[1]
    room = 4 * corners  # twice what exact arithmetic needs
    common, kept, cut = np.zeros(len(first)), np.zeros((room, 2)), np.zeros((room, 2))
    for pair in range(len(first)):
        one, other, count = polygons[first[pair]], polygons[second[pair]], corners
        for i in range(corners):
            kept[i, 0], kept[i, 1] = one[i, 0], one[i, 1]
        for edge in range(corners):
            x, y = other[edge - 1, 0], other[edge - 1, 1]
            dx, dy = other[edge, 0] - x, other[edge, 1] - y
            left, last = 0, count - 1
            for i in range(count):
                was = dx * (kept[last, 1] - y) - dy * (kept[last, 0] - x)
                inside = dx * (kept[i, 1] - y) - dy * (kept[i, 0] - x)
                if was * inside < 0 and left < room:
                    share = was / (was - inside)
                    cut[left, 0] = kept[last, 0] + share * (kept[i, 0] - kept[last, 0])
                    cut[left, 1] = kept[last, 1] + share * (kept[i, 1] - kept[last, 1])
                    left += 1
                if inside >= 0 and left < room:
                    cut[left, 0], cut[left, 1] = kept[i, 0], kept[i, 1]
                    left += 1
                last = i
            kept, cut, count = cut, kept, left
        for i in range(count):
            following = (i + 1) % count
            common[pair] += (kept[i, 0] * kept[following, 1] - kept[i, 1] * kept[following, 0]) / 2
    return common
