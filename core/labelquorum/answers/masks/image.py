"""One image's votes, unpacked for merging, and the objects of its consensus."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from labelquorum.answers.masks.classes import tie_breaking
from labelquorum.answers.masks.overlay import eroded, marked_by, measure, shared, within
from labelquorum.answers.masks.runs import Runs, Stack, area, bounds, stack
from labelquorum.answers.masks.summary import Summary, Survey
from labelquorum.answers.masks.survey import masks_of, objects_of, pieces_of
from labelquorum.answers.masks.topology import Structure
from labelquorum.answers.objects.reading import Labels
from labelquorum.stats.arrays import Ints

# A sliver has under this share of each piece that it lies in.
SLIVER_SHARE = 0.25
# What most painted is no sliver if it reaches this many pixels in every direction from some point.
_SOLID = 2

Owners = dict[int, int]
"""For each seat that marked a place, the piece that it has there."""


class Drawn(Struct, frozen=True, gc=False):
    """An object of the consensus."""

    labels: Labels
    mask: Runs
    owners: Owners
    object: int
    """The matched object that it stands for."""
    mended: bool = False


class ImageVotes:
    """`skills` and `weights` have an entry for each seat, `objects` for each matched object, and the rest by piece."""

    def __init__(self, summary: Summary, survey: Survey, skills: Sequence[float]) -> None:
        self.summary = summary
        self.pieces = pieces_of(survey)
        self.masks = masks_of(summary, survey)
        self.labels = survey.marks.labels
        self.structures: list[Structure] = list(zip(*survey.pieces.T[2:4].tolist(), strict=True))
        self.objects = objects_of(self.pieces)
        self.seats = len(skills)
        self.skills = skills
        self._layers: dict[Labels, Stack] = {}
        self._marked: dict[tuple[Labels, int], Runs] = {}

    @cached_property
    def weights(self) -> list[int]:
        return tie_breaking(self.skills)

    def layer(self, labels: Labels) -> Stack:
        """For each seat, all that it marks with these labels."""
        if labels not in self._layers:
            self._layers[labels] = self.summary.layer(labels)
        return self._layers[labels]

    def unanimous(self, labels: Labels) -> Runs:
        """The pixels that every seat gave these labels."""
        return self._marked_by(labels, self.seats)

    def majority(self, labels: Labels) -> Runs:
        """The pixels that most seats gave these labels."""
        return self._marked_by(labels, self.seats // 2 + 1)

    def _marked_by(self, labels: Labels, seats: int) -> Runs:
        if (labels, seats) not in self._marked:
            self._marked[labels, seats] = marked_by(self.layer(labels), seats)
        return self._marked[labels, seats]

    def by_seat(self, members: Iterable[int]) -> list[list[Runs]]:
        """For each seat, the masks of its pieces among these."""
        found: list[list[Runs]] = [[] for _ in range(self.seats)]
        for piece in members:
            found[self.pieces[piece].seat].append(self.masks[piece])
        return found

    @cached_property
    def _boxes(self) -> Ints:
        return measure(stack(self.masks))[1].T.copy()

    def owners_at(self, mask: Runs, labels: Labels) -> Owners:
        """Each seat's piece with these labels that shares most with the mask, which is not empty."""
        box, (left, top, right, bottom) = bounds(mask), self._boxes
        crossing = (left < box.right) & (right > box.left) & (top < box.bottom) & (bottom > box.top)
        near = np.flatnonzero(crossing).tolist()
        ranked = sorted([(shared(mask, self.masks[piece]), piece) for piece in near if self.labels[piece] == labels])
        return {self.pieces[piece].seat: piece for common, piece in ranked if common}

    def is_sliver(self, mask: Runs, labels: Labels) -> bool:
        """Whether voted pixels are only what outlines leave where they cross, and so may be dropped or relabelled."""
        if shared(mask, self.unanimous(labels)) or len(eroded(within(mask, self.majority(labels)), _SOLID)):
            return False
        owners = self.owners_at(mask, labels).values()
        return area(mask) < SLIVER_SHARE * min([self.pieces[piece].area for piece in owners])

    def object_of(self, members: Iterable[int]) -> int:
        """The matched object that most of these pieces are in."""
        matched = [self.pieces[piece].object for piece in sorted(members)]
        return max(matched, key=matched.count)

    def most_share(self, first: Owners, second: Owners) -> bool:
        """Whether most of the seats that are in both have the same entry in both."""
        both = first.keys() & second.keys()
        return sum([self.weights[seat] if first[seat] == second[seat] else -self.weights[seat] for seat in both]) > 0
