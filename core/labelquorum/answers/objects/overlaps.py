"""The pairs of upright rectangles that overlap, without trying every pair."""

import numpy as np

from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.match import Links
from labelquorum.answers.protocol import Scene
from labelquorum.limits import MAX_OVERLAPS
from labelquorum.stats.arrays import Floats, Ints

TOO_CROWDED = f"Over {MAX_OVERLAPS:,} pairs of regions overlap in one task; only neighbours in position are matched"

# Room for this many pairs is made at first. Most tasks need no more, and others are swept twice.
_USUAL_PAIRS = 2048


def overlaps(bounds: Floats, voter: Ints, scene: Scene) -> Links:
    """`bounds` holds left, top, right and bottom. Pairs are of different voters, and their similarity is the IoU."""
    order, each = bounds[:, 0].argsort(kind="stable"), len(voter)
    count, first, second, iou = _sweep(bounds, voter, order, _USUAL_PAIRS, each)
    if count > MAX_OVERLAPS:
        scene.note(TOO_CROWDED, f"{len(voter):,} regions")
        count, each = MAX_OVERLAPS, MAX_OVERLAPS // len(voter)
    if count > _USUAL_PAIRS:
        count, first, second, iou = _sweep(bounds, voter, order, count, each)
    return Links(first[:count], second[:count], iou[:count])


@kernel
def _sweep(bounds: Floats, voter: Ints, order: Ints, room: int, each: int) -> tuple[int, Ints, Ints, Floats]:
    first, second, iou = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    count = 0
    for place in range(len(order)):
        a, before = order[place], count
        area = (bounds[a, 2] - bounds[a, 0]) * (bounds[a, 3] - bounds[a, 1])
        for later in range(place + 1, len(order)):
            b = order[later]
            if bounds[b, 0] >= bounds[a, 2] or count - before >= each or count > MAX_OVERLAPS:
                break
            height = min(bounds[a, 3], bounds[b, 3]) - max(bounds[a, 1], bounds[b, 1])
            common = height * (min(bounds[a, 2], bounds[b, 2]) - bounds[b, 0])
            if common > 0 and voter[a] != voter[b]:
                if count < room:
                    union = area + (bounds[b, 2] - bounds[b, 0]) * (bounds[b, 3] - bounds[b, 1]) - common
                    first[count], second[count], iou[count] = min(a, b), max(a, b), common / union
                count += 1
    return count, first, second, iou
