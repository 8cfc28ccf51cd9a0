"""Points that count things: many with one label, which can lie closer together than people click."""

from collections import defaultdict

import numpy as np

from labelquorum.answers.objects.match import Links
from labelquorum.answers.points.distance import close_pairs
from labelquorum.answers.protocol import Scene
from labelquorum.answers.rows import numbered
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import median

# From this many points in a vote, their spacing says how close two objects can be.
_CROWD = 20
# Nearly all clicks on one object lie within this many times the median distance between them.
_UNSTEADY = 4.0
# A point moves to another object only if it is this close to one of that object's.
_LEAST_TO_MOVE = 0.5


def within_spacing(at: Floats, voters: int, voter: Ints, close: Links) -> Links:
    """In a dense image, points that lie as far apart as neighbouring objects usually do are two objects."""
    if len(voter) < _CROWD * voters:
        return close

    def nearest(first: Ints, second: Ints) -> tuple[Floats, float]:
        """The distance of each pair, and the median over the points of their least."""
        apart, least = np.hypot(*(at[first] - at[second]).T), np.full(len(at), np.inf)
        np.minimum.at(least, first, apart)
        np.minimum.at(least, second, apart)
        return apart, median(least)

    every = close_pairs(at, np.arange(len(at)), Scene())
    own = voter[every.first] == voter[every.second]
    (_, spacing), (apart, usual) = nearest(every.first[own], every.second[own]), nearest(close.first, close.second)
    return close.only(apart <= max(spacing, _UNSTEADY * usual))


def without_surplus(voters: int, voter: Ints, objects: Ints, links: Links) -> Ints:
    """Dissolves each object whose points all fit into neighbours that their voters have no point in.

    Matching the closest points first can make three objects where every voter marked two that lie close together.
    """
    open_ended = np.bincount(objects)[objects] < voters
    usable = open_ended[links.first] & open_ended[links.second] & (objects[links.first] != objects[links.second])
    usable = np.flatnonzero(usable & (links.similarity >= _LEAST_TO_MOVE))
    if not len(usable):
        return objects
    usable = usable[np.lexsort((links.second[usable], links.first[usable], -links.similarity[usable]))]
    near: dict[int, list[int]] = defaultdict(list)
    for one, other in zip(links.first[usable].tolist(), links.second[usable].tolist(), strict=True):
        near[one].append(other)
        near[other].append(one)
    owner, members = objects.tolist(), defaultdict[int, dict[int, int]](dict)
    for region, who in zip(np.flatnonzero(open_ended).tolist(), voter[open_ended].tolist(), strict=True):
        members[owner[region]][who] = region
    for index in sorted(members, key=lambda index: (len(members[index]), index)):
        homes = {
            who: next((owner[other] for other in near[region] if who not in members[owner[other]]), None)
            for who, region in members[index].items()
        }
        if None not in homes.values():
            for who, home in homes.items():
                assert home is not None
                region = members[home][who] = members[index].pop(who)
                owner[region] = home
    return numbered(owner)[1]
