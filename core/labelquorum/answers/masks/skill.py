"""How closely each annotator draws, learnt from how far their masks lie from their colleagues'."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

# Everyone starts with as much evidence of being average as this many comparisons give.
_PRIOR_PAIRS = 3
_ROUNDS = 15
# No outline is taken to be closer to the truth than this Jaccard distance, so that weights stay finite.
_LEAST_ERROR = 1e-3
# With no pair of votes to go by: about what crowd workers reach on plain objects.
_ASSUMED_DISTANCE = 0.25


class Skills(Struct, frozen=True):
    weights: dict[str, float] = {}
    """1 for an annotator of average error, and for a stranger."""
    distance: float = _ASSUMED_DISTANCE
    """The mean Jaccard distance between two annotators."""


def fit_skills(first: Sequence[str], second: Sequence[str], similarity: Sequence[float]) -> Skills:
    """A pair's distance is taken as the sum of its annotators' errors, and is shared out in proportion to them."""
    if not similarity:
        return Skills()
    names: dict[str, int] = {}
    own = np.array([names.setdefault(name, len(names)) for name in (*first, *second)])
    other, distance = np.roll(own, len(first)), np.tile(1 - np.array(similarity), 2)
    usual = max(float(distance.mean()) / 2, _LEAST_ERROR)
    counts, error = np.bincount(own) + _PRIOR_PAIRS, np.full(len(names), usual)
    for _ in range(_ROUNDS):
        mine = error[own]
        error = (np.bincount(own, distance * mine / (mine + error[other])) + _PRIOR_PAIRS * usual) / counts
    return Skills(dict(zip(names, (usual / error).round(6).tolist(), strict=True)), float(distance.mean()))
