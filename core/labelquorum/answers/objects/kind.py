"""The steps that are the same for boxes, points and spans. Each of those adds its own geometry."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from labelquorum.answers.chance import REGION_PAIRS, chance_distance
from labelquorum.answers.objects.decide import Found, Outcome, decide
from labelquorum.answers.objects.drawings import Drawing, Drawings, Regions, Shape
from labelquorum.answers.objects.evidence import evidence_of
from labelquorum.answers.objects.model import ObjectModel, fit_objects
from labelquorum.answers.objects.reading import Labels, Size, common_size
from labelquorum.answers.objects.usages import max_usages
from labelquorum.answers.protocol import Consensus, Item, Part, RegionKind, Scene
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.evidence import Evidence


class ShapeKind(RegionKind[Drawing[Shape], Drawings[Shape], ObjectModel]):
    model_type = ObjectModel
    measure: ClassVar[str] = "iou"

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self.max_usages = max_usages(control)

    @property
    def method(self) -> str:
        return "object-vote"

    @abstractmethod
    def parse(self, result: Result, scene: Scene) -> tuple[Sequence[Shape], Labels, Size | None]:
        """One result, which nearly always has one shape. Shapes can be sorted."""

    @abstractmethod
    def arrange(self, regions: Regions[Shape], scene: Scene) -> Drawings[Shape]:
        """Matches the regions into objects."""

    @abstractmethod
    def conclude(self, item: Item[Drawing[Shape], Drawings[Shape]], outcome: Outcome, model: ObjectModel) -> Consensus:
        """Gives a shape to each object that was found."""

    def read(self, results: Sequence[Result], scene: Scene) -> Drawing[Shape]:
        regions = []

        def add(result: Result) -> Size | None:
            shapes, labels, size = self.parse(result, scene)
            for shape in shapes:
                regions.append((shape, labels, str(result.id)))
            return size

        return Drawing(regions, common_size(scene.each(results, add), self.control, scene))

    def compare(self, answers: Sequence[Drawing[Shape]], scene: Scene) -> Drawings[Shape]:
        size = common_size([answer.size for answer in answers], self.control, scene)
        rows = sorted([(*region, voter) for voter, answer in enumerate(answers) for region in answer.regions])
        shapes, labels, ids, owners = zip(*rows, strict=True) if rows else ((), (), (), ())
        return self.arrange(Regions(len(answers), np.array(owners, np.int64), shapes, labels, ids, size), scene)

    def fit(self, items: Sequence[Item[Drawing[Shape], Drawings[Shape]]]) -> ObjectModel:
        return fit_objects(items, [item.summary.marks for item in items], self.control, self.settings)

    def merge(self, items: Sequence[Item[Drawing[Shape], Drawings[Shape]]], model: ObjectModel) -> list[Consensus]:
        outcomes = decide(items, [item.summary.marks for item in items], model, self.control, self.settings)
        return [self.conclude(item, outcome, model) for item, outcome in zip(items, outcomes, strict=True)]

    def similarity(self, first: Drawing[Shape], second: Drawing[Shape]) -> float:
        return min(1.0, float(self.compare((first, second), Scene()).marks.agreement[0]))

    def evidence(self, items: Sequence[Item[Drawing[Shape], Drawings[Shape]]], model: ObjectModel) -> Evidence:
        marks = [item.summary.marks for item in items]
        found = evidence_of(items, marks, model, self.control, self.settings, self.measure)

        def answers(summary: Drawings[Shape]) -> list[Drawing[Shape]]:
            return [Drawing([(*region, "") for region in own], None) for own in sorted(summary.by_voter())]

        # Alpha over matched objects would be near 0 with one label, since objects that nobody marked are never seen.
        shared = [item.summary for item in items if len(item.voters) > 1]
        votes = [summary.marks.voters for summary in shared]
        chance = chance_distance(shared, votes, answers, lambda *pair: 1 - self.similarity(*pair), REGION_PAIRS)
        return replace(found, chance_distance=chance)

    def members(self, summary: Drawings[Shape]) -> Sequence[Sequence[tuple[int, str]]]:
        return summary.marks.members()


def part_of(found: Found, value: Mapping[str, object], size: Size | None, length: float | None = None) -> Part:
    width, height = size or (None, None)
    return Part(value, found.supporters, found.labels, found.score, found.agreement, found.index, width, height, length)
