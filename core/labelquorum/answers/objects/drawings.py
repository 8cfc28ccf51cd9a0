"""The regions of one item, before and after they are matched into objects."""

from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.answers.objects.crowding import Layout, Pairs, crowded, lie_apart, split_links
from labelquorum.answers.objects.marks import Marks, marks_of
from labelquorum.answers.objects.match import Links, match
from labelquorum.answers.objects.reading import Labels, Size
from labelquorum.stats.arrays import Floats, Ints

Shape = TypeVar("Shape")

# Where one place holds two objects, such as a word with two labels or two landmarks of a face, the labels tell
# which is which: a link between different labels counts this much when the order of links is settled.
_OTHER_LABEL = 0.6


class Matching(Struct, frozen=True, kw_only=True):
    """How one kind of region with an extent is matched."""

    least: float
    """Groups of regions whose mean IoU is lower mark different objects."""
    firm_labels: bool = False
    """As in `Marks`."""
    overlap: float
    excused: float
    """Like `overlap`, as `crowded` takes it."""


class Drawing(Struct, Generic[Shape], frozen=True, array_like=True, gc=False):
    """One annotator's regions."""

    regions: list[tuple[Shape, Labels, str]]
    size: Size | None


class Drawings(Struct, Generic[Shape], frozen=True, array_like=True, gc=False):
    marks: Marks
    shapes: tuple[Shape, ...]
    """Sorted, and in the order of the marks."""
    size: Size | None
    neighbours: Pairs = ()
    """Objects whose shapes must be chosen with each other in view."""

    def by_voter(self) -> list[list[tuple[Shape, Labels]]]:
        regions: list[list[tuple[Shape, Labels]]] = [[] for _ in range(self.marks.voters)]
        for voter, shape, labels in zip(self.marks.voter.tolist(), self.shapes, self.marks.labels, strict=True):
            regions[voter].append((shape, labels))
        return regions


class Regions(Struct, Generic[Shape], frozen=True, gc=False):
    """All regions of one item, sorted by their content."""

    voters: int
    voter: Ints
    shapes: tuple[Shape, ...]
    labels: tuple[Labels, ...]
    ids: tuple[str, ...]
    size: Size | None

    def preference(self, links: Links) -> Floats:
        """The order in which links are taken."""
        if len(set(self.labels)) <= 1:
            return links.similarity
        codes: dict[Labels, int] = {}
        code = np.array([codes.setdefault(names, len(codes)) for names in self.labels])
        return links.similarity * np.where(code[links.first] == code[links.second], 1, _OTHER_LABEL)

    def marks(self, objects: Ints, links: Links) -> Marks:
        return marks_of(self.voters, self.voter, objects, links, self.labels, self.ids)

    def by_overlap(self, layout: Layout, rules: Matching) -> Drawings[Shape]:
        """Matches regions that have an extent, but never one with one of several parts that make it up."""
        links, preference = layout.links, self.preference(layout.links)
        marks = self.marks(match(self.voter, links, rules.least, preference), links)
        if lie_apart(layout, marks.object):
            return Drawings(replace(marks, firm_labels=rules.firm_labels), self.shapes, self.size)
        if (split := split_links(layout, self.voters, self.voter)).any():
            apart = replace(links, similarity=np.where(split, -np.inf, links.similarity))
            # A whole and its parts are different objects, but those who drew them still agree in part.
            agreement, objects = marks.agreement, match(self.voter, apart, rules.least, preference)
            marks = replace(self.marks(objects, links), agreement=agreement)
        rivals, neighbours = crowded(layout, self.voter, marks.object, rules.overlap, rules.excused)
        marks = replace(marks, rivals=rivals, firm_labels=rules.firm_labels)
        return Drawings(marks, self.shapes, self.size, neighbours)
