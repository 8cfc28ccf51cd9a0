"""The hybrid method: decide which objects exist, then give each a structure and an outline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks import outline
from labelquorum.answers.masks.drawing import Labels
from labelquorum.answers.masks.matching import Decision
from labelquorum.answers.masks.overlay import dilated, measure, neighbours, shared, union, without
from labelquorum.answers.masks.runs import Runs, Size, area, stack
from labelquorum.answers.masks.summary import Survey
from labelquorum.answers.masks.survey import Piece
from labelquorum.answers.masks.topology import Structure, deformed, structure
from labelquorum.limits import MAX_MASK_PAIRS

_GROWN = np.array((-1, -1, 1, 1))


class Scenery(NamedTuple):
    """A survey, unpacked."""

    survey: Survey
    pieces: list[Piece]
    masks: list[Runs]
    objects: list[list[int]]


class Found(NamedTuple):
    """An object of the consensus."""

    object: int
    labels: Labels
    mask: Runs
    agreement: float | None = None
    mended: bool = False


def existing(objects: list[list[int]], pieces: list[Piece], decisions: Sequence[Decision], seats: int) -> list[int]:
    """The objects to keep. Annotators vote on the number of objects too, where they are of one mind about it."""
    counts = [0] * seats
    for piece in pieces:
        counts[piece.seat] += 1
    ranked = sorted(
        range(len(objects)),
        key=lambda index: (-round(decisions[index].chance, 9), -sum([pieces[p].area for p in objects[index]])),
    )
    kept = [index for index in ranked if decisions[index].chance >= 0.5]
    if not kept and min(counts):
        return ranked[:1]  # everyone saw something, so "nothing here" would be nobody's answer
    if min(counts) == max(counts):
        return sorted(o for place, o in enumerate(kept) if place < counts[0] or 2 * len(objects[o]) > seats)
    return sorted(kept)


def draw(scenery: Scenery, kept: dict[int, Labels], skills: Sequence[float], size: Size) -> list[Found]:
    """`kept` gives the labels of the objects that exist, and `skills` each seat's weight."""
    survey, pieces, masks, objects = scenery
    merging, fragments = _splits_and_merges(scenery, kept)
    closeness = [0.0] * len(pieces)
    for i, j, iou in survey.pairs.tolist():
        closeness[int(i)] += iou
        closeness[int(j)] += iou

    def version(index: int, others: int) -> outline.Version:
        piece, mask = pieces[index], masks[index]
        shape, pixels = Structure(piece.parts, piece.holes), piece.area
        if extra := fragments.get((piece.object, piece.seat)):
            mask = union([mask, *(masks[fragment] for fragment in extra)])
            shape, pixels = structure(mask), area(mask)
        return outline.Version(mask, pixels, shape, skills[piece.seat], closeness[index] / max(others, 1))

    found = []
    for index, labels in kept.items():
        members = objects[index]
        others = len(members) - 1
        voting = [piece for piece in members if piece not in merging] or members
        mask, mended = outline.consensus([version(piece, others) for piece in voting], size)
        agreement = sum([closeness[piece] for piece in members]) / (others * len(members)) if others else None
        found.append(Found(index, labels, mask, agreement, mended))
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


def _kept_apart(found: list[Found], scenery: Scenery) -> list[Found]:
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
