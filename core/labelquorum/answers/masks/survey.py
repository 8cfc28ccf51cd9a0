"""Which pieces of the annotators' masks are the same object."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from labelquorum.answers.masks.overlay import measure, neighbours
from labelquorum.answers.masks.runs import Runs, unpack
from labelquorum.answers.masks.summary import Summary, Survey
from labelquorum.answers.masks.topology import pieces, root
from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.marks import marks_of
from labelquorum.answers.objects.match import Links, match
from labelquorum.limits import MAX_MASK_PAIRS, MAX_MASK_PIECES
from labelquorum.stats.arrays import Floats, Ints

# Below this similarity, two pieces are different objects and not two outlines of one.
_SAME_OBJECT = 0.2
# Layers may lie over each other, like a nucleus over its cell, so pieces with different labels need a clear IoU.
_SAME_OBJECT_OTHER_LABEL = 0.5
# Such a pair gives way to any fair match with the same label.
_OTHER_LABEL = 0.5
# How far a hand strays from a thin shape, as a share of the shape's length.
_STRAY = 0.05
_NO_COVERS = np.empty((0, 2), np.int32)


class Piece(Struct, frozen=True, gc=False):
    seat: int
    object: int
    overlap: float
    """The sum of its IoU with the other pieces of its object."""
    region: int
    """Indexes `Summary.regions`."""
    area: int
    parts: int
    """More than 1 only where regions are kept whole."""
    holes: int
    cluster: int
    """Pieces of one label are in one cluster if they overlap or are matched, directly or through others."""


def pieces_of(survey: Survey) -> list[Piece]:
    marks = survey.marks
    return list(
        map(Piece, marks.voter.tolist(), marks.object.tolist(), marks.overlap.tolist(), *survey.pieces.T.tolist())
    )


def objects_of(found: list[Piece]) -> list[list[int]]:
    """Each object's pieces, in the order of the seats."""
    members: list[list[int]] = [[] for _ in range(max([piece.object for piece in found], default=-1) + 1)]
    for index, piece in enumerate(found):
        members[piece.object].append(index)
    return members


def main_objects(found: list[Piece]) -> dict[int, int]:
    """For each region, the object of its largest piece. What is said of the region is said of that object."""
    return {piece.region: piece.object for piece in sorted(found, key=lambda piece: piece.area)}


def masks_of(summary: Summary, survey: Survey) -> list[Runs]:
    """The pieces' pixels."""
    regions = unpack([region.runs for region in summary.regions])
    return (regions if len(survey.pieces) == len(regions.offsets) - 1 else pieces(regions).masks).masks()


def take_survey(summary: Summary, whole: bool) -> Survey:
    regions = summary.regions
    masks = unpack([region.runs for region in regions])
    split, source, holes = pieces(masks)
    whole = whole or len(source) > MAX_MASK_PIECES
    table = np.ones((len(regions) if whole else len(source), 5), np.int32)
    if whole:
        table[:, 2], holes, source = np.bincount(source), np.bincount(source, holes), np.arange(len(regions))
    else:
        masks = split
    numbers = {labels: number for number, labels in enumerate(summary.labels)}
    seat = np.array([seat for seat, drawing in enumerate(summary.drawings) for _ in drawing], np.int64)[source]
    label = np.array([numbers[region.labels] for region in regions], np.int64)[source]

    areas, boxes = measure(masks)
    reach = _reach(boxes)
    near = neighbours(masks, reach, seat, MAX_MASK_PAIRS)
    iou, similarity = _similarities(near, areas, reach, label)
    first, second = near[:, 0].copy(), near[:, 1].copy()
    alike = similarity > 0
    found = match(seat, Links(first[alike], second[alike], similarity[alike]))
    complete = len(near) < MAX_MASK_PAIRS
    table[:, 0], table[:, 1], table[:, 3] = source, areas, holes
    table[:, 4] = _clusters(near, found, label) if complete else label

    own = [regions[index] for index in source.tolist()]
    marks = marks_of(
        len(summary.seats), seat, found, Links(first, second, iou), [r.labels for r in own], [r.id for r in own]
    )
    apart = near[found[first] != found[second]]
    covers = _covers(apart, seat, found, areas, label) if len(apart) else _NO_COVERS
    return Survey(whole, complete, marks, table, covers)


@kernel
def _reach(boxes: Ints) -> Ints:
    """The boxes with the margin in which another hand's version of a thin shape may lie."""
    reach = np.empty_like(boxes)
    for i in range(len(boxes)):
        margin = 1 + int(_STRAY * max(boxes[i, 2] - boxes[i, 0], boxes[i, 3] - boxes[i, 1]))
        for side in range(4):
            reach[i, side] = boxes[i, side] + (margin if side >= 2 else -margin)
    return reach


@kernel
def _similarities(near: Ints, areas: Ints, boxes: Ints, label: Ints) -> tuple[Floats, Floats]:
    """Each pair's IoU, and its similarity for matching, which is 0 for different objects.

    Two tracings of one thin curve may share no pixel. So the IoU of their boxes counts too, as far as these are empty.
    """
    iou, similarity = np.empty(len(near)), np.zeros(len(near))
    for pair in range(len(near)):
        i, j, common = near[pair, 0], near[pair, 1], near[pair, 2]
        iou[pair] = common / (areas[i] + areas[j] - common)
        if label[i] != label[j]:
            similarity[pair] = _OTHER_LABEL * iou[pair] * (iou[pair] >= _SAME_OBJECT_OTHER_LABEL)
            continue
        one = other = both = 1
        for low in range(2):
            one, other = one * (boxes[i, low + 2] - boxes[i, low]), other * (boxes[j, low + 2] - boxes[j, low])
            both *= min(boxes[i, low + 2], boxes[j, low + 2]) - max(boxes[i, low], boxes[j, low])
        best = max(iou[pair], both / (one + other - both) * (1 - max(areas[i] / one, areas[j] / other)))
        similarity[pair] = best * (best >= _SAME_OBJECT)
    return iou, similarity


@kernel
def _clusters(near: Ints, found: Ints, label: Ints) -> Ints:
    """Each piece's cluster, which is numbered as its first piece is."""
    parent = np.arange(len(label))
    for pair in range(len(near)):
        i, j = near[pair, 0], near[pair, 1]
        if label[i] == label[j] and (near[pair, 2] > 0 or found[i] == found[j]):
            one, other = root(parent, i), root(parent, j)
            parent[max(one, other)] = min(one, other)
    for piece in range(len(parent)):
        parent[piece] = parent[parent[piece]]
    return parent


def _covers(apart: Ints, seat: Ints, found: Ints, areas: Ints, label: Ints) -> NDArray[np.int32]:
    """Of pairs of pieces in different objects, those where one holds most of the other: a split, or a merge."""
    piece, cover, common = np.concatenate((apart, apart[:, [1, 0, 2]])).T
    inside = (2 * common >= areas[piece]) & (areas[cover] > areas[piece]) & (label[piece] == label[cover])
    piece, cover = piece[inside], cover[inside]
    drawn_apart = np.isin(found[piece] << 32 | seat[cover], found << 32 | seat)
    return np.column_stack((piece, cover))[~drawn_apart].astype(np.int32)
