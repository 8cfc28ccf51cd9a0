"""The consensus on spans of text: for each object, one of the spans that its voters gave."""

from collections import defaultdict
from collections.abc import Sequence

from labelquorum.answers.objects.decide import Found, Outcome
from labelquorum.answers.objects.drawings import Drawings
from labelquorum.answers.objects.kind import part_of
from labelquorum.answers.objects.placing import place
from labelquorum.answers.protocol import Consensus
from labelquorum.answers.spans.places import Place, places_of
from labelquorum.answers.spans.reading import Span
from labelquorum.answers.spans.writing import value_of

# Sums in another order differ by far less than this many digits.
_DIGITS = 9


def merge_text(drawings: Drawings[Span], outcome: Outcome, tag: str) -> Consensus:
    """`tag` is the key of the labels in a value."""
    places, marks = places_of(drawings.shapes), drawings.marks
    choices = {found.index: _Choice(found, outcome, drawings, places) for found in outcome.found}
    chosen: dict[int, int | None] = {index: choice.regions[0] for index, choice in choices.items()}
    if any(one in choices and other in choices for one, other in drawings.neighbours):
        doubled = _marked_twice(places, marks.voter.tolist())

        def collide(one: int, other: int) -> bool:
            (lane, *first), (_, *second) = places[one], places[other]
            start, end = max(first[0], second[0]), min(first[1], second[1])
            return start < end and not any(low <= start and end <= high for low, high in doubled[lane])

        ranked = sorted(outcome.found, key=lambda found: (not choices[found.index].stands, found.rank))
        chosen |= place(
            ranked,
            marks.voters,
            drawings.neighbours,
            lambda found: choices[found.index].regions,
            collide,
            lambda found: choices[found.index].stands,
        )
    parts, tie, doubted = [], False, False
    for found in outcome.found:
        region = chosen[found.index]
        if region is None:
            doubted = doubted or 2 * len(found.regions) > marks.voters
        else:
            tie = tie or choices[found.index].level
            parts.append(part_of(found, value_of(drawings.shapes[region], tag), None))
    return outcome.consensus(parts, tie=tie, doubted=doubted)


class _Choice:
    """The spans that can stand for one object."""

    __slots__ = ("level", "regions", "stands")

    def __init__(self, found: Found, outcome: Outcome, drawings: Drawings[Span], places: Sequence[Place]) -> None:
        marks = drawings.marks
        # Only costs can give an object a label that none of its spans has.
        self.regions = [r for r in found.regions if marks.labels[r] == found.labels] or found.regions
        """Those with the object's label, the best first."""
        self.level = False
        """The best has no more weight behind it than another."""
        copies: dict[Place, list[int]] = defaultdict(list)
        for region in self.regions:
            copies[places[region]].append(region)
        commonest = max(copies.values(), key=len)
        self.stands = 2 * len(commonest) > marks.voters
        """Most voters gave this very span, so it is the only choice."""
        if self.stands or len(copies) == 1:
            self.regions = commonest[:1]
            return
        starts: dict[float, float] = defaultdict(float)
        ends: dict[float, float] = defaultdict(float)
        for region, weight in zip(found.regions, outcome.weights_of(found), strict=True):
            starts[places[region][1]] += weight
            ends[places[region][2]] += weight
        # The last resort is the longer span, which loses nothing that was marked.
        merits = {
            first: (round(starts[start] + ends[end], _DIGITS), round(float(marks.overlap[first]), _DIGITS), end - start)
            for (_, start, end), (first, *_) in copies.items()
        }
        self.regions = sorted(merits, key=merits.__getitem__, reverse=True)
        self.level = merits[self.regions[0]][0] == merits[self.regions[1]][0]


def _marked_twice(places: Sequence[Place], voter: Sequence[int]) -> dict[str, list[tuple[float, float]]]:
    """For each lane, the stretches that lie in two spans of one voter."""
    reached: dict[tuple[int, str], float] = {}
    doubled: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for (lane, start, end), who in sorted(zip(places, voter, strict=True)):
        before = reached.get((who, lane), start)
        if start < before:
            doubled[lane].append((start, min(before, end)))
        reached[who, lane] = max(before, end)
    return doubled
