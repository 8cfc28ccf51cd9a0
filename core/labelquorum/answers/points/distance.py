"""How far apart key points lie."""

import math
from collections.abc import Sequence

import numpy as np

from labelquorum.answers.objects.match import Links
from labelquorum.answers.objects.overlaps import overlaps
from labelquorum.answers.objects.reading import Size
from labelquorum.answers.protocol import Scene
from labelquorum.stats.arrays import Floats, Ints

Point = tuple[float, float, float, str]
"""x and y in percent, the width of the dot, and the id of the region that it is grouped under, or ""."""

LEAST_CLOSENESS = 0.1
"""Points that are less close mark different places."""
ONE_SPOT = math.sqrt(-2 * math.log(LEAST_CLOSENESS))
"""The same limit as a distance, in spreads."""

# A point has no extent to be measured against. Closeness is a Gaussian of distance, like COCO's key point
# similarity, whose spread is this percentage of the image's diagonal: about 20 pixels as the editor shows it.
_SPREAD = 2.0
# Past this many spreads the closeness is about 0.01, and counts as none.
_REACH = 3


def scale_of(size: Size | None) -> tuple[float, float]:
    """The spreads in one percent of the image's width, and of its height."""
    width, height = size or (1, 1)
    spread = math.hypot(width, height) * _SPREAD
    return width / spread, height / spread


def positions(points: Sequence[Point], size: Size | None) -> Floats:
    """(points, 2), in spreads."""
    across, down = scale_of(size)
    return np.array([(x * across, y * down) for x, y, _, _ in points], np.float64).reshape(-1, 2)


def close_pairs(at: Floats, voter: Ints, scene: Scene, reach: float = _REACH) -> Links:
    """The pairs of different voters' points that lie within `reach` on both axes, with their closeness."""
    near = overlaps(np.concatenate([at, at + reach], axis=1), voter, scene)
    return Links(near.first, near.second, np.exp(-np.square(at[near.first] - at[near.second]).sum(axis=1) / 2))
