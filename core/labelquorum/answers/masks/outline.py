"""One object's consensus: its structure from the topological vote, its outline from a weighted pixel vote."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.overlay import levels
from labelquorum.answers.masks.runs import Runs, Size, area, stack
from labelquorum.answers.masks.smoothing import smoothed_vote
from labelquorum.answers.masks.topology import Structure, deformed, structure, tidied

# The square that a disputed pixel hears reaches about as far as the outlines lie apart, but no further than this, so
# that detail survives. Two annotators have no majority to keep, so theirs spans the whole gap to find its middle.
_REACH = 2
# Just under a half, so that an even split counts as inside.
_SHARE = 0.495
# Weights become whole numbers up to this, so that sums are exact and equal annotators tie exactly.
_WEIGHT_STEPS = 1_000
# Tracings of a thin curve may share no pixel, and still have a say.
_LEAST_CLOSENESS = 0.01
# A piece or hole that the pixel vote invents is dropped if it has at most this share of the object's area.
_SPECK = 0.1


class Version(NamedTuple):
    """One annotator's mask of the object."""

    mask: Runs
    area: int
    structure: Structure
    skill: float
    """The annotator's weight over the project."""
    closeness: float
    """Its mean IoU with the other versions."""


def consensus(versions: Sequence[Version], size: Size) -> tuple[Runs, bool]:
    """The object's mask, and whether the pixel vote had to be mended. Ties go to the earlier version."""
    if len(versions) == 1:
        return versions[0].mask, False
    trust = [version.skill * (version.closeness + _LEAST_CLOSENESS) for version in versions]
    top = max(trust)
    weights = [1 + round(_WEIGHT_STEPS * weight / top) for weight in trust]
    total = sum(weights)
    votes = levels(stack([version.mask for version in versions]), np.array(weights))

    typical = sum([weight * version.area for weight, version in zip(weights, versions, strict=True)]) / total
    # Half the mean length of a run: about a third of a solid object's width, and most of a thin one's.
    girth = typical * len(versions) / sum([len(version.mask) for version in versions])
    closeness = sum([version.closeness for version in versions]) / len(versions)
    gap = girth * (1 - closeness) / (1 + closeness)
    # A square much wider than a thin shape would blur it away.
    radius = min(round(gap) if len(versions) == 2 else min(round(gap), _REACH), max(1, int(girth / 2)))
    voted = smoothed_vote(votes, total, radius, _SHARE, size)
    found = structure(voted)
    wanted = _voted_structure(versions, found)
    if found == wanted and 2 * area(voted) >= typical:
        return voted, False

    template = max((v for v in versions if v.structure == wanted), key=lambda v: (v.closeness, v.skill))
    if 2 * area(voted) < typical:
        return template.mask, True  # thin shapes that hardly overlap leave a pixel vote nothing to go by
    voted = tidied(voted, wanted, _SPECK * typical)
    return (voted if structure(voted) == wanted else deformed(template.mask, voted, patch=max(1, round(girth)))), True


def _voted_structure(versions: Sequence[Version], by_pixels: Structure) -> Structure:
    """The commonest; among equals, the one that the pixel vote gave, or else the simplest."""
    counts = Counter([version.structure for version in versions])
    return min(counts, key=lambda each: (-counts[each], each != by_pixels, each))
