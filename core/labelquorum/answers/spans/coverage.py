"""Which labels the consensus gives to each moment of one lane of time."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from labelquorum.answers.objects.reading import Labels

SLIVER = 0.25
"""A stretch under this share of the ranges that it comes from is left over from their ends, and no range of its own."""


class Range(NamedTuple):
    """A stretch of time that has a length."""

    start: float
    end: float
    labels: Labels
    voter: int = -1
    region: int = -1
    """The position in the marks, if a voter gave it."""
    object: int = -1

    @property
    def length(self) -> float:
        return self.end - self.start


class _Slice(NamedTuple):
    """The time between two ends, in which no vote changes."""

    votes: dict[Labels, int]
    everyone: bool
    """Every voter marked it with some label."""
    depth: int
    """How many labels it has room for: as many as half of the voters gave it, and at least one."""


def cover(given: Sequence[Range], proposed: Sequence[Range], voters: int) -> list[Range]:
    """The longest stretches over which the consensus has each label.

    A moment has the labels that most voters gave it. Then each `proposed` range, in order, adds its label wherever
    somebody gave it that, and the moment has room. What everyone marked and is still bare
    goes to a neighbour.
    """
    times = sorted({time for one in (*given, *proposed) for time in one[:2]})
    position = {time: at for at, time in enumerate(times)}
    slices = _slices(given, position, voters)
    painted = [[labels for labels, count in one.votes.items() if 2 * count > voters] for one in slices]
    for start, end, labels, *_ in proposed:

        def is_free(at: int, labels: Labels = labels) -> bool:
            return labels in painted[at] or (labels in slices[at].votes and len(painted[at]) < slices[at].depth)

        free = [list(stretch) for is_so, stretch in groupby(range(position[start], position[end]), is_free) if is_so]
        lengths = [times[stretch[-1] + 1] - times[stretch[0]] for stretch in free]
        # If most of its time went to another label, it adds none.
        for stretch, length in zip(free, lengths, strict=True) if 2 * sum(lengths) >= end - start else ():
            if length >= SLIVER * (end - start) or any(labels in painted[at] for at in stretch):
                for at in stretch:
                    painted[at] += [] if labels in painted[at] else [labels]
    _fill_gaps(slices, painted)

    runs: list[Range] = []
    since: dict[Labels, float] = {}
    for time, present in zip(times, [*painted, []], strict=True):
        runs += [Range(since.pop(labels), time, labels) for labels in list(since) if labels not in present]
        for labels in present:
            since.setdefault(labels, time)
    return sorted(runs)


def _slices(given: Sequence[Range], position: dict[float, int], voters: int) -> list[_Slice]:
    changes: list[list[tuple[int, Labels, int]]] = [[] for _ in position]
    for one in given:
        changes[position[one.start]].append((one.voter, one.labels, 1))
        changes[position[one.end]].append((one.voter, one.labels, -1))
    # A voter's ranges with one label may overlap, and count once.
    open_ranges: dict[tuple[int, Labels], int] = defaultdict(int)
    votes: dict[Labels, int] = {}
    depth, slices = [0] * voters, []
    for here in changes[:-1]:
        for voter, labels, step in here:
            was_open = open_ranges[voter, labels] > 0
            open_ranges[voter, labels] += step
            if was_open != (open_ranges[voter, labels] > 0):
                depth[voter] += step
                votes[labels] = votes.get(labels, 0) + step
                if not votes[labels]:
                    del votes[labels]
        slices.append(_Slice(votes.copy(), 0 not in depth, max(1, sorted(depth)[voters // 2])))
    return slices


def _fill_gaps(slices: Sequence[_Slice], painted: list[list[Labels]]) -> None:
    """A bare slice continues the label before or after it if a voter gave it that, or else takes its commonest."""
    bare = [at for at, one in enumerate(slices) if one.everyone and not painted[at]]

    def carry(at: int, neighbour: int) -> None:
        if not painted[at] and 0 <= neighbour < len(painted):
            painted[at] = sorted(labels for labels in painted[neighbour] if labels in slices[at].votes)[:1]

    for at in bare:
        carry(at, at - 1)
    for at in reversed(bare):
        carry(at, at + 1)
    for at in bare:
        carry(at, at - 1)
        votes = slices[at].votes
        painted[at] = painted[at] or [max(sorted(votes), key=votes.__getitem__)]
