"""Slivers between polygons, each of which would become a polygon of its own, join an object nearby."""

from itertools import product

from msgspec.structs import replace

from labelquorum.answers.masks.image import SLIVER_SHARE, Drawn, ImageVotes
from labelquorum.answers.masks.overlay import dilated, eroded, shared, touch, union, within, without
from labelquorum.answers.masks.runs import EMPTY, Runs, area, stack
from labelquorum.answers.masks.topology import SPECK_REACH, pieces
from labelquorum.answers.objects.reading import Labels

# A sliver lies at most about as many pixels from an object as two hands put one corner apart.
_FURTHEST = 12
# A link may cut the tip off a neighbour, which is then a sliver in its turn.
_ROUNDS = 3


def without_slivers(votes: ImageVotes, found: list[Drawn]) -> tuple[list[Drawn], bool]:
    """The objects, and whether a sliver stays, as it must if every seat gave it a label that no neighbour has.

    Each sliver is linked to an object through one seat's polygon of that object, so the ground rules still hold.
    """
    rounds = 0
    while (slivers := _slivers(votes, found)) and rounds < _ROUNDS:
        loose, rounds = union([part for _, part in slivers]), rounds + 1
        for labels, sliver in slivers:
            found = _handed_over(votes, found, labels, sliver, loose)
        found = [each for each in found if len(each.mask)]
    return found, bool(slivers)


def _slivers(votes: ImageVotes, found: list[Drawn]) -> list[tuple[Labels, Runs]]:
    split = pieces(stack([each.mask for each in found]))
    parts = [(found[source], part) for source, part in zip(split.source.tolist(), split.masks.masks(), strict=True)]
    return [(each.labels, part) for each, part in parts if _is_sliver(votes, each, part)]


def _is_sliver(votes: ImageVotes, drawn: Drawn, part: Runs) -> bool:
    smallest = min([votes.pieces[piece].area for piece in drawn.owners.values()])
    return area(part) < SLIVER_SHARE * smallest and not len(eroded(part, SPECK_REACH))


def _handed_over(votes: ImageVotes, found: list[Drawn], labels: Labels, sliver: Runs, loose: Runs) -> list[Drawn]:
    """The objects after the shortest links took in a sliver with these labels. No link ends in `loose` pixels."""
    fixed = shared(sliver, votes.unanimous(labels))
    holders = [
        (place, piece)
        for place, each in enumerate(found)
        if each.labels == labels or not fixed
        for piece in each.owners.values()
        if votes.labels[piece] == each.labels and shared(sliver, votes.masks[piece])
    ]
    for reach, (place, piece) in product(range(_FURTHEST), holders):
        polygon, body = votes.masks[piece], without(found[place].mask, loose)
        near = pieces(stack([within(dilated(within(sliver, polygon), reach), polygon)])).masks.masks()
        if len(link := union([part for part in near if touch(part, body) and shared(part, sliver)])):
            taken, sliver = within(sliver, link), without(sliver, link)
            found = [replace(each, mask=without(each.mask, taken)) if each.labels == labels else each for each in found]
            found = _linked(votes, found, place, votes.pieces[piece].seat, link)
        if not len(sliver):
            break
    return found


def _linked(votes: ImageVotes, found: list[Drawn], place: int, seat: int, link: Runs) -> list[Drawn]:
    """`found[place]` gains the link. Another label stays on its pixels only where the seat gave that label too."""
    changed = []
    for index, each in enumerate(found):
        if index == place:
            each = replace(each, mask=union([each.mask, link]))
        elif shared(each.mask, link):
            given = EMPTY if each.labels == found[place].labels else votes.layer(each.labels).masks()[seat]
            each = replace(each, mask=without(each.mask, without(link, given)))
        changed.append(each)
    return changed
