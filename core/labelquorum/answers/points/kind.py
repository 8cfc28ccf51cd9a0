"""Key points as a kind of answer."""

from collections.abc import Sequence

from msgspec.structs import replace

from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.drawings import Drawing, Drawings, Regions
from labelquorum.answers.objects.kind import ShapeKind, part_of
from labelquorum.answers.objects.marks import in_words, name_of
from labelquorum.answers.objects.model import ObjectModel
from labelquorum.answers.objects.reading import Coordinate, Labelled, Labels, RegionReader, Size, size_of
from labelquorum.answers.objects.usages import within_limits
from labelquorum.answers.points.distance import Point
from labelquorum.answers.points.joints import match_points, used_once
from labelquorum.answers.points.spots import choose_spots
from labelquorum.answers.points.spread import spreads
from labelquorum.answers.protocol import Consensus, Item, Outline, Scene, Sketch
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.evidence import Evidence

_Item = Item[Drawing[Point], Drawings[Point]]

# In percent: the dot that the editor draws, for results that give no width.
_DOT = 0.2
# A point is at best a coin flip if its voters have no majority for one spot.
_COIN_FLIP = 0.5


class _Point(Labelled):
    x: Coordinate
    y: Coordinate
    width: Coordinate | None = None


class PointKind(ShapeKind[Point]):
    name = "points"
    answer_type = Drawing[Point]
    summary_type = Drawings[Point]
    measure = "closeness"

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._reader = RegionReader(control, _Point)

    def parse(self, result: Result, scene: Scene) -> tuple[Sequence[Point], Labels, Size | None]:
        value, labels = self._reader.read(result, scene)
        x, y = min(100.0, max(0.0, value.x)), min(100.0, max(0.0, value.y))
        parent = "" if result.parent is None else str(result.parent)
        return ((x, y, abs(value.width or _DOT), parent),), labels, size_of(result)

    def arrange(self, regions: Regions[Point], scene: Scene) -> Drawings[Point]:
        return match_points(regions, scene)

    def conclude(self, item: _Item, outcome: Outcome, model: ObjectModel) -> Consensus:
        drawings = item.summary
        marks, labels = drawings.marks, [label for found in outcome.found for label in found.labels]
        if len(set(labels)) < len(labels):
            outcome = within_limits(outcome, self.max_usages | used_once(marks.labels, marks.voter), marks.labels)
        dots, unsure = choose_spots(drawings, outcome)
        parts = []
        for at, (found, (x, y, width)) in enumerate(zip(outcome.found, dots, strict=True)):
            part = part_of(found, {"x": x, "y": y, "width": width}, drawings.size)
            parts.append(replace(part, score=min(found.score, _COIN_FLIP)) if at in unsure else part)
        return outcome.consensus(parts, tie=bool(unsure), doubted=bool(unsure or drawings.neighbours))

    def evidence(self, items: Sequence[_Item], model: ObjectModel) -> Evidence:
        found = super().evidence(items, model)
        return replace(found, ratios=(*found.ratios, *spreads(items, found.annotators)))

    def sketch(self, summary: Drawings[Point]) -> list[Sketch]:
        return [
            Sketch(
                in_words(labels for _, labels in regions),
                [Outline(name_of(labels), (round(x, 2), round(y, 2))) for (x, y, _, _), labels in regions],
                summary.size,
            )
            for regions in summary.by_voter()
        ]
