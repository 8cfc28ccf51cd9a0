"""Places that voters cover alike and divide differently, such as a line of words or the cells of a table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.crowding import COUNTERPART, ONE_PLACE, Layout, Pairs
from labelquorum.stats.arrays import Bools, Floats, Ints

Graph = dict[int, dict[int, float]]
"""For each region, the area that it has in common with each region that shares a piece with it."""

LEAST_PIECE = 0.05
"""An overlap under this share of the smaller region is a slip of the hand, however steady the voters are."""

# A slip is at most this many times the distance within which a third of the matched edges lie: five standard
# deviations. The median would not do, since half of those edges can belong to different words.
_SLIPS = 12.0
# Two voters cover a place alike if the boxes around their regions have this IoU on each axis, and this share of each
# one's area is the other's too. That leaves room for the spaces between words.
_SAME_HULL, _SAME_AREA = 0.7, 0.6
# A place is divided if this share of its tangles is covered alike. With fewer, people differ on what is there at all.
_MOSTLY = 0.75


class Divisions(Struct, frozen=True, gc=False):
    places: list[list[int]]
    """The regions of each."""
    graph: Graph
    unlike: Bools
    """(links,): one of its two regions holds a piece that the other's voter gave to another region."""
    slip: float
    """As in `Tiling`."""


def find_divisions(
    layout: Layout, voter: Ints, objects: Ints, neighbours: Pairs, divisible: Callable[[list[int]], bool]
) -> Divisions | None:
    """None if there are none. `objects` is a first matching, and `divisible` can rule out two voters' regions."""
    if not neighbours:
        return None
    first, second, iou = layout.links.first, layout.links.second, layout.links.similarity
    common = iou * (layout.area[first] + layout.area[second]) / (1 + iou)
    one, other = objects[first], objects[second]
    pair = np.minimum(one, other) * len(voter) + np.maximum(one, other)
    suspects = {min(both) * len(voter) + max(both) for both in neighbours}
    slips = _slips(layout, one == other)
    shared = (one == other) | _are_pieces(layout, common, slips)
    if suspects.isdisjoint(pair[shared & (one != other)].tolist()):
        return None
    # Objects that overlap within one vote are meant to, like a table and its cells.
    shared &= ~np.isin(pair, pair[shared & (voter[first] == voter[second])])
    graph: Graph = defaultdict(dict)
    for a, b, area in zip(first[shared].tolist(), second[shared].tolist(), common[shared].tolist(), strict=True):
        graph[a][b] = graph[b][a] = area

    who, places, unlike = voter.tolist(), [], set[tuple[int, int]]()
    for place in components(first[shared & (one != other)].tolist(), graph):
        tangles = list(_tangles(place, graph, who))
        alike = sum(_cover_alike(tangle, graph, who, layout) and divisible(tangle) for tangle in tangles)
        if alike and alike >= _MOSTLY * len(tangles):
            places.append(place)
            unlike.update((a, b) for tangle in tangles for a in tangle for b in graph[a] if b in tangle)
    if not places:
        return None
    links = zip(first.tolist(), second.tolist(), strict=True)
    return Divisions(places, graph, np.array([link in unlike for link in links]), float(slips[0]))


def components(starts: Iterable[int], near: Mapping[int, Iterable[int]]) -> Iterator[list[int]]:
    """The connected components that hold the `starts`, each sorted."""
    seen: set[int] = set()
    for start in starts:
        if start not in seen:
            seen.add(start)
            reached = [start]
            for node in reached:
                new = [other for other in near[node] if other not in seen]
                seen.update(new)
                reached += new
            yield sorted(reached)


def _slips(layout: Layout, matched: Bools) -> Floats:
    """(2,): the most by which a hand misses an edge in this item, across and down."""
    links = layout.links.only(matched & (layout.links.similarity >= COUNTERPART))
    offsets = np.abs(layout.bounds[links.first] - layout.bounds[links.second]).reshape(-1, 2)
    third = (len(offsets) - 1) // 3
    return _SLIPS * np.partition(offsets, third, axis=0)[third] if len(offsets) else np.zeros(2)


def _are_pieces(layout: Layout, common: Floats, slips: Floats) -> Bools:
    """(links,): whether the area in `common` is more than a slip."""
    first, second = layout.links.first, layout.links.second
    share = common / np.minimum(layout.area[first], layout.area[second])
    one, other = layout.bounds[first], layout.bounds[second]
    width, height = (np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])).T
    deep = (common > slips[0] * height) & (common > slips[1] * width)
    pieces: Bools = (share >= ONE_PLACE) | (deep & (share >= LEAST_PIECE))
    return pieces


def _tangles(place: list[int], graph: Graph, who: list[int]) -> Iterator[list[int]]:
    """Each group of two voters' regions that share pieces, and not one with one."""
    by_voters: dict[tuple[int, int], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for a in place:
        for b in graph[a]:
            by_voters[min(who[a], who[b]), max(who[a], who[b])][a].append(b)
    for near in by_voters.values():
        yield from components([region for region, others in near.items() if len(others) > 1], near)


def _cover_alike(tangle: list[int], graph: Graph, who: list[int], layout: Layout) -> bool:
    ours = [region for region in tangle if who[region] == who[tangle[0]]]
    theirs = [region for region in tangle if who[region] != who[tangle[0]]]
    common = sum(graph[a].get(b, 0.0) for a in ours for b in theirs)
    if common < _SAME_AREA * max(layout.area[ours].sum(), layout.area[theirs].sum()):
        return False
    low = np.array([layout.bounds[side, :2].min(axis=0) for side in (ours, theirs)])
    high = np.array([layout.bounds[side, 2:].max(axis=0) for side in (ours, theirs)])
    return bool((high.min(axis=0) - low.max(axis=0) >= _SAME_HULL * (high.max(axis=0) - low.min(axis=0))).all())
