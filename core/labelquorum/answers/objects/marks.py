"""Who marked which object of a task, and with which labels."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.crowding import Pairs
from labelquorum.answers.objects.match import Links
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.rows import numbered
from labelquorum.stats.arrays import Floats, Ints


class Tiling(Struct, frozen=True, array_like=True, gc=False):
    """The objects of the places that voters cover alike and divide differently."""

    won: tuple[int, ...]
    lost: tuple[int, ...]
    level: tuple[int, ...]
    """Those that won though half of the voters read their place otherwise, or at the cost of a piece that most hold."""
    slip: float
    """Two ends on the first axis that lie closer together than this were meant to be the same."""


class Marks(Struct, frozen=True, array_like=True, gc=False):
    """Arrays and tuples have one entry per region, in the order given to `marks_of`, unless they say otherwise."""

    voters: int
    objects: int
    voter: Ints
    object: Ints
    labels: tuple[Labels, ...]
    ids: tuple[str, ...]
    overlap: Floats
    """The sum of the region's similarities to the other regions of its object."""
    agreement: Floats
    """For each pair of voters, (0, 1), (0, 2) ... (1, 2) ...: the F1 of their regions, where a match with equal
    labels counts as much as it is similar. Two empty votes agree."""
    rivals: Pairs = ()
    """Objects that are two readings of one place, the larger first. The consensus holds at most one of each pair."""
    firm_labels: bool = False
    """A label that most of the item's voters gave an object stands, even if the model doubts it."""
    tiling: Tiling | None = None
    """Objects that the votes alone settle. None of them is among the `rivals`."""

    def members(self) -> list[list[tuple[int, str]]]:
        """As `RegionKind.members` wants them."""
        members: list[list[tuple[int, str]]] = [[] for _ in range(self.objects)]
        for index, voter, region in zip(self.object.tolist(), self.voter.tolist(), self.ids, strict=True):
            members[index].append((voter, region))
        return members


def marks_of(
    voters: int, voter: Ints, objects: Ints, links: Links, labels: Sequence[Labels], ids: Sequence[str]
) -> Marks:
    """`objects` is what `match` made of `voter` and `links`."""
    code = numbered(labels)[1] if len(set(labels)) > 1 else np.zeros(len(labels), np.int64)
    count, overlap, agreement = _tally(voters, voter, objects, code, links.first, links.second, links.similarity)
    return Marks(voters, count, voter, objects, tuple(labels), tuple(ids), overlap, agreement)


def name_of(labels: Labels) -> str:
    return " + ".join(labels) or "(no label)"


def in_words(labels: Iterable[Labels]) -> str:
    """One voter's regions, such as "2 x Cat, 1 x Dog"."""
    counts = sorted(Counter(labels).items(), key=lambda entry: (-entry[1], entry[0]))
    return ", ".join(f"{count} x {name_of(names)}" for names, count in counts) or "nothing marked"


@kernel
def _tally(
    voters: int, voter: Ints, objects: Ints, code: Ints, first: Ints, second: Ints, similarity: Floats
) -> tuple[int, Floats, Floats]:
    overlap, drawn = np.zeros(len(voter)), np.zeros(voters)
    agreement = np.zeros(voters * (voters - 1) // 2)
    count = 0
    for region in range(len(voter)):
        drawn[voter[region]] += 1
        count = max(count, objects[region] + 1)
    for link in range(len(first)):
        one, other = first[link], second[link]
        if objects[one] == objects[other] and voter[one] != voter[other]:
            overlap[one] += similarity[link]
            overlap[other] += similarity[link]
            if code[one] == code[other]:
                low, high = min(voter[one], voter[other]), max(voter[one], voter[other])
                agreement[low * (2 * voters - low - 3) // 2 + high - 1] += similarity[link]
    pair = 0
    for low in range(voters):
        for high in range(low + 1, voters):
            both = drawn[low] + drawn[high]
            agreement[pair] = 2 * agreement[pair] / both if both else 1.0
            pair += 1
    return count, overlap, agreement
