"""Where two upright boxes of a consensus meet.

Edges are merged for each object alone. Where people divide one area at different lines, that can leave a gap or an
overlap between two boxes that no vote has.
"""

from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

import numpy as np

from labelquorum.answers.objects.crowding import ONE_PLACE, Pairs
from labelquorum.answers.objects.marks import Marks
from labelquorum.stats.arrays import Bools, Floats

Edges = list[float]
"""Left, top, right and bottom."""

# The votes are looked up at these shares of the way across a seam.
_PROBES = np.array([[0.1], [0.5], [0.9]])
# A region that touches more kept boxes than this lies around a crowd, and not over a seam.
_MOST_AT_A_SEAM = 8


def close_seams(merged: dict[int, Edges], votes: Floats, marks: Marks, neighbours: Pairs) -> set[int]:
    """Moves the facing edges of boxes that lie side by side to the line between them, and gives the objects that moved.

    That happens over a bare gap that all who marked either box covered, and over an overlap where no voter has two
    boxes. `merged` holds the consensus by object, and `votes` each region's edges.
    """
    moved: set[int] = set()
    for pair in _side_by_side(merged, neighbours):
        one, other = merged[pair[0]], merged[pair[1]]
        across = _axis_across(one, other)
        if across is None:
            continue
        (low, high), along = _shared(one, other, across), sum(_shared(one, other, 1 - across)) / 2
        probes = low + _PROBES * (high - low)
        depth = np.array([np.bincount(marks.voter, row) for row in _hits(votes, across, probes, along)])
        if low < high:
            unlike_the_votes = depth.max() <= 1
        else:
            supporters = marks.voter[(marks.object == pair[0]) | (marks.object == pair[1])]
            unlike_the_votes = depth[:, supporters].all()
            unlike_the_votes = unlike_the_votes and not _hits(np.array([*merged.values()]), across, probes, along).any()
        if unlike_the_votes:
            first, second = (one, other) if one[across] < other[across] else (other, one)
            first[across + 2] = second[across] = (low + high) / 2
            moved.update(pair)
    return moved


def _side_by_side(kept: Collection[int], neighbours: Pairs) -> list[tuple[int, int]]:
    """The pairs of kept objects that are neighbours, or have one in common."""
    around: dict[int, set[int]] = defaultdict(set)
    pairs = set()
    for one, other in neighbours:
        if one in kept and other in kept:
            pairs.add((min(one, other), max(one, other)))
        elif one in kept or other in kept:
            around[other if one in kept else one].add(one if one in kept else other)
    for near in around.values():
        pairs.update(combinations(sorted(near), 2) if len(near) <= _MOST_AT_A_SEAM else ())
    return sorted(pairs)


def _shared(one: Edges, other: Edges, axis: int) -> tuple[float, float]:
    """What two boxes have in common on an axis. Across a gap, the first is the greater."""
    return max(one[axis], other[axis]), min(one[axis + 2], other[axis + 2])


def _axis_across(one: Edges, other: Edges) -> int | None:
    """The axis on which one box follows the other, or None if they do not face each other or already meet."""
    shares = []
    for axis in (0, 1):
        (low, high), shorter = _shared(one, other, axis), min(box[axis + 2] - box[axis] for box in (one, other))
        shares.append((high - low) / shorter if shorter else 1.0)
    across = shares.index(min(shares))
    return across if shares[1 - across] > ONE_PLACE and shares[across] not in (0, 1) else None


def _hits(boxes: Floats, across: int, probes: Floats, along: float) -> Bools:
    """(probes, boxes): whether the box holds the point."""
    on_line = (boxes[:, 1 - across] <= along) & (along < boxes[:, 3 - across])
    inside: Bools = on_line & (boxes[:, across] <= probes) & (probes < boxes[:, across + 2])
    return inside
