"""The objects of a consensus, grouped into regions as their annotators grouped them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.image import Drawn, ImageVotes
from labelquorum.answers.masks.overlay import dilated, eroded, marked_by, measure, neighbours, union, within, without
from labelquorum.answers.masks.runs import EMPTY, Runs, area, same, stack, unpack
from labelquorum.answers.masks.survey import main_objects
from labelquorum.answers.masks.topology import pieces
from labelquorum.answers.objects.reading import Labels
from labelquorum.limits import MAX_MASK_PAIRS


class Shape(NamedTuple):
    """One region of a consensus."""

    labels: Labels
    mask: Runs
    member: int | None
    """Indexes `MaskKind.members`. No two shapes have the same."""
    seats: Sequence[int]
    """Who marked it."""
    agreement: float | None = None
    points: bytes = b""
    """The polygon that gave this very mask, if one did."""
    score: float | None = None
    exact: Runs = EMPTY
    """The pixels, in the mask and around it, that a polygon must get right."""


def as_drawn(votes: ImageVotes, winners: dict[Labels, int]) -> list[Shape]:
    """Each label's regions just as its winning seat drew them."""
    main, shapes = main_objects(votes.pieces), []
    for index, (seat, region) in enumerate((s, r) for s, drawing in enumerate(votes.summary.drawings) for r in drawing):
        if winners[region.labels] == seat:
            seats = [votes.pieces[piece].seat for piece in votes.objects[main[index]]]
            shapes.append(Shape(region.labels, unpack([region.runs]).edges, main[index], seats, None, region.points))
    return shapes


def as_objects(votes: ImageVotes, layers: Sequence[Shape]) -> list[Drawn]:
    """Each piece of a layer goes to the matched object with which it shares most."""
    split = pieces(stack([layer.mask for layer in layers]))
    masks, labels = split.masks.masks(), [layers[source].labels for source in split.source.tolist()]
    both = stack(masks + votes.masks)
    side = (np.arange(len(both.offsets) - 1) >= len(masks)).astype(np.int64)
    best = dict.fromkeys(range(len(masks)), (0, 0))
    for own, other, common in neighbours(both, measure(both)[1], side, MAX_MASK_PAIRS).tolist():
        if votes.labels[other - len(masks)] == labels[own]:
            best[own] = max(best[own], (common, votes.pieces[other - len(masks)].object))
    owners = [{votes.pieces[piece].seat: piece for piece in members} for members in votes.objects]
    return [Drawn(labels[own], masks[own], owners[index], index) for own, (_, index) in best.items()]


def as_regions(votes: ImageVotes, found: list[Drawn], polygons: bool) -> list[Shape]:
    if len(found) == 1:
        return [_region(votes, found, {}, polygons)]
    main = main_objects(votes.pieces)
    shapes = [_region(votes, group, main, polygons) for group in _grouped(votes, found)]
    # What was said of an object is written once, on the largest region that stands for it.
    largest = {shapes[place].member: place for place in sorted(range(len(shapes)), key=lambda i: area(shapes[i].mask))}
    return [s if largest[s.member] == place else s._replace(member=None) for place, s in enumerate(shapes)]


def _grouped(votes: ImageVotes, found: list[Drawn]) -> list[list[Drawn]]:
    """Objects of one label share a region if, for each two of them, most who marked both put them into one."""
    if votes.summary.layered:
        layers = ([each for each in found if each.labels == labels] for labels in votes.summary.labels)
        return [layer for layer in layers if layer]
    alike: dict[tuple[Labels, tuple[tuple[int, int], ...]], list[Drawn]] = defaultdict(list)
    for each in found:
        regions = sorted([(seat, votes.pieces[piece].region) for seat, piece in each.owners.items()])
        alike[each.labels, tuple(regions)].append(each)
    groups: list[list[Drawn]] = []
    placings: list[list[dict[int, int]]] = []
    holding: dict[tuple[Labels, int], set[int]] = defaultdict(set)
    for (labels, pairs), objects in sorted(alike.items(), key=lambda entry: -len(entry[0][1])):
        placing = dict(pairs)
        near = sorted({group for region in placing.values() for group in holding[labels, region]})
        fitting = (
            group
            for group in near
            if all(votes.most_share(placing, other) for other in placings[group] if placing.keys() & other.keys())
        )
        if (group := next(fitting, len(groups))) == len(groups):
            groups.append([])
            placings.append([])
        groups[group] += objects
        placings[group].append(placing)
        for region in placing.values():
            holding[labels, region].add(group)
    return groups


def _region(votes: ImageVotes, group: list[Drawn], main: dict[int, int], polygons: bool) -> Shape:
    """`main` gives the object that each drawn region's answers go to. The region stands for the commonest of them."""
    owners = [piece for each in group for piece in each.owners.values()]
    member = group[0].object
    if len(group) > 1:
        anchors = [main[region] for region in {votes.pieces[piece].region for piece in owners}]
        leading = [each for each in group if each.object in anchors] or group
        member = max(leading, key=lambda each: (anchors.count(each.object), area(each.mask))).object
    mask, points = union([each.mask for each in group]), b""
    if polygons:
        points = next((votes.summary.regions[piece].points for piece in owners if same(votes.masks[piece], mask)), b"")
    matched = [votes.objects[each.object] for each in group]
    pairs = sum([len(own) * (len(own) - 1) for own in matched])
    agreement = sum([votes.pieces[piece].overlap for own in matched for piece in own]) / pairs if pairs else None
    seats = sorted({votes.pieces[piece].seat for piece in owners})
    return Shape(group[0].labels, mask, member, seats, agreement, points)


def for_tracing(votes: ImageVotes, shapes: list[Shape]) -> list[Shape]:
    """The shapes with the pixels on which a simplified outline would break a rule that the masks keep.

    It must not lose what everyone painted, nor reach a neighbour where no vote has an overlap.
    """
    if len(votes.summary.labels) == len(shapes) == 1:
        return [shapes[0]._replace(exact=votes.unanimous(shapes[0].labels))]
    drawn = votes.by_seat(range(len(votes.pieces)))
    masks = stack([shape.mask for shape in shapes])
    interior = union([eroded(shape.mask, 1) for shape in shapes])
    needed = without(marked_by(stack([union(own) for own in drawn]), votes.seats), interior)
    contact = marked_by(stack([dilated(piece, 1) for piece in pieces(masks).masks.masks()]), 2)
    contact = without(contact, union([marked_by(stack(own), 2) for own in drawn]))
    found = []
    for shape in shapes:
        inside = within(shape.mask, needed), within(shape.mask, votes.unanimous(shape.labels))
        found.append(
            shape._replace(exact=union([*inside, within(without(dilated(shape.mask, 1), shape.mask), contact)]))
        )
    return found
