"""The regions of one item, before and after they are matched into objects."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.answers.objects.crowding import Layout, Pairs, crowded, lie_apart, split_links
from labelquorum.answers.objects.divisions import find_divisions
from labelquorum.answers.objects.marks import Marks, marks_of
from labelquorum.answers.objects.match import Links, match
from labelquorum.answers.objects.nearness import join_near
from labelquorum.answers.objects.reading import Labels, Size
from labelquorum.answers.objects.tiling import choose_tiling
from labelquorum.answers.rows import numbered
from labelquorum.stats.arrays import Bools, Floats, Ints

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
    sides: tuple[float, float] = (0.0, 0.0)
    """As `join_near` takes them."""
    tiled: bool = True
    """Places that voters cover alike and divide differently get a `Tiling`."""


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
    joined: tuple[int, ...] = ()
    """Objects whose regions lie further apart than those of one object usually do."""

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
        code = numbered(self.labels)[1]
        return links.similarity * np.where(code[links.first] == code[links.second], 1, _OTHER_LABEL)

    def marks(self, objects: Ints, links: Links) -> Marks:
        return marks_of(self.voters, self.voter, objects, links, self.labels, self.ids)

    def by_overlap(
        self, layout: Layout, rules: Matching, divisible: Callable[[list[int]], bool] = lambda regions: True
    ) -> Drawings[Shape]:
        """Matches regions that have an extent, but never two that hold different parts of a place.

        `divisible` is as in `find_divisions`.
        """
        links, preference = layout.links, self.preference(layout.links)

        def matched(barred: Bools | None = None) -> tuple[Marks, tuple[int, ...]]:
            allowed = (
                links if barred is None else replace(links, similarity=np.where(barred, -np.inf, links.similarity))
            )
            objects = match(self.voter, allowed, rules.least, preference)
            objects, joined = join_near(layout.bounds, rules.sides, self.voters, self.voter, objects, self.labels)
            return self.marks(objects, links), joined

        marks, joined = matched()
        if lie_apart(layout, marks.object):
            marks = replace(marks, firm_labels=True) if rules.firm_labels else marks
            return Drawings(marks, self.shapes, self.size, (), joined)
        # A whole and its parts are different objects, but those who drew them still agree in part.
        agreement, tiling = marks.agreement, None
        if (split := split_links(layout, self.voters, self.voter)).any():
            marks, joined = matched(split)
        rivals, neighbours = crowded(layout, self.voter, marks.object, rules.overlap, rules.excused)
        if rules.tiled and (divisions := find_divisions(layout, self.voter, marks.object, neighbours, divisible)):
            marks, joined = matched(split | divisions.unlike)
            tiling = choose_tiling(divisions, marks, layout.area)
            settled = {*tiling.won, *tiling.lost}
            rivals, neighbours = crowded(layout, self.voter, marks.object, rules.overlap, rules.excused)
            rivals = tuple(pair for pair in rivals if settled.isdisjoint(pair))
        marks = replace(marks, agreement=agreement, rivals=rivals, firm_labels=rules.firm_labels, tiling=tiling)
        return Drawings(marks, self.shapes, self.size, neighbours, joined)
