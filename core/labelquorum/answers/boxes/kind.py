"""Rectangles and ellipses as a kind of answer."""

from collections.abc import Sequence

import msgspec

from labelquorum.answers.boxes.geometry import Box, Geometry
from labelquorum.answers.boxes.shapes import choose_shapes
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.drawings import Drawing, Drawings, Matching, Regions
from labelquorum.answers.objects.kind import ShapeKind, part_of
from labelquorum.answers.objects.marks import in_words, name_of
from labelquorum.answers.objects.model import ObjectModel
from labelquorum.answers.objects.reading import Coordinate, Labelled, Labels, RegionReader, Size, size_of
from labelquorum.answers.objects.usages import within_limits
from labelquorum.answers.protocol import Consensus, Item, Outline, Scene, Sketch
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings

# Boxes that overlap within one vote do so by up to about twice as much between votes, which needs no second look.
# A hand misses by up to 1% of the image, a few pixels as the editor shows it, which boxes of twice that size absorb.
_MATCHING = Matching(least=0.3, overlap=0.02, excused=2.0, sides=(2.0, 2.0))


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

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._round = control.tag.startswith("ellipse")
        self._reader = RegionReader[_Rectangle](control, _Ellipse if self._round else _Rectangle)
        self._sides = ("radiusX", "radiusY") if self._round else ("width", "height")

    def parse(self, result: Result, scene: Scene) -> tuple[Sequence[Box], Labels, Size | None]:
        value, labels = self._reader.read(result, scene)
        size = size_of(result)
        x, y, width, height, rotation = value.x, value.y, value.width, value.height, value.rotation or 0.0
        if self._round:
            width, height = abs(width), abs(height)
        elif rotation % 360:
            if width < 0 or height < 0:
                x, y = Geometry.of(self._round, size).moved(x, y, min(width, 0), min(height, 0), rotation)
                width, height = abs(width), abs(height)
        elif not (0 <= x <= x + width <= 100 and 0 <= y <= y + height <= 100):
            (x, width), (y, height) = _clipped(x, width), _clipped(y, height)
        return ((x, y, width, height, rotation),), labels, size

    def arrange(self, regions: Regions[Box], scene: Scene) -> Drawings[Box]:
        return regions.by_overlap(Geometry.of(self._round, regions.size).layout(regions.shapes, scene), _MATCHING)

    def conclude(self, item: Item[Drawing[Box], Drawings[Box]], outcome: Outcome, model: ObjectModel) -> Consensus:
        drawings = item.summary
        if self.max_usages:
            outcome = within_limits(outcome, self.max_usages, drawings.marks.labels)
        boxes = choose_shapes(drawings, outcome, Geometry.of(self._round, drawings.size))
        (across, down), parts = self._sides, []
        for found in outcome.found:
            if found.index in boxes:
                x, y, width, height, rotation = boxes[found.index]
                value = {"x": x, "y": y, across: width, down: height, "rotation": rotation}
                parts.append(part_of(found, value, drawings.size))
        return outcome.consensus(parts, doubted=len(parts) < len(outcome.found))

    def sketch(self, summary: Drawings[Box]) -> list[Sketch]:
        sketches, geometry = [], Geometry.of(self._round, summary.size)
        for regions in summary.by_voter():
            rings, labels = geometry.polygons([box for box, _ in regions]), [names for _, names in regions]
            outlines = [Outline(name_of(n), r.ravel().round(2).tolist()) for n, r in zip(labels, rings, strict=True)]
            sketches.append(Sketch(in_words(labels), outlines, summary.size))
        return sketches


def _clipped(start: float, length: float) -> tuple[float, float]:
    low, high = sorted(min(100.0, max(0.0, edge)) for edge in (start, start + length))
    return low, high - low
