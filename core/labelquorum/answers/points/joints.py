"""Which key points of different annotators are the same point.

A name that nobody uses twice in an image, or twice under one parent region, is a joint: its points match at any
distance. Other points match by their places.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.crowding import Pairs
from labelquorum.answers.objects.drawings import Drawings, Regions
from labelquorum.answers.objects.match import Links, match
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.points.counting import within_spacing, without_surplus
from labelquorum.answers.points.distance import LEAST_CLOSENESS, Point, close_pairs, positions
from labelquorum.answers.protocol import Scene
from labelquorum.answers.rows import numbered
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.grouping import cross, sums

# Among several people who are not grouped, a joint that is left over matches its like up to this many spreads away,
# which is 15% of the image's diagonal.
_LIMB = 7.5
# In an image of poses, the mean joint is placed on at least this share of the people.
_EVEN_USE = 0.7
# Two joints are swapped if two voters' points lie this many times closer crosswise than by name.
_SWAPPED = 3.0
# In spreads. Joints that lie closer together are told apart by nobody's hand.
_DISTINCT = 0.25
# Points that are more similar than this were meant for one spot.
_ON_THE_SPOT = 0.5
# A voter's region with no parent.
_NOBODY = -1


def match_points(regions: Regions[Point], scene: Scene) -> Drawings[Point]:
    """The `neighbours` of the result are the pairs of joints that somebody swapped."""
    at, voter = positions(regions.shapes, regions.size), regions.voter
    close = close_pairs(at, voter, scene)
    person = _people(regions, close)
    names = list(zip(person, regions.labels, strict=True))
    uses = Counter(zip(names, voter.tolist(), strict=True))
    repeated = {name for (name, _), count in uses.items() if count > 1}
    joints: dict[tuple[int, Labels], list[int]] = defaultdict(list)
    for region, name in enumerate(names):
        if name not in repeated:
            joints[name].append(region)

    for region in _misnamed(joints.values(), regions.voters, voter, close):
        joints[names[region]].remove(region)

    links, long = within_spacing(at, regions.voters, voter, close) if repeated else (close, None)
    preference = regions.preference(links)
    if joints:
        code = _joint_of(joints.values(), len(names))
        # Links go in this order: close points, then a joint's far points, then close points of two joints.
        # So two joints with different names become one point only if nobody has both.
        first, second = code[links.first], code[links.second]
        preference = preference - 3.0 * ((first != second) & (first >= 0) & (second >= 0))
        chain = np.array([pair for own in joints.values() for pair in pairwise(own)], np.int64).reshape(-1, 2)
        links, preference = _with_certain(links, preference, chain[:, 0], chain[:, 1], np.full(len(chain), -1.0))
    if (repeated or _NOBODY in person) and _are_poses(len(set(regions.labels)), uses.values()):
        long = None  # some joints are harder to place than others
        far, code = close_pairs(at, voter, scene, _LIMB), numbered(regions.labels)[1]
        same = code[far.first] == code[far.second]
        rank = far.similarity[same] - 1
        links, preference = _with_certain(links, preference, far.first[same], far.second[same], rank)
    if any(person):
        one, other = np.array(person)[links.first], np.array(person)[links.second]
        allowed = (one == other) | (one == _NOBODY) | (other == _NOBODY)
        links, preference = links.only(allowed), preference[allowed]
    objects = match(voter, links, LEAST_CLOSENESS, preference)
    if repeated:
        code = numbered(names)[1]
        alike = code[links.first] == code[links.second]
        objects = without_surplus(regions.voters, voter, objects, links.only(alike & np.isfinite(links.similarity)))
    swapped = _swapped(at, voter, objects, close) if len(joints) > 1 else ()
    joined = [] if long is None else objects[long.first][objects[long.first] == objects[long.second]].tolist()
    return Drawings(regions.marks(objects, close), regions.shapes, regions.size, swapped, tuple(sorted(set(joined))))


def used_once(labels: Sequence[Labels], voter: Ints) -> dict[str, int]:
    """A limit of one for each label that nobody gave to two points."""
    uses = Counter((label, who) for names, who in zip(labels, voter.tolist(), strict=True) for label in names)
    repeated = {label for (label, _), count in uses.items() if count > 1}
    return {label: 1 for label, _ in uses if label not in repeated}


def _joint_of(joints: Collection[Sequence[int]], points: int) -> Ints:
    """The number of each point's joint, or -1 for a point that is no joint."""
    joint = np.full(points, -1)
    for number, own in enumerate(joints):
        joint[own] = number
    return joint


