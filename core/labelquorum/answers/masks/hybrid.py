"""The hybrid method: a pixel vote on each cluster of overlapping pieces, which is then divided into objects.

Matching decides only what a pixel vote cannot: whether an object without a majority exists, its label, and where
one object ends and the next begins. So paint counts whether or not its piece found a match.
"""

from collections import Counter

import numpy as np
from msgspec.structs import replace

from labelquorum.answers.masks.clusters import objects_of_clusters
from labelquorum.answers.masks.doubt import hangs_on_ties
from labelquorum.answers.masks.image import Drawn, ImageVotes
from labelquorum.answers.masks.overlay import measure, neighbours, touch
from labelquorum.answers.masks.repair import parted
from labelquorum.answers.masks.runs import stack
from labelquorum.answers.masks.slivers import without_slivers
from labelquorum.answers.masks.tiling import tiled
from labelquorum.answers.masks.topology import SPECK_AREA
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.reading import Labels
from labelquorum.limits import MAX_MASK_PAIRS

# A speck with at most this share of the area of its region's largest may be a slip of the hand.
_SLIP = 0.05
# An object that a minority marked needs this score. Strays that happen to overlap fit each other too badly for it.
_LIKELY = 0.5
_GROWN = np.array((-1, -1, 1, 1))


def consensus(votes: ImageVotes, outcome: Outcome, polygons: bool) -> tuple[list[Drawn], bool]:
    """The objects, and whether their shapes need review. `outcome` is the shared model's verdict on matched objects."""
    found, tied = objects_of_clusters(votes, _existing(votes, outcome))
    if len(found) > 1:
        found = _kept_apart(votes, found)
    if len(votes.summary.labels) > 1:
        found = tiled(votes, found)
    found, slivers = without_slivers(votes, found) if polygons and len(found) > 1 else (found, False)
    return found, slivers or hangs_on_ties(votes, tied)


def _existing(votes: ImageVotes, outcome: Outcome) -> dict[int, Labels]:
    """The matched objects to keep, with their labels: those of the shared model, less its specks and rivals.

    It judges each object alone. But two annotators who each drew one object do not make two, and if they drew
    different ones, "nothing here" would be nobody's answer.
    """
    pieces, objects, seats = votes.pieces, votes.objects, votes.seats
    kept = {found.index: found.labels for found in outcome.found if 2 * len(found.regions) > seats}
    if len(kept) == len(objects):
        return kept
    counts, largest = [0] * seats, Counter[int]()
    for piece in pieces:
        counts[piece.seat] += 1
        largest[piece.region] = max(largest[piece.region], piece.area)

    def strength(index: int) -> tuple[int, float, int]:
        own = [pieces[piece] for piece in objects[index]]
        return len(own), sum([votes.skills[p.seat] for p in own]), sum([p.area for p in own])

    contested = [
        found
        for found in outcome.found
        if found.index not in kept
        and (2 * len(found.regions) == seats or (len(found.regions) > 1 and found.score > _LIKELY))
        and any(pieces[piece].area > min(_SLIP * largest[pieces[piece].region], SPECK_AREA) for piece in found.regions)
    ]
    if min(counts) == max(counts) == 1 and contested:
        contested = [] if kept else [max(contested, key=lambda found: (round(found.score, 9), strength(found.index)))]
    kept |= {found.index: found.labels for found in contested}
    if not kept and min(counts):
        best = max(range(len(objects)), key=strength)
        return {best: votes.labels[max(objects[best], key=lambda piece: votes.skills[pieces[piece].seat])]}
    return kept


def _kept_apart(votes: ImageVotes, found: list[Drawn]) -> list[Drawn]:
    """Open a gap between objects of one label that touch, though most of those who drew both left one."""
    masks = stack([each.mask for each in found])
    near = neighbours(masks, measure(masks)[1] + _GROWN, np.arange(len(found)), MAX_MASK_PAIRS)
    for i, j, _ in near.tolist():
        one, other = found[i], found[j]
        if one.labels != other.labels or not touch(one.mask, other.mask):
            continue
        lead = 0
        for seat in one.owners.keys() & other.owners.keys():
            touching = touch(votes.masks[one.owners[seat]], votes.masks[other.owners[seat]])
            lead += -votes.weights[seat] if touching else votes.weights[seat]
        if lead > 0:
            first, second = parted(one.mask, other.mask, votes.unanimous(one.labels))
            found[i], found[j] = replace(one, mask=first, mended=True), replace(other, mask=second, mended=True)
    return found
