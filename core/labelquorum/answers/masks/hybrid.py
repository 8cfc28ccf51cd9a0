"""The hybrid method: decide which objects exist, then give each a structure and an outline."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks import outline
from labelquorum.answers.masks.overlay import dilated, measure, neighbours, shared, union, without
from labelquorum.answers.masks.runs import Runs, Size, area, stack
from labelquorum.answers.masks.summary import Survey
from labelquorum.answers.masks.survey import Piece
from labelquorum.answers.masks.topology import Structure, deformed, structure
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.reading import Labels
from labelquorum.limits import MAX_MASK_PAIRS

# A piece with at most this share of its region's area may be a slip of the hand.
_SLIP = 0.05
_GROWN = np.array((-1, -1, 1, 1))


class Scenery(NamedTuple):
    """A survey, unpacked."""

    survey: Survey
    pieces: list[Piece]
    masks: list[Runs]
    objects: list[list[int]]


class Drawn(NamedTuple):
    """An object of the consensus."""

    object: int
    labels: Labels
    mask: Runs
    mended: bool = False


def existing(scenery: Scenery, outcome: Outcome) -> dict[int, Labels]:
    """The objects to keep, with their labels: those of the shared model, less the specks and rivals among them.

    It judges each object alone. But two annotators who each drew one object do not make two, and if they drew
    different ones, "nothing here" would be nobody's answer.
    """
    survey, pieces, _, objects = scenery
    seats = survey.marks.voters
    counts, sizes = [0] * seats, Counter[int]()
    for piece in pieces:
        counts[piece.seat] += 1
        sizes[piece.region] += piece.area

    def strength(index: int) -> tuple[int, float, int]:
        own = [pieces[piece] for piece in objects[index]]
        return len(own), sum([outcome.weights[p.seat] for p in own]), sum([p.area for p in own])

    kept = {found.index: found.labels for found in outcome.found if 2 * len(found.regions) > seats}
    contested = [
        found
        for found in outcome.found
        if found.index not in kept
        and (len(found.regions) > 1 or seats == 2)
        and any(pieces[piece].area > _SLIP * sizes[pieces[piece].region] for piece in found.regions)
    ]
    if min(counts) == max(counts) == 1 and contested:
        contested = [] if kept else [max(contested, key=lambda found: (round(found.score, 9), strength(found.index)))]
    kept |= {found.index: found.labels for found in contested}
    if not kept and min(counts):
        best = max(range(len(objects)), key=strength)
        return {best: survey.marks.labels[max(objects[best], key=lambda piece: outcome.weights[pieces[piece].seat])]}
    return dict(sorted(kept.items()))


def draw(scenery: Scenery, kept: dict[int, Labels], skills: Sequence[float], size: Size) -> list[Drawn]:
    """`kept` gives the labels of the objects that exist, and `skills` each seat's weight."""
    _, pieces, masks, objects = scenery
    merging, fragments = _splits_and_merges(scenery, kept)

    def version(index: int, others: int) -> outline.Version:
        piece, mask = pieces[index], masks[index]
        shape, pixels = Structure(piece.parts, piece.holes), piece.area
        if extra := fragments.get((piece.object, piece.seat)):
            mask = union([mask, *(masks[fragment] for fragment in extra)])
            shape, pixels = structure(mask), area(mask)
        return outline.Version(mask, pixels, shape, skills[piece.seat], piece.overlap / max(others, 1))

    found = []
    for index, labels in kept.items():
        members = objects[index]
        others = len(members) - 1
        voting = [piece for piece in members if piece not in merging] or members
        mask, mended = outline.consensus([version(piece, others) for piece in voting], size)
        found.append(Drawn(index, labels, mask, mended))
    return _kept_apart(found, scenery) if len(found) > 1 else found


def _splits_and_merges(scenery: Scenery, kept: dict[int, Labels]) -> tuple[set[int], dict[tuple[int, int], set[int]]]:
    """Settle the places where one annotator drew as one what another drew as several.

    If the covered object exists, the covering piece merges two objects and is no outline of either. If not, the
    covered piece is a fragment of the covering object, and joins its annotator's version of it.
    """
    merging: set[int] = set()
    fragments: dict[tuple[int, int], set[int]] = {}
    for covered, cover in scenery.survey.covers.tolist():
        piece = scenery.pieces[covered]
        if piece.object in kept:
            merging.add(cover)
        else:
            fragments.setdefault((scenery.pieces[cover].object, piece.seat), set()).add(covered)
    return merging, fragments


def _kept_apart(found: list[Drawn], scenery: Scenery) -> list[Drawn]:
    """Open a gap between objects of one label that touch, though most of those who drew both left one."""
    masks = stack([each.mask for each in found])
    near = neighbours(masks, measure(masks)[1] + _GROWN, np.arange(len(found)), MAX_MASK_PAIRS)
    for i, j, _ in near.tolist():
        if found[i].labels != found[j].labels or not _touch(found[i].mask, found[j].mask):
            continue
        first = {scenery.pieces[p].seat: scenery.masks[p] for p in scenery.objects[found[i].object]}
        second = {scenery.pieces[p].seat: scenery.masks[p] for p in scenery.objects[found[j].object]}
        touching = [_touch(first[seat], second[seat]) for seat in first.keys() & second.keys()]
        if 2 * sum(touching) >= len(touching):
            continue
        for one, other in ((i, j), (j, i)):
            mask = found[one].mask
            mask = deformed(mask, without(mask, dilated(found[other].mask)))
            found[one] = found[one]._replace(mask=mask, mended=True)
    return found


def _touch(first: Runs, second: Runs) -> bool:
    return shared(dilated(first), second) > 0
