"""Parts of an object that a pixel vote cannot settle: thin ones whose tracings lie apart, and those that half drew."""

from collections.abc import Sequence

from labelquorum.answers.masks.overlay import dilated, eroded, marked_by, shared, strays_from, union, within, without
from labelquorum.answers.masks.runs import EMPTY, Runs, area, stack
from labelquorum.answers.masks.topology import SPECK_AREA, SPECK_REACH, pieces, structure

# Two tracings are of one thin part if they lie within this many pixels of each other.
_SIDE_BY_SIDE = 5
# A tied strip up to this many pixels wide is only a border that two hands drew differently.
SHIFTED_BORDER = 6


def with_parts(voted: Runs, drawn: Sequence[Runs], weights: Sequence[int], reach: int) -> tuple[Runs, int]:
    """The voted pixels with each such part settled as a whole, and the area of the parts that hang on a tie.

    `drawn` and `weights` are by seat. A part lies over `reach` pixels from all that most seats painted. A thin one
    is taken from one tracing. A tied one is kept, since people overlook a part more often than they invent one.
    """
    most = len(drawn) // 2 + 1
    majority = marked_by(stack(drawn), most)
    if 2 * area(majority) < min([area(mask) for mask in drawn if len(mask)]):
        return voted, 0  # The tracings lie apart as a whole, so there is no body for a part to hang on.
    # On a solid object, a thin part is one tracing all along, and not only where the tracings fail to cross.
    solid = _solid(majority)
    body = dilated(solid if 2 * area(solid) > area(majority) else majority, reach)
    outlying = [without(mask, body) for mask in drawn]
    traced = EMPTY
    for seat, place in _thin_parts(outlying, weights, most):
        place = dilated(place, reach)
        voted = union([without(voted, place), within(union([majority, drawn[seat]]), place)])
        traced = union([traced, place])
    if len(drawn) % 2:
        return voted, 0
    half = without(marked_by(stack(drawn), most - 1), union([majority, traced]))
    tied = [part for part in _sizeable(half) if _is_part(without(part, body), majority)]
    for part in tied:
        # Parts of different seats may enclose a hole that neither drew.
        if structure(whole := union([voted, part]))[1] <= structure(voted)[1]:
            voted = whole
    return voted, sum(map(area, tied))


def _is_part(outlying: Runs, majority: Runs) -> bool:
    return area(outlying) > SPECK_AREA and strays_from(outlying, majority, SHIFTED_BORDER)


def _thin_parts(outlying: Sequence[Runs], weights: Sequence[int], most: int) -> list[tuple[int, Runs]]:
    """The places where `most` seats have thin paint side by side, each with the seat whose tracing is most central."""
    if sum([len(mask) > 0 for mask in outlying]) < most:
        return []
    thin = [without(mask, _solid(mask)) for mask in outlying]
    around = [dilated(mask, _SIDE_BY_SIDE) for mask in thin]
    found = []
    for place in _sizeable(marked_by(stack(around), most)):
        own = [within(place, mask) for mask in thin]
        seconded = [sum([shared(mask, other) for other in around]) - area(mask) for mask in own]
        seat = max(range(len(own)), key=lambda seat: seconded[seat] * weights[seat])
        if area(own[seat]) > SPECK_AREA // 2:
            found.append((seat, place))
    return found


def _solid(mask: Runs) -> Runs:
    """The mask less its parts that are thinner than a speck. Corners and rims count as solid."""
    return within(mask, dilated(eroded(mask, SPECK_REACH), 2 * SPECK_REACH))


def _sizeable(mask: Runs) -> list[Runs]:
    return [part for part in pieces(stack([mask])).masks.masks() if area(part) > SPECK_AREA]
