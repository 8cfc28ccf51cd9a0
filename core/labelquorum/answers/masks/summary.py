"""What is kept of the votes on one image."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from labelquorum.answers.masks.drawing import Drawing, Region, common_size
from labelquorum.answers.masks.overlay import intersections, union
from labelquorum.answers.masks.runs import EMPTY, Size, Stack, stack, unpack
from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.marks import Marks
from labelquorum.answers.objects.reading import Labels
from labelquorum.stats.arrays import Floats, Ints


class Survey(Struct, frozen=True, array_like=True, gc=False):
    """The drawings taken apart into pieces, and the pieces matched into objects."""

    whole: bool
    """Each region counts as one piece, as a polygon does."""
    complete: bool
    """All pairs of nearby pieces were compared."""
    marks: Marks
    """Its regions are the pieces, and its voters the seats."""
    pieces: NDArray[np.int32]
    """(pieces, 5): the last fields of `survey.Piece`."""
    covers: NDArray[np.int32]
    """(pairs, 2): a piece, and a piece of another object that covers it, whose annotator did not draw it apart."""


class Summary(Struct, frozen=True, array_like=True, gc=False):
    """The votes sit in the order of their content, so that nothing later depends on the order they came in."""

    size: Size
    stated: bool
    """Whether the results gave the size."""
    voters: int
    seats: tuple[int, ...]
    """Each seat's position among the item's voters. A vote on an image of other proportions has no seat."""
    drawings: tuple[tuple[Region, ...], ...]
    """By seat."""
    labels: tuple[Labels, ...]
    """Those in use. Each is a layer of its own."""
    shared: Ints
    """(labels, seats, seats): pixels in common, with areas on the diagonal."""
    similarities: tuple[float, ...]
    """Of each pair of seats, in the order of `itertools.combinations`: the mean IoU over the labels that they used."""
    survey: Survey | None = None
    """Made in advance if the method needs it."""

    @property
    def regions(self) -> list[Region]:
        return [region for drawing in self.drawings for region in drawing]

    @property
    def agreement(self) -> float | None:
        return sum(self.similarities) / len(self.similarities) if self.similarities else None

    @property
    def unanimous(self) -> bool:
        """All votes are the same, as a lone one is. They are sorted, so the first and the last tell."""
        return Drawing(self.drawings[0]).content() == Drawing(self.drawings[-1]).content()

    @property
    def layered(self) -> bool:
        """Nobody drew two regions with one label."""
        return all(len(d) < 2 or len({region.labels for region in d}) == len(d) for d in self.drawings)

    def layer(self, labels: Labels) -> Stack:
        return _layer(self.drawings, labels)


def _layer(drawings: Sequence[Sequence[Region]], labels: Labels) -> Stack:
    """For each drawing, all that it marks with these labels."""
    each = [[region.runs for region in drawing if region.labels == labels] for drawing in drawings]
    if max(map(len, each)) < 2:
        return unpack([runs[0] if runs else b"" for runs in each])
    return stack([union(unpack(runs).masks()) if runs else EMPTY for runs in each])


def summarise(answers: Sequence[Drawing]) -> Summary:
    size = common_size(answers) or (1, 1)
    fitted = {position: drawing for position, answer in enumerate(answers) if (drawing := answer.fitted(size))}
    seats = sorted(fitted, key=lambda position: fitted[position].content())
    drawings = tuple([fitted[position].regions for position in seats])
    labels = sorted({region.labels for drawing in drawings for region in drawing})
    shared = np.empty((len(labels), len(seats), len(seats)), np.int64)
    for index, label in enumerate(labels):
        shared[index] = intersections(_layer(drawings, label))
    stated = any(answer.stated and answer.size for answer in answers)
    similarities = tuple(_similarities(shared).tolist())
    return Summary(size, stated, len(answers), tuple(seats), drawings, tuple(labels), shared, similarities)


@kernel
def _similarities(shared: Ints) -> Floats:
    seats = shared.shape[1]
    found, pair = np.empty(seats * (seats - 1) // 2), 0
    for i in range(seats):
        for j in range(i + 1, seats):
            total, used = 0.0, 0
            for table in shared:
                either = table[i, i] + table[j, j] - table[i, j]
                if either > 0:
                    total, used = total + table[i, j] / either, used + 1
            found[pair] = total / used if used else 1.0
            pair += 1
    return found
