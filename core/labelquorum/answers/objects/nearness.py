"""Small regions that mark one thing though they barely overlap, since a hand is less exact than they are wide."""

import numpy as np

from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.crowding import box_iou
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.rows import numbered
from labelquorum.stats.arrays import Floats, Ints

# Widened regions with this IoU lie close together, and with the lower one they are in each other's surroundings.
_CLOSE, _AROUND = 0.3, 0.1
# No more pairs than this are tried, which takes a fraction of a second. So many small regions lie too densely anyway.
_MOST_TRIED = 50_000_000


def join_near(
    bounds: Floats, sides: tuple[float, float], voters: int, voter: Ints, objects: Ints, labels: tuple[Labels, ...]
) -> tuple[Ints, tuple[int, ...]]:
    """Each region's object, and the objects that were joined from several.

    A small region without a majority is widened to `sides`. It joins the close regions with its labels, unless
    somebody has two regions in its surroundings.
    """
    pairs = _close_pairs(bounds, sides[0], sides[1], voters, voter, objects)
    if not len(pairs):
        return objects, ()
    owner, joined = objects.copy(), []
    for one, other in pairs.tolist():
        ours, theirs = owner == owner[one], owner == owner[other]
        if labels[one] == labels[other] and set(voter[ours].tolist()).isdisjoint(voter[theirs].tolist()):
            owner[theirs] = owner[one]
            joined.append(one)
    owner = numbered(owner.tolist())[1]
    return owner, tuple(sorted(set(owner[joined].tolist())))


@kernel
def _close_pairs(bounds: Floats, width: float, height: float, voters: int, voter: Ints, objects: Ints) -> Ints:
    """(pairs, 2), of regions in different objects."""
    count = len(voter)
    support, loose, found = np.zeros(count), np.empty(count, np.int64), 0
    for region in range(count):
        support[objects[region]] += 1
    for region in range(count):
        small = bounds[region, 2] - bounds[region, 0] < width or bounds[region, 3] - bounds[region, 1] < height
        if small and 2 * support[objects[region]] <= voters:
            loose[found], found = region, found + 1
    if not found or found * count > _MOST_TRIED:
        return np.empty((0, 2), np.int64)
    wide = np.empty((count, 4))
    for region in range(count):
        for axis, side in enumerate((width, height)):
            margin = max(0.0, side - (bounds[region, axis + 2] - bounds[region, axis])) / 2
            wide[region, axis], wide[region, axis + 2] = (
                bounds[region, axis] - margin,
                bounds[region, axis + 2] + margin,
            )
    pairs, seen_from, size = np.empty((found * voters, 2), np.int64), np.full(voters, -1), 0
    for one in loose[:found]:
        before = size
        for other in range(count):
            if wide[other, 0] >= wide[one, 2] or wide[other, 2] <= wide[one, 0]:
                continue
            iou = box_iou(wide[one], wide[other])
            if iou < _AROUND:
                continue
            if seen_from[voter[other]] == one:
                size = before
                break
            seen_from[voter[other]] = one
            if iou >= _CLOSE and objects[other] != objects[one]:
                pairs[size, 0], pairs[size, 1], size = one, other, size + 1
    return pairs[:size]
