"""The geometry of rectangles and ellipses.

Label Studio stores percent of the image, and turns a shape clockwise about its (x, y) in pixels. That point is a
rectangle's first corner and an ellipse's centre.
"""

import math
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.average import medians
from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.convex import areas, convex_iou
from labelquorum.answers.objects.crowding import ONE_PLACE, Layout, upright_layout
from labelquorum.answers.objects.match import Links
from labelquorum.answers.objects.reading import Size
from labelquorum.answers.protocol import Scene
from labelquorum.stats.arrays import Floats

Box = tuple[float, float, float, float, float]
"""x, y, width, height, rotation; an ellipse has its radii for width and height."""

# A shape with no area is compared as if it were this thick, in percent, so that equal ones still match.
_THINNEST = 1e-3
# With this many corners an ellipse's IoU is within 0.005 of the exact one.
_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.c_[np.cos(_TURNS), np.sin(_TURNS)]
_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
_rotation = itemgetter(4)


class Geometry(Struct, frozen=True, gc=False):
    """How the numbers of a `Box` are read on one image."""

    ellipses: bool
    aspect: float
    """The image's width over its height."""

    @classmethod
    def of(cls, ellipses: bool, size: Size | None) -> "Geometry":
        return cls(ellipses, size[0] / size[1] if size else 1.0)

    def are_upright(self, boxes: Sequence[Box]) -> bool:
        """Whether all are rectangles that are not turned."""
        return not (self.ellipses or any(map(_rotation, boxes)))

    def layout(self, boxes: Sequence[Box], scene: Scene) -> Layout:
        if self.are_upright(boxes):
            return upright_layout(edges_of(boxes, _THINNEST), scene)
        polygons = self.polygons(boxes)
        around = upright_layout(np.concatenate([polygons.min(axis=1), polygons.max(axis=1)], axis=1), scene)
        first, second, area = around.links.first, around.links.second, areas(polygons)
        return Layout(Links(first, second, convex_iou(polygons, first, second, area)), around.bounds, area)

    def polygons(self, shapes: Sequence[Box]) -> Floats:
        """(shapes, corners, 2), in percent. IoU is the same there as in pixels."""
        boxes, aspect = np.array(shapes, np.float64).reshape(-1, 1, 5), self.aspect
        upright = (_CIRCLE if self.ellipses else _SQUARE) * np.maximum(boxes[..., 2:4], _THINNEST)
        across, down, angle = upright[..., 0], upright[..., 1], np.radians(boxes[..., 4])
        cos, sin = np.cos(angle), np.sin(angle)
        turned = np.stack([across * cos - down * sin / aspect, across * sin * aspect + down * cos], axis=2)
        polygons: Floats = boxes[..., :2] + turned
        return polygons

    def moved(self, x: float, y: float, across: float, down: float, rotation: float) -> tuple[float, float]:
        """A point after a step along a turned shape's own axes."""
        cos, sin = math.cos(math.radians(rotation)), math.sin(math.radians(rotation))
        return x + across * cos - down * sin / self.aspect, y + across * sin * self.aspect + down * cos

    def median(self, boxes: Sequence[Box], weights: Sequence[float]) -> Box:
        """One shape can be written in four ways, a quarter turn apart. Each is first written like the weightiest."""
        lead, half = boxes[weights.index(max(weights))][4], 0 if self.ellipses else 0.5
        centred = []
        for x, y, width, height, rotation in boxes:
            quarters = round((rotation - lead) / 90)
            sides = (height / self.aspect, width * self.aspect) if quarters % 2 else (width, height)
            centred.append((*self.moved(x, y, half * width, half * height, rotation), *sides, rotation - 90 * quarters))
        x, y, width, height, rotation = medians(centred, weights)
        return *self.moved(x, y, -half * width, -half * height, rotation), width, height, rotation % 360

    def overhang(self, box: Box) -> float:
        """How far the shape reaches out of the image, in percent; negative if it stays inside."""
        x, y, width, height, rotation = box
        (a, b), (c, d) = self.moved(0, 0, width, 0, rotation), self.moved(0, 0, 0, height, rotation)
        if self.ellipses:
            return max(abs(x - 50) + math.hypot(a, c), abs(y - 50) + math.hypot(b, d)) - 50
        return max(abs(2 * x + a + c - 100) + abs(a) + abs(c), abs(2 * y + b + d - 100) + abs(b) + abs(d)) / 2 - 50

    def on_one_place(self, one: Box, other: Box) -> bool:
        if not self.are_upright((one, other)):
            polygons = self.polygons((one, other))
            area = areas(polygons)
            iou = convex_iou(polygons, np.array([0]), np.array([1]), area)[0]
            return bool(iou * area.sum() / (1 + iou) > ONE_PLACE * area.min())
        width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
        height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
        return width > 0 and width * height > ONE_PLACE * min(one[2] * one[3], other[2] * other[3])


def edges_of(boxes: Sequence[Box], thinnest: float = 0.0) -> Floats:
    """(boxes, 4): left, top, right and bottom, as if none were turned. A side of 0 counts as `thinnest`."""
    return _edges(np.fromiter(chain.from_iterable(boxes), np.float64, 5 * len(boxes)), thinnest)


@kernel
def _edges(numbers: Floats, thinnest: float) -> Floats:
    edges = np.empty((len(numbers) // 5, 4))
    for box in range(len(edges)):
        for axis in range(2):
            start, side = numbers[5 * box + axis], numbers[5 * box + axis + 2]
            edges[box, axis], edges[box, axis + 2] = start, start + (side if side else thinnest)
    return edges
