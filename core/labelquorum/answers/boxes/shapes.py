"""The shape that the consensus gives to each object."""

from operator import attrgetter

import numpy as np

from labelquorum.answers.boxes.geometry import Box, Geometry, edges_of
from labelquorum.answers.boxes.seams import Edges, close_seams
from labelquorum.answers.objects.average import quantiles_by_object
from labelquorum.answers.objects.decide import Found, Outcome
from labelquorum.answers.objects.drawings import Drawings
from labelquorum.answers.objects.placing import place

# People leave a margin more often than they cut into an object. So each edge is taken at this quantile, counted
# from the inside, and not at the median.
_EDGE = 0.4
_SHARES = np.array([1 - _EDGE, 1 - _EDGE, _EDGE, _EDGE])
# Sums in another order differ by far less than this many digits.
_DIGITS = 9


def choose_shapes(drawings: Drawings[Box], outcome: Outcome, geometry: Geometry) -> dict[int, Box]:
    """By object. One that was found is left out if others take all the room that its voters gave it."""
    shapes, marks = drawings.shapes, drawings.marks
    if not outcome.found:
        return {}
    votes = np.zeros((0, 4)) if geometry.ellipses else edges_of(shapes)
    weights = np.array(outcome.weights)[marks.voter]
    edges: list[Edges] = quantiles_by_object(votes, weights, marks.object, _SHARES).tolist() if len(votes) else []
    upright = geometry.are_upright(shapes)
    boxes = {}
    for found in outcome.found:
        if shapes[found.regions[0]] == shapes[found.regions[-1]]:  # they are sorted
            boxes[found.index] = shapes[found.regions[0]]
        elif found.index in drawings.joined:  # edges that lean inwards would leave little of it
            boxes[found.index] = _median(drawings, found, outcome, geometry)
        elif upright or geometry.are_upright([shapes[region] for region in found.regions]):
            boxes[found.index] = _box(edges[found.index])
        else:
            boxes[found.index] = _median(drawings, found, outcome, geometry)
    if drawings.neighbours and len(boxes) > 1:
        boxes = _with_room(boxes, drawings, outcome, geometry)
        if upright:
            merged = {index: [x, y, x + width, y + height] for index, (x, y, width, height, _) in boxes.items()}
            boxes |= {index: _box(merged[index]) for index in close_seams(merged, votes, marks, drawings.neighbours)}
    return boxes


def _box(edges: Edges) -> Box:
    left, top, right, bottom = edges
    return left, top, max(0.0, right - left), max(0.0, bottom - top), 0.0


def _median(drawings: Drawings[Box], found: Found, outcome: Outcome, geometry: Geometry) -> Box:
    given = [drawings.shapes[region] for region in found.regions]
    box = geometry.median(given, outcome.weights_of(found))
    # Medians of centre, sides and angle can reach further out of the image than any vote does.
    reach = geometry.overhang(box)
    return _most_central(drawings, found)[0] if reach > 0 and reach > max(map(geometry.overhang, given)) else box


def _with_room(boxes: dict[int, Box], drawings: Drawings[Box], outcome: Outcome, geometry: Geometry) -> dict[int, Box]:
    """A merged shape that lies on another where no vote's does gives way to a submitted one."""
    pairs = ((boxes[one], boxes[other]) for one, other in drawings.neighbours if one in boxes and other in boxes)
    if not any(geometry.on_one_place(*pair) for pair in pairs):
        return boxes
    placed = place(
        sorted(outcome.found, key=attrgetter("rank")),
        drawings.marks.voters,
        drawings.neighbours,
        lambda found: [boxes[found.index], *_most_central(drawings, found)],
        geometry.on_one_place,
    )
    return {index: box for index, box in {**boxes, **placed}.items() if box}


def _most_central(drawings: Drawings[Box], found: Found) -> list[Box]:
    """The object's submitted shapes, with the one that is most like the others first."""
    overlap = drawings.marks.overlap[found.regions].round(_DIGITS)
    return [drawings.shapes[found.regions[at]] for at in np.argsort(-overlap, kind="stable").tolist()]
