"""One object's consensus: its structure from the topological vote, its outline from a weighted pixel vote."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.overlay import levels
from labelquorum.answers.masks.runs import Runs, Size, area, stack
from labelquorum.answers.masks.smoothing import smoothed_vote
from labelquorum.answers.masks.topology import Structure, deformed, structure, tidied

T = dict(c=0.9, cap=2, cap2=16, c2=0.9, thick=0.25, share=0.495, ag=2, lost=0.95, step=1, patch=0.5, sk=1.5)
# Weights become whole numbers up to this, so that sums are exact and equal annotators tie exactly.
_WEIGHT_STEPS = 1_000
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
    trust = [version.skill ** T["sk"] * (version.closeness + 0.01) ** T["ag"] for version in versions]
    top = max(trust)
    weights = [1 + round(_WEIGHT_STEPS * weight / top) for weight in trust]
    total = sum(weights)
    votes = levels(stack([version.mask for version in versions]), np.array(weights))

    typical = sum([weight * version.area for weight, version in zip(weights, versions, strict=True)]) / total
    girth = typical / (sum([len(version.mask) for version in versions]) / len(versions))
    closeness = sum([version.closeness for version in versions]) / len(versions)
    gap = girth * (1 - closeness) / (1 + closeness) * 2 / 1.57
    two = len(versions) == 2
    radius = min(round(T["c2" if two else "c"] * gap), T["cap2" if two else "cap"], max(1, int(T["thick"] * 2 * girth)))
    voted = smoothed_vote(votes, total, radius, T["share"], size)
    found = structure(voted)
    wanted = _voted_structure(versions, found)
    if found == wanted and T["step"] < 2:
        return voted, False

    voted = tidied(voted, wanted, _SPECK * typical) if len(voted) else voted
    if T["step"] and (T["step"] == 2 or structure(voted) != wanted):
        for share in (0.45, 0.4, 0.35, 0.3):
            if area(voted) >= T["lost"] * typical:
                break
            voted = smoothed_vote(votes, total, radius, share, size)
        voted = tidied(voted, wanted, _SPECK * typical) if len(voted) else voted
    if structure(voted) == wanted:
        return voted, True
    template = max((v for v in versions if v.structure == wanted), key=lambda v: (v.closeness, v.skill))
    if 2 * area(voted) < typical:
        return template.mask, True
    return deformed(template.mask, voted, patch=max(1, round(T["patch"] * 2 * girth))), True


def _voted_structure(versions: Sequence[Version], by_pixels: Structure) -> Structure:
    """The commonest; among equals, the one that the pixel vote gave, or else the simplest."""
    counts = Counter([version.structure for version in versions])
    return min(counts, key=lambda each: (-counts[each], each != by_pixels, each))
