"""Where annotators divide one place into objects in different ways."""

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.match import Links
from labelquorum.answers.objects.overlaps import overlaps
from labelquorum.answers.protocol import Scene
from labelquorum.stats.arrays import Bools, Floats, Ints

Pairs = tuple[tuple[int, int], ...]
"""Of objects."""

ONE_PLACE = 0.5
"""Two regions are on one place if this share of the smaller lies in the larger."""
COUNTERPART = 0.5
"""A region with this IoU to another is that one's counterpart, and not a part of something else."""

# A region is a part of another if this share of it lies inside.
_INSIDE = 0.7
# Parts make up a whole if the box around them has this IoU with it, and that is this much more than any one part's.
_MAKES_UP, _GAIN = 0.6, 0.15


class Layout(Struct, frozen=True, gc=False):
    """Where the regions of one item lie."""

    links: Links
    """With IoU for similarity. Pairs of one voter's regions are listed too."""
    bounds: Floats
    """(regions, 4): left, top, right and bottom."""
    area: Floats


def upright_layout(bounds: Floats, scene: Scene) -> Layout:
    """Of upright rectangles, each with an area."""
    return Layout(overlaps(bounds, np.arange(len(bounds)), scene), bounds, _areas(bounds))


def lie_apart(layout: Layout, objects: Ints) -> bool:
    """Whether no region overlaps one of another object."""
    return _apart(objects, layout.links.first, layout.links.second)


def split_links(layout: Layout, voters: int, voter: Ints) -> Bools:
    """(links,): whether it joins a region to one of several parts that another voter drew in its place."""
    links = layout.links
    return _splits(voters, voter, links.first, links.second, links.similarity, layout.bounds, layout.area)


def crowded(layout: Layout, voter: Ints, objects: Ints, overlap: float, excused: float) -> tuple[Pairs, Pairs]:
    """The rivals and the neighbours among the objects, each pair with the larger object first.

    Rivals are on one place, and nobody marked both: they are two readings of it. Neighbours are objects whose shapes
    may collide: two of their regions overlap, as a share of the smaller, by more than `overlap` plus `excused` times
    the most that one voter's own two do.
    """
    links = layout.links
    found = _crowded(voter, objects, links.first, links.second, links.similarity, layout.area, overlap, excused)
    if not len(found):
        return (), ()
    rows = found.tolist()
    return tuple([(a, b) for a, b, rivals in rows if rivals]), tuple([(a, b) for a, b, _ in rows])


@kernel
def _apart(objects: Ints, first: Ints, second: Ints) -> bool:
    crossing = 0
    for link in range(len(first)):
        crossing += objects[first[link]] != objects[second[link]]
    return crossing == 0


@kernel
def _areas(bounds: Floats) -> Floats:
    area = np.zeros(len(bounds))
    for region in range(len(bounds)):
        area[region] = (bounds[region, 2] - bounds[region, 0]) * (bounds[region, 3] - bounds[region, 1])
    return area


@kernel
def _link_ends(first: Ints, second: Ints, count: int) -> tuple[Ints, Ints]:
    """Linked lists of each node's ends of links: its last, and the one before each. Link k has ends 2k and 2k + 1."""
    last, earlier = np.full(count, -1), np.full(2 * len(first), -1)
    for link in range(len(first)):
        if first[link] != second[link]:
            earlier[2 * link], earlier[2 * link + 1] = last[first[link]], last[second[link]]
            last[first[link]], last[second[link]] = 2 * link, 2 * link + 1
    return last, earlier


@kernel
def _common(iou: float, one: float, other: float) -> float:
    """The area that two regions share, from their IoU and their areas."""
    return iou * (one + other) / (1 + iou)


@kernel
def _parts(voters: int, voter: Ints, first: Ints, second: Ints, iou: Floats, area: Floats) -> Bools:
    """For each end of a link: whether the region there could be a part of the region at the other end."""
    last, earlier = _link_ends(first, second, len(voter))
    is_part, best = np.zeros(len(earlier), np.bool_), np.zeros(voters)
    for region in range(len(voter)):
        for step in range(3):  # find its best link to each voter; use that; clear it
            end = last[region]
            while end >= 0:
                link = end // 2
                other = first[link] + second[link] - region
                who = voter[other]
                if step == 0:
                    best[who] = max(best[who], iou[link])
                elif step == 2:
                    best[who] = 0
                elif who != voter[region] and (best[who] < COUNTERPART or best[who] == iou[link]):
                    is_part[end] = _common(iou[link], area[region], area[other]) >= _INSIDE * area[region]
                end = earlier[end]
    return is_part


