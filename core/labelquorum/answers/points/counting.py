"""Points that count things: many with one label, which can lie closer together than people click."""

import math
from collections import defaultdict

import numpy as np

from labelquorum.answers.objects.match import Links
from labelquorum.answers.points.distance import close_pairs
from labelquorum.answers.protocol import Scene
from labelquorum.answers.rows import numbered
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import median

# Nearly all clicks on one object lie within this many times the median distance between two of them.
_UNSTEADY = 4.0
# In spreads. The median of a few clicks is uncertain, so those within 0.5% of the diagonal are always on one object.
_SURELY_ONE = 0.25
# In spreads. A point between clicks that lie within 1% of the diagonal is as good as either.
_ONE_DOT = 0.5
# Two objects can lie this share of the distance apart at which the closest two of one vote do.
_TIGHTER = 0.75
# A point moves to another object only if it is this close to one of that object's.
_LEAST_TO_MOVE = 0.5


def within_spacing(at: Floats, voters: int, voter: Ints, close: Links) -> tuple[Links, Links]:
    """The links that can join one object, and those among them that are longer than a slip of the hand.

    Points are two objects if they lie more than a slip apart, and as far as two objects of one vote do.
    """
    apart, least = np.hypot(*(at[close.first] - at[close.second]).T), np.full(len(at), np.inf)
    np.minimum.at(least, close.first, apart)
    np.minimum.at(least, close.second, apart)
    # The nearest of several clicks is closer than any one of them, by the root of their number.
    far = apart > max(_SURELY_ONE, _UNSTEADY * median(least) * math.sqrt(max(1, voters - 1)))
    if not far.any():
        return close, close.only(far)
    every = close_pairs(at, np.arange(len(at)), Scene())
    own = every.only(voter[every.first] == voter[every.second])
    spaced = apart > _TIGHTER * np.hypot(*(at[own.first] - at[own.second]).T).min(initial=np.inf)
    return close.only(~(far & spaced)), close.only(far & ~spaced & (apart > _ONE_DOT))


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
