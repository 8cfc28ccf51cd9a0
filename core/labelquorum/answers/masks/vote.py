"""A summary's consensus by any of the methods, as regions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks import classes, hybrid, layers
from labelquorum.answers.masks.image import ImageVotes
from labelquorum.answers.masks.overlay import shared
from labelquorum.answers.masks.regions import Shape, as_drawn, as_objects, as_regions, for_tracing
from labelquorum.answers.masks.runs import Runs, Stack, area, same
from labelquorum.answers.masks.summary import Summary
from labelquorum.answers.masks.survey import take_survey
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.reading import Labels
from labelquorum.settings import MaskMethod

# A mask with at least this IoU with the pixel majority is the same answer to a reader.
_LIKE_MAJORITY = 0.9


class Choice(NamedTuple):
    shapes: list[Shape]
    tie: bool
    differs_from_majority: bool
    score: float | None = None
    """Only a method that judges objects has scores of its own."""
    doubted: bool = False


def by_objects(summary: Summary, outcome: Outcome, polygons: bool) -> Choice:
    """The hybrid method. Polygons are objects as they stand; other regions are taken apart into their pieces."""
    votes, differs = _unpacked(summary, outcome.weights, polygons), outcome.differs_from_majority
    unsure = False
    if summary.unanimous:
        shapes = as_drawn(votes, dict.fromkeys(summary.labels, 0))
        shapes = [shape._replace(agreement=summary.agreement) for shape in shapes]
    else:
        drawn, unsure = hybrid.consensus(votes, outcome, polygons)
        differs = differs or any(each.mended for each in drawn)
        shapes = as_regions(votes, drawn, polygons)
    if polygons:
        shapes = for_tracing(votes, shapes)
    scores: dict[int | None, float] = {found.index: found.score for found in outcome.found}
    shapes = [shape._replace(score=scores.get(shape.member)) for shape in shapes]
    return Choice(shapes, outcome.tie or unsure, differs, outcome.score, outcome.doubted or unsure)


def _unpacked(summary: Summary, skills: Sequence[float], polygons: bool) -> ImageVotes:
    return ImageVotes(summary, summary.survey or take_survey(summary, polygons), skills)


def by_layers(summary: Summary, method: MaskMethod, skills: Sequence[float], polygons: bool) -> Choice:
    """The other methods. `skills` are by seat, and settle ties."""
    # Among equals, a drawing goes before an empty vote.
    preference = sorted(range(len(skills)), key=lambda seat: (-skills[seat], not summary.drawings[seat]))
    given = [summary.layer(labels) for labels in summary.labels]
    masks, winners = [], []
    tie = differs = False
    for layer, table in zip(given, summary.shared, strict=True):
        mask = plain = layers.majority(layer)
        if method == "topological":
            winner, even = layers.medoid(table, preference)
            mask, tie = layer.masks()[winner], tie or even
            winners.append(winner)
        elif method == "local-topological":
            mask = layers.local_topological(layer, preference)
        elif method == "staple":
            mask = layers.staple(layer, summary.size)
        if mask is not plain and not differs:
            common = shared(mask, plain)
            differs = common < _LIKE_MAJORITY * (area(mask) + area(plain) - common)
        masks.append(mask)
    if len(masks) > 1:
        apart = classes.reconciled(masks, [layer.masks() for layer in given], np.array(classes.tie_breaking(skills)))
        masks, winners = apart, winners if all(map(same, masks, apart)) else []

    shapes = []
    for index, (labels, mask, rows) in enumerate(zip(summary.labels, masks, summary.shared.tolist(), strict=True)):
        seats = [seat for seat, row in enumerate(rows) if row[seat]]
        tie = tie or 2 * len(seats) == len(rows) or (len(rows) == 2 and summary.similarities[0] < _LIKE_MAJORITY)
        if len(mask):
            points = _points(summary, labels, given[index], mask) if polygons else b""
            shapes.append(Shape(labels, mask, index, seats, points=points))
    if not summary.layered:
        votes = _unpacked(summary, skills, polygons)
        if winners:
            shapes = as_drawn(votes, dict(zip(summary.labels, winners, strict=True)))
        else:
            shapes = as_regions(votes, as_objects(votes, shapes), polygons)
    return Choice(shapes, tie, differs)


def _points(summary: Summary, labels: Labels, layer: Stack, mask: Runs) -> bytes:
    equal = (d for d, own in zip(summary.drawings, layer.masks(), strict=True) if same(own, mask))
    return next((region.points for drawing in equal for region in drawing if region.labels == labels), b"")