@kernel
def _splits(voters: int, voter: Ints, first: Ints, second: Ints, iou: Floats, bounds: Floats, area: Floats) -> Bools:
    last, earlier = _link_ends(first, second, len(voter))
    is_part, best = _parts(voters, voter, first, second, iou, area), np.zeros(voters)
    split, hull, parts = np.zeros(len(first), np.bool_), np.zeros((voters, 4)), np.zeros(voters)
    for whole in range(len(voter)):
        for step in range(3):  # find the box around each voter's parts; judge it; clear
            end = last[whole]
            while end >= 0:
                link = end // 2
                part = first[link] + second[link] - whole
                who = voter[part]
                if step == 0:
                    best[who] = max(best[who], iou[link])
                    if is_part[end ^ 1]:
                        for edge in range(4):
                            so_far = hull[who, edge] if parts[who] else bounds[part, edge]
                            given = bounds[part, edge]
                            hull[who, edge] = min(so_far, given) if edge < 2 else max(so_far, given)
                        parts[who] += 1
                elif step == 2:
                    best[who] = parts[who] = 0
                elif is_part[end ^ 1] and parts[who] > 1:
                    split[link] |= box_iou(hull[who], bounds[whole]) >= max(_MAKES_UP, best[who] + _GAIN)
                end = earlier[end]
    return split


@kernel
def box_iou(one: Floats, other: Floats) -> float:
    """Of two upright rectangles, each as left, top, right and bottom."""
    width, height = min(one[2], other[2]) - max(one[0], other[0]), min(one[3], other[3]) - max(one[1], other[1])
    common = max(width, 0.0) * max(height, 0.0)
    both = (one[2] - one[0]) * (one[3] - one[1]) + (other[2] - other[0]) * (other[3] - other[1])
    return float(common / (both - common))


@kernel
def _crowded(
    voter: Ints, objects: Ints, first: Ints, second: Ints, iou: Floats, area: Floats, overlap: float, excused: float
) -> Ints:
    """(pairs, 3): the larger object, the smaller, and 1 if they are rivals."""
    count = len(voter)
    one, other = np.full(len(first), 0), np.full(len(first), 0)
    for link in range(len(first)):
        one[link], other[link] = objects[first[link]], objects[second[link]]
    last, earlier = _link_ends(one, other, count)
    support, size, head, following = np.zeros(count), np.zeros(count), np.full(count, -1), np.full(count, -1)
    for region in range(count):
        index = objects[region]
        support[index] += 1
        size[index] += area[region]
        following[region], head[index] = head[index], region

    found, pairs = np.empty((len(first), 3), np.int64), 0
    total, most, own = np.zeros(count), np.zeros(count), np.zeros(count)
    for index in range(count):
        for step in range(2):  # add up its links to each later object; judge that object and clear
            end = last[index]
            while end >= 0:
                link, end = end // 2, earlier[end]
                near, a, b = one[link] + other[link] - index, first[link], second[link]
                if near < index:
                    continue
                if step == 0:
                    share = _common(iou[link], area[a], area[b]) / min(area[a], area[b])
                    total[near], most[near] = total[near] + share, max(most[near], share)
                    own[near] = max(own[near], share if voter[a] == voter[b] else 0.0)
                    continue
                if most[near] > overlap + excused * own[near]:
                    rivals = total[near] >= ONE_PLACE * support[index] * support[near]
                    rivals = rivals and not _share_a_voter(voter, head[index], head[near], following)
                    larger = index if size[index] * support[near] >= size[near] * support[index] else near
                    found[pairs, 0], found[pairs, 1], found[pairs, 2] = larger, index + near - larger, rivals
                    pairs += 1
                total[near] = most[near] = own[near] = 0
    return found[:pairs]


@kernel
def _share_a_voter(voter: Ints, one: int, other: int, following: Ints) -> bool:
    """`one` and `other` are the heads of two lists of regions."""
    while one >= 0:
        region = other
        while region >= 0:
            if voter[region] == voter[one]:
                return True
            region = following[region]
        one = following[one]
    return False
