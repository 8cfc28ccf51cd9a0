"""A summary's consensus by any of the methods, as regions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks import hybrid, layers
from labelquorum.answers.masks.hybrid import Drawn, Scenery
from labelquorum.answers.masks.overlay import measure, neighbours, shared, union
from labelquorum.answers.masks.runs import Runs, Stack, area, same, stack, unpack
from labelquorum.answers.masks.summary import Summary
from labelquorum.answers.masks.survey import main_objects, masks_of, objects_of, pieces_of, take_survey
from labelquorum.answers.masks.topology import pieces
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.reading import Labels
from labelquorum.limits import MAX_MASK_PAIRS
from labelquorum.settings import MaskMethod

# A mask with at least this IoU with the pixel majority is the same answer to a reader.
_LIKE_MAJORITY = 0.9


class Shape(NamedTuple):
    """One region of a consensus."""

    labels: Labels
    mask: Runs
    member: int
    """Indexes `MaskKind.members`."""
    seats: Sequence[int]
    """Who marked it."""
    agreement: float | None = None
    points: bytes = b""
    """The polygon that gave this very mask, if one did."""
    score: float | None = None


class Choice(NamedTuple):
    shapes: list[Shape]
    tie: bool
    differs_from_majority: bool
    score: float | None = None
    """Only a method that judges objects has scores of its own."""


def by_objects(summary: Summary, outcome: Outcome, polygons: bool) -> Choice:
    """The hybrid method. Polygons are objects as they stand; other regions are taken apart into their pieces."""
    scenery = _scenery(summary, polygons)
    kept = hybrid.existing(scenery, outcome)
    drawn = hybrid.draw(scenery, kept, outcome.weights, summary.size)
    differs = any(each.mended for each in drawn) or outcome.differs_from_majority
    shapes = _as_regions(drawn, summary, scenery, _preference(summary, outcome.weights), polygons)
    scores = {found.index: found.score for found in outcome.found}
    shapes = [shape._replace(score=scores.get(shape.member)) for shape in shapes]
    return Choice(shapes, outcome.tie, differs, outcome.score)


def _preference(summary: Summary, skills: Sequence[float]) -> list[int]:
    """The seats from the most skilled down. Among equals, a drawing goes before an empty vote."""
    return sorted(range(len(skills)), key=lambda seat: (-skills[seat], not summary.drawings[seat]))


def _scenery(summary: Summary, polygons: bool) -> Scenery:
    survey = summary.survey or take_survey(summary, polygons)
    found = pieces_of(survey)
    return Scenery(survey, found, masks_of(summary, survey), objects_of(found))


def by_layers(summary: Summary, method: MaskMethod, skills: Sequence[float], polygons: bool) -> Choice:
    """The other methods. `skills` are by seat, and settle ties."""
    preference = _preference(summary, skills)
    shapes: list[Shape] = []
    winners = []
    tie = differs = False
    for index, (labels, table) in enumerate(zip(summary.labels, summary.shared.tolist(), strict=True)):
        layer = summary.layer(labels)
        mask = plain = layers.majority(layer)
        if method == "topological":
            winner, even = layers.medoid(summary.shared[index], preference)
            mask, tie = layer.masks()[winner], tie or even
            winners.append(winner)
        elif method == "local-topological":
            mask = layers.local_topological(layer, preference)
        elif method == "staple":
            mask = layers.staple(layer, summary.size)
        seats = [seat for seat, row in enumerate(table) if row[seat]]
        tie = tie or 2 * len(seats) == len(table) or (len(table) == 2 and summary.similarities[0] < _LIKE_MAJORITY)
        if mask is not plain and not differs:
            common = shared(mask, plain)
            differs = common < _LIKE_MAJORITY * (area(mask) + area(plain) - common)
        if len(mask):
            points = _points(summary, labels, layer, mask) if polygons else b""
            shapes.append(Shape(labels, mask, index, seats, points=points))
    if not summary.layered:
        scenery = _scenery(summary, polygons)
        if winners:
            shapes = _as_drawn(summary, scenery, dict(zip(summary.labels, winners, strict=True)))
        else:
            shapes = _as_regions(_as_objects(shapes, summary, scenery), summary, scenery, preference, polygons)
    return Choice(shapes, tie, differs)


def _points(summary: Summary, labels: Labels, layer: Stack, mask: Runs) -> bytes:
    equal = (d for d, own in zip(summary.drawings, layer.masks(), strict=True) if same(own, mask))
    return next((region.points for drawing in equal for region in drawing if region.labels == labels), b"")


def _as_drawn(summary: Summary, scenery: Scenery, winners: dict[Labels, int]) -> list[Shape]:
    """Each label's regions just as its winner drew them."""
    main, shapes = main_objects(scenery.pieces), []
    for index, (seat, region) in enumerate((s, r) for s, drawing in enumerate(summary.drawings) for r in drawing):
        if winners[region.labels] == seat:
            seats = [scenery.pieces[piece].seat for piece in scenery.objects[main[index]]]
            shapes.append(Shape(region.labels, unpack([region.runs]).edges, main[index], seats, None, region.points))
    return shapes


def _as_objects(shapes: list[Shape], summary: Summary, scenery: Scenery) -> list[Drawn]:
    """Each piece of a layer goes to the object with which it shares most."""
    split = pieces(stack([shape.mask for shape in shapes]))
    masks, labels = split.masks.masks(), [shapes[source].labels for source in split.source.tolist()]
    both, regions = stack(masks + scenery.masks), summary.regions
    side = (np.arange(len(both.offsets) - 1) >= len(masks)).astype(np.int64)
    best = dict.fromkeys(range(len(masks)), (0, 0))
    for own, other, common in neighbours(both, measure(both)[1], side, MAX_MASK_PAIRS).tolist():
        piece = scenery.pieces[other - len(masks)]
        if regions[piece.region].labels == labels[own]:
            best[own] = max(best[own], (common, piece.object))
    return [Drawn(best[own][1], labels[own], mask) for own, mask in enumerate(masks)]


def _as_regions(
    found: list[Drawn], summary: Summary, scenery: Scenery, preference: list[int], polygons: bool
) -> list[Shape]:
    """Objects share a region where the most skilled annotator who marked them put them into one."""
    rank = {seat: place for place, seat in enumerate(preference)}
    groups: dict[tuple[Labels, int], list[Drawn]] = {}
    for each in found:
        members = [scenery.pieces[piece] for piece in scenery.objects[each.object]]
        groups.setdefault((each.labels, min(members, key=lambda piece: rank[piece.seat]).region), []).append(each)
    regions, main, shapes = summary.regions, main_objects(scenery.pieces), []
    for (labels, region), group in groups.items():
        lead = next((each for each in group if each.object == main[region]), group[0])
        mask, points = union([each.mask for each in group]), b""
        if polygons:
            equal = (p for p in scenery.objects[lead.object] if same(scenery.masks[p], mask))
            points = next((regions[piece].points for piece in equal), b"")
        own = [
            (scenery.pieces[p], len(scenery.objects[e.object]) - 1) for e in group for p in scenery.objects[e.object]
        ]
        seats, pairs = {piece.seat for piece, _ in own}, sum([others for _, others in own])
        agreement = sum([piece.overlap for piece, _ in own]) / pairs if pairs else None
        shapes.append(Shape(labels, mask, lead.object, sorted(seats), agreement, points))
    return shapes