def _misnamed(joints: Collection[Sequence[int]], voters: int, voter: Ints, close: Links) -> list[int]:
    """Points far from where most voters put their joint, and on a joint that their own voter did not place."""
    joint = _joint_of(joints, len(voter))
    one, other = np.r_[close.first, close.second], np.r_[close.second, close.first]
    same = joint[one] == joint[other]
    if same.all():
        return []
    seconded = np.bincount(one[same], minlength=len(voter)) > 0
    named = joint >= 0
    settled = 2 * sums(joint[named], seconded[named], len(joints)) > voters
    placed = set(zip(joint.tolist(), voter.tolist(), strict=True))
    astray = ~seconded[one] & named[one] & named[other] & (np.tile(close.similarity, 2) > _ON_THE_SPOT)
    pairs = zip(one[astray].tolist(), other[astray].tolist(), strict=True)
    return sorted({a for a, b in pairs if settled[joint[a]] and (joint[b], voter[a]) not in placed})


def _are_poses(names: int, uses: Collection[int]) -> bool:
    """Poses have more names than people, each used about as often. Counted things come in a few uneven classes."""
    return names > max(uses) and sum(uses) >= _EVEN_USE * max(uses) * len(uses)


def _with_certain(links: Links, preference: Floats, first: Ints, second: Ints, rank: Floats) -> tuple[Links, Floats]:
    """Adds links that join two groups however far apart their points are, with `rank` for their preference."""
    similarity = np.concatenate([links.similarity, np.full(len(first), np.inf)])
    joined = Links(np.concatenate([links.first, first]), np.concatenate([links.second, second]), similarity)
    return joined, np.concatenate([preference, rank])


def _people(regions: Regions[Point], close: Links) -> list[int]:
    """Whose joint each point is. Parents are matched by their points, and only if somebody has more than one."""
    parents = [parent for *_, parent in regions.shapes]
    if not any(parents):
        return [0] * len(parents)
    owners = list(zip(regions.voter.tolist(), parents, strict=True))
    if max(Counter(voter for voter, parent in set(owners) if parent).values()) == 1:
        return [0] * len(parents)
    group, grouped, name = numbered(owners)[1], np.array(list(map(bool, parents))), numbered(regions.labels)[1]
    voter = np.zeros(group.max() + 1, np.int64)
    voter[group] = regions.voter
    usable = grouped[close.first] & grouped[close.second] & (name[close.first] == name[close.second])
    one, other = group[close.first[usable]], group[close.second[usable]]
    first, second, pair = cross(np.minimum(one, other), np.maximum(one, other))
    size = np.bincount(group)
    likeness = sums(pair, close.similarity[usable], len(first)) / np.minimum(size[first], size[second])
    person: list[int] = np.where(grouped, match(voter, Links(first, second, likeness))[group], _NOBODY).tolist()
    return person


def _swapped(at: Floats, voter: Ints, objects: Ints, close: Links) -> Pairs:
    crossed = _crossed(at, voter, objects, close.first, close.second)
    if not crossed.any():
        return ()
    one, other = objects[close.first[crossed]].tolist(), objects[close.second[crossed]].tolist()
    return tuple(sorted({(min(pair), max(pair)) for pair in zip(one, other, strict=True)}))


@kernel
def _crossed(at: Floats, voter: Ints, objects: Ints, first: Ints, second: Ints) -> Bools:
    """For each link between two objects: whether each of its two voters put the one where the other put the other."""
    head, following = np.full(len(voter), -1), np.full(len(voter), -1)
    for region in range(len(voter)):
        following[region], head[objects[region]] = head[objects[region]], region
    crossed = np.zeros(len(first), np.bool_)
    for link in range(len(first)):
        a, b = first[link], second[link]
        if objects[a] == objects[b]:
            continue
        like_a, like_b = head[objects[a]], head[objects[b]]
        while like_a >= 0 and voter[like_a] != voter[b]:
            like_a = following[like_a]
        while like_b >= 0 and voter[like_b] != voter[a]:
            like_b = following[like_b]
        if like_a >= 0 and like_b >= 0:
            by_name = min(_distance(at, a, like_a), _distance(at, b, like_b))
            crosswise = max(_distance(at, a, b), _distance(at, like_a, like_b))
            crossed[link] = by_name > max(_SWAPPED * crosswise, _DISTINCT)
    return crossed


@kernel
def _distance(at: Floats, one: int, other: int) -> float:
    return float(np.hypot(at[one, 0] - at[other, 0], at[one, 1] - at[other, 1]))
