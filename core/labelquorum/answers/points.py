"""Key points."""

import math
from collections.abc import Sequence

import numpy as np

from labelquorum.answers.objects.average import medians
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
from labelquorum.stats.arrays import Ints

Point = tuple[float, float, float]
"""x and y in percent, and the width of the dot."""

# A point has no extent to be measured against. Similarity is a Gaussian of distance, like COCO's key point
# similarity, whose spread is this percentage of the image's diagonal: about 20 pixels as the editor shows it.
_SPREAD = 2.0
# Past this many spreads the similarity is about 0.01, and counts as none.
_REACH = 3
# In percent: the dot that the editor draws, for results that give no width.
_DOT = 0.2


class _Point(Labelled):
    x: Coordinate
    y: Coordinate
    width: Coordinate | None = None


class PointKind(ShapeKind[Point]):
    name = "points"
    answer_type = Drawing[Point]
    summary_type = Drawings[Point]
    measure = "closeness"
    least_similarity = 0.1

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._reader = RegionReader(control, _Point)

    def parse(self, result: Result, scene: Scene) -> tuple[Point, Labels, Size | None]:
        value, labels = self._reader.read(result, scene)
        x, y = min(100.0, max(0.0, value.x)), min(100.0, max(0.0, value.y))
        return (x, y, abs(value.width or _DOT)), labels, size_of(result)

    def links(self, shapes: Sequence[Point], voter: Ints, size: Size | None, scene: Scene) -> Links:
        sides = size or (1, 1)
        at = np.array(shapes, np.float64).reshape(-1, 3)[:, :2] * sides / (math.hypot(*sides) * _SPREAD)
        near = overlaps(np.concatenate([at, at + _REACH], axis=1), voter, scene)
        return Links(near.first, near.second, np.exp(-np.square(at[near.first] - at[near.second]).sum(axis=1) / 2))

    def conclude(self, drawings: Drawings[Point], outcome: Outcome) -> Consensus:
        parts = []
        for found in outcome.found:
            points = [drawings.shapes[region] for region in found.regions]
            x, y, width = medians(points, outcome.weights_of(found))
            parts.append(part_of(found, {"x": x, "y": y, "width": width}, drawings.size))
        return outcome.consensus(parts)

    def sketch(self, summary: Drawings[Point]) -> list[Sketch]:
        return [
            Sketch(
                in_words(labels for _, labels in regions),
                [Outline(name_of(labels), (round(x, 2), round(y, 2))) for (x, y, _), labels in regions],
                summary.size,
            )
            for regions in summary.by_voter()
        ]
