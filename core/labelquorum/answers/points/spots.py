"""Where the consensus puts each key point: among votes that agree, and never between votes that lie far apart."""

import math
from collections.abc import Sequence

import numpy as np

from labelquorum.answers.objects.average import medians, quantiles_by_object
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.drawings import Drawings
from labelquorum.answers.points.distance import ONE_SPOT, Point, scale_of

Dot = list[float]
"""x, y and the width of the dot."""

# Sums in another order differ by far less than this many digits.
_DIGITS = 9
_MEDIANS = np.full(3, 0.5)


def choose_spots(drawings: Drawings[Point], outcome: Outcome) -> tuple[list[Dot], set[int]]:
    """A dot for each object that was found, and the positions of those whose voters have no majority for one spot."""
    across, down = scale_of(drawings.size)
    mixed = {index for pair in drawings.neighbours for index in pair}.union(drawings.joined)

    def distance(one: Sequence[float], other: Sequence[float]) -> float:
        return math.hypot((one[0] - other[0]) * across, (one[1] - other[1]) * down)

    marks, given = drawings.marks, np.array([point[:3] for point in drawings.shapes], np.float64).reshape(-1, 3)
    middle = quantiles_by_object(given, np.array(outcome.weights)[marks.voter], marks.object, _MEDIANS)
    off = given - middle[marks.object]
    astray = np.bincount(marks.object, np.hypot(off[:, 0] * across, off[:, 1] * down) > ONE_SPOT / 2)
    middles, together = middle.tolist(), (astray == 0).tolist()
    dots: dict[int, Dot] = {}
    open_spots: dict[int, list[Dot]] = {}
    for at, found in enumerate(outcome.found):
        if together[found.index] and found.index not in mixed:
            dots[at] = middles[found.index]
            continue
        points, weights = [drawings.shapes[region][:3] for region in found.regions], outcome.weights_of(found)
        apart = [[distance(one, other) for other in points] for one in points]
        # Swapped joints and things that are counted may lie closer together than two spots otherwise do.
        radius = min(ONE_SPOT, max(map(max, apart)) / 2) if found.index in mixed else ONE_SPOT
        spots = {tuple(i for i, gap in enumerate(row) if gap <= radius) for row in apart}
        backing = {spot: (len(spot), round(sum(weights[i] for i in spot), _DIGITS)) for spot in sorted(spots)}
        most = max(backing.values())
        best = [medians([points[i] for i in s], [weights[i] for i in s]) for s in backing if backing[s] == most]
        if 2 * most[0] > len(points):
            dots[at] = best[0]
        else:
            open_spots[at] = best
    for at, best in open_spots.items():
        # Of equal spots, the one furthest from the other points, so that two swapped joints do not share one.
        dots[at] = max(best, key=lambda dot: min([distance(dot, other) for other in dots.values()], default=0))
    return [dots[at] for at in range(len(outcome.found))], set(open_spots)
