"""The steps that are the same for boxes, points and spans. Each of those adds its own geometry."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Generic, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.answers.chance import REGION_PAIRS, chance_distance
from labelquorum.answers.objects.decide import Found, Outcome, decide
from labelquorum.answers.objects.evidence import evidence_of
from labelquorum.answers.objects.marks import Marks, marks_of
from labelquorum.answers.objects.match import Links, match
from labelquorum.answers.objects.model import ObjectModel, fit_objects
from labelquorum.answers.objects.reading import Labels, Size, common_size
from labelquorum.answers.protocol import Consensus, Item, Part, RegionKind, Scene
from labelquorum.results.model import Result
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Evidence

Shape = TypeVar("Shape")

# Where one place holds two objects, such as a word with two labels or two landmarks of a face, the labels tell
# which is which: a link between different labels counts this much when the order of links is settled.
_OTHER_LABEL = 0.6


class Drawing(Struct, Generic[Shape], frozen=True, array_like=True, gc=False):
    """One annotator's regions."""

    regions: list[tuple[Shape, Labels, str]]
    size: Size | None


class Drawings(Struct, Generic[Shape], frozen=True, array_like=True, gc=False):
    marks: Marks
    shapes: tuple[Shape, ...]
    """Sorted, and in the order of the marks."""
    size: Size | None

    def by_voter(self) -> list[list[tuple[Shape, Labels]]]:
        regions: list[list[tuple[Shape, Labels]]] = [[] for _ in range(self.marks.voters)]
        for voter, shape, labels in zip(self.marks.voter.tolist(), self.shapes, self.marks.labels, strict=True):
            regions[voter].append((shape, labels))
        return regions


class ShapeKind(RegionKind[Drawing[Shape], Drawings[Shape], ObjectModel]):
    model_type = ObjectModel
    measure: ClassVar[str] = "iou"
    least_similarity: ClassVar[float]
    """Groups of regions that are less similar on average mark different objects."""

    @property
    def method(self) -> str:
        return "object-vote"

    @abstractmethod
    def parse(self, result: Result, scene: Scene) -> tuple[Shape, Labels, Size | None]:
        """One region. Shapes can be sorted."""

    @abstractmethod
    def links(self, shapes: Sequence[Shape], voter: Ints, size: Size | None, scene: Scene) -> Links: ...

    @abstractmethod
    def conclude(self, drawings: Drawings[Shape], outcome: Outcome) -> Consensus:
        """Gives a shape to each object that was found."""

    def read(self, results: Sequence[Result], scene: Scene) -> Drawing[Shape]:
        sizes = []

        def region(result: Result) -> tuple[Shape, Labels, str]:
            shape, labels, size = self.parse(result, scene)
            sizes.append(size)
            return shape, labels, str(result.id)

        return Drawing(scene.each(results, region), common_size(sizes, self.control, scene))

    def compare(self, answers: Sequence[Drawing[Shape]], scene: Scene) -> Drawings[Shape]:
        size = common_size([answer.size for answer in answers], self.control, scene)
        rows = sorted([(*region, voter) for voter, answer in enumerate(answers) for region in answer.regions])
        shapes, labels, ids, owners = zip(*rows, strict=True) if rows else ((), (), (), ())
        voter = np.array(owners, np.int64)
        links = self.links(shapes, voter, size, scene)
        objects = match(voter, links, self.least_similarity, _preference(links, labels))
        return Drawings(marks_of(len(answers), voter, objects, links, labels, ids), shapes, size)

    def fit(self, items: Sequence[Item[Drawing[Shape], Drawings[Shape]]]) -> ObjectModel:
        return fit_objects(items, [item.summary.marks for item in items], self.control, self.settings)

    def merge(self, items: Sequence[Item[Drawing[Shape], Drawings[Shape]]], model: ObjectModel) -> list[Consensus]:
        outcomes = decide(items, [item.summary.marks for item in items], model, self.control, self.settings)
        return [self.conclude(item.summary, outcome) for item, outcome in zip(items, outcomes, strict=True)]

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


def _preference(links: Links, labels: Sequence[Labels]) -> Floats | None:
    distinct = set(labels)
    if len(distinct) <= 1:
        return None
    codes = {names: code for code, names in enumerate(distinct)}
    code = np.array([codes[names] for names in labels])
    return links.similarity * np.where(code[links.first] == code[links.second], 1, _OTHER_LABEL)
