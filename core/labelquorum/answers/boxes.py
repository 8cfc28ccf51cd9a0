"""Rectangles and ellipses, upright or turned.

Label Studio stores percent of the image, and turns a shape clockwise about its (x, y) in pixels. That point is a
rectangle's first corner and an ellipse's centre.
"""

import math
from collections.abc import Sequence
from operator import add, itemgetter

import msgspec
import numpy as np

from labelquorum.answers.objects.average import medians, quantile
from labelquorum.answers.objects.convex import convex_iou
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.kind import Drawing, Drawings, ShapeKind, part_of
from labelquorum.answers.objects.marks import in_words, name_of
from labelquorum.answers.objects.match import Links
from labelquorum.answers.objects.overlaps import overlaps
from labelquorum.answers.objects.reading import Coordinate, Labelled, Labels, RegionReader, Size, size_of
from labelquorum.answers.protocol import Consensus, Outline, Scene, Sketch
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Floats, Ints

Box = tuple[float, float, float, float, float]
"""x, y, width, height, rotation; an ellipse has its radii for width and height."""

# A shape with no area is compared as if it were this thick, in percent, so that equal ones still match.
_THINNEST = 1e-3
# People leave a margin more often than they cut into an object. So each edge is taken at this quantile, counted
# from the inside, and not at the median.
_EDGE = 0.4
# With this many corners an ellipse's IoU is within 0.005 of the exact one.
_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.c_[np.cos(_TURNS), np.sin(_TURNS)]
_rotation = itemgetter(4)
_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


class _Rectangle(Labelled):
    x: Coordinate
    y: Coordinate
    width: Coordinate
    height: Coordinate
    rotation: Coordinate | None = None


class _Ellipse(_Rectangle):
    width: Coordinate = msgspec.field(name="radiusX")
    height: Coordinate = msgspec.field(name="radiusY")


class BoxKind(ShapeKind[Box]):
    name = "boxes"
    answer_type = Drawing[Box]
    summary_type = Drawings[Box]
    least_similarity = 0.35

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._round = control.tag.startswith("ellipse")
        self._reader = RegionReader[_Rectangle](control, _Ellipse if self._round else _Rectangle)
        self._keys = ("x", "y", *(("radiusX", "radiusY") if self._round else ("width", "height")), "rotation")

    def parse(self, result: Result, scene: Scene) -> tuple[Box, Labels, Size | None]:
        value, labels = self._reader.read(result, scene)
        size = size_of(result)
        x, y, width, height, rotation = value.x, value.y, value.width, value.height, value.rotation or 0.0
        if self._round:
            width, height = abs(width), abs(height)
        elif rotation % 360:
            if width < 0 or height < 0:
                x, y = _moved(x, y, min(width, 0), min(height, 0), rotation, _aspect(size))
                width, height = abs(width), abs(height)
        elif not (0 <= x <= x + width <= 100 and 0 <= y <= y + height <= 100):
            (x, width), (y, height) = _clipped(x, width), _clipped(y, height)
        return (x, y, width, height, rotation), labels, size

    def links(self, shapes: Sequence[Box], voter: Ints, size: Size | None, scene: Scene) -> Links:
        bounds: list[float] = []
        for x, y, width, height, rotation in shapes:
            if rotation or self._round:
                return self._turned_links(shapes, voter, size, scene)
            bounds += x, y, x + (width or _THINNEST), y + (height or _THINNEST)
        return overlaps(np.array(bounds).reshape(-1, 4), voter, scene)

    def _turned_links(self, shapes: Sequence[Box], voter: Ints, size: Size | None, scene: Scene) -> Links:
        polygons = self._polygons(shapes, size)
        near = overlaps(np.concatenate([polygons.min(axis=1), polygons.max(axis=1)], axis=1), voter, scene)
        return Links(near.first, near.second, convex_iou(polygons, near.first, near.second))

    def conclude(self, drawings: Drawings[Box], outcome: Outcome) -> Consensus:
        parts = []
        for found in outcome.found:
            boxes, weights = [drawings.shapes[region] for region in found.regions], outcome.weights_of(found)
            if boxes[0] == boxes[-1]:  # they are sorted
                box = boxes[0]
            elif self._round or any(map(_rotation, boxes)):
                box = self._fuse_turned(boxes, weights, _aspect(drawings.size))
            else:
                box = _fuse_upright(boxes, weights)
            parts.append(part_of(found, dict(zip(self._keys, box, strict=True)), drawings.size))
        return outcome.consensus(parts)

    def sketch(self, summary: Drawings[Box]) -> list[Sketch]:
        sketches = []
        for regions in summary.by_voter():
            rings, labels = self._polygons([box for box, _ in regions], summary.size), [names for _, names in regions]
            outlines = [Outline(name_of(n), r.ravel().round(2).tolist()) for n, r in zip(labels, rings, strict=True)]
            sketches.append(Sketch(in_words(labels), outlines, summary.size))
        return sketches

    def _polygons(self, shapes: Sequence[Box], size: Size | None) -> Floats:
        """(shapes, corners, 2), in percent. IoU is the same there as in pixels."""
        boxes, aspect = np.array(shapes, np.float64).reshape(-1, 1, 5), _aspect(size)
        upright = (_CIRCLE if self._round else _SQUARE) * np.maximum(boxes[..., 2:4], _THINNEST)
        across, down, angle = upright[..., 0], upright[..., 1], np.radians(boxes[..., 4])
        cos, sin = np.cos(angle), np.sin(angle)
        turned = np.stack([across * cos - down * sin / aspect, across * sin * aspect + down * cos], axis=2)
        polygons: Floats = boxes[..., :2] + turned
        return polygons

    def _fuse_turned(self, boxes: Sequence[Box], weights: Sequence[float], aspect: float) -> Box:
        """One shape can be written in four ways, a quarter turn apart. Each is first written like the weightiest."""
        lead, half = boxes[weights.index(max(weights))][4], 0 if self._round else 0.5
        centred = []
        for x, y, width, height, rotation in boxes:
            quarters = round((rotation - lead) / 90)
            sides = (height / aspect, width * aspect) if quarters % 2 else (width, height)
            centre = _moved(x, y, half * width, half * height, rotation, aspect)
            centred.append((*centre, *sides, rotation - 90 * quarters))
        x, y, width, height, rotation = medians(centred, weights)
        return *_moved(x, y, -half * width, -half * height, rotation, aspect), width, height, rotation % 360


def _fuse_upright(boxes: Sequence[Box], weights: Sequence[float]) -> Box:
    xs, ys, widths, heights, _ = zip(*boxes, strict=True)
    left, top = quantile(xs, weights, 1 - _EDGE), quantile(ys, weights, 1 - _EDGE)
    right, bottom = quantile(map(add, xs, widths), weights, _EDGE), quantile(map(add, ys, heights), weights, _EDGE)
    return left, top, max(0.0, right - left), max(0.0, bottom - top), 0.0


def _aspect(size: Size | None) -> float:
    return size[0] / size[1] if size else 1.0


def _moved(x: float, y: float, across: float, down: float, rotation: float, aspect: float) -> tuple[float, float]:
    """A point after a step along a turned shape's own axes."""
    cos, sin = math.cos(math.radians(rotation)), math.sin(math.radians(rotation))
    return x + across * cos - down * sin / aspect, y + across * sin * aspect + down * cos


def _clipped(start: float, length: float) -> tuple[float, float]:
    low, high = sorted(min(100.0, max(0.0, edge)) for edge in (start, start + length))
    return low, high - low
