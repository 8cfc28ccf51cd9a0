"""Small changes that give a voted object the pieces and holes that its annotators drew, and keep objects apart."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.overlay import (
    dilated,
    eroded,
    marked_by,
    measure,
    neighbours,
    shared,
    touch,
    union,
    within,
    without,
)
from labelquorum.answers.masks.runs import Runs, area, stack
from labelquorum.answers.masks.topology import SPECK_AREA, SPECK_REACH, Structure, deformed, holes_of, pieces, structure
from labelquorum.limits import MAX_MASK_PAIRS

# A piece or hole that the pixel vote invents may go if it has at most this share of the object's area.
_SPECK = 0.1
# A piece larger than a speck is joined to the rest if it can be, unless it has at most this share.
_LARGE_SPECK = 0.01
# A repair that takes more than this share of the voted pixels away is no repair.
_MOST_REMOVED = 0.1
# Beyond this many holes a shape is a network, in which equal counts may be of different holes.
_FEW_HOLES = 2
# A break in a network is closed where most annotators have paint within this many pixels.
_NEAR = 4
# What cannot be joined to the rest is a speck only if it would fit a square of this many times the girth a side.
_TINY = 4


class Tracing(NamedTuple):
    """One annotator's piece for the object."""

    mask: Runs
    structure: Structure


def repaired(mask: Runs, wanted: Structure, tracings: Sequence[Tracing], fixed: Runs, allowed: Runs) -> Runs:
    """The mask with the `wanted` structure, which some tracing has, as far as a small change gives it that.

    The most trusted tracing comes first. Pixels of `fixed` stay, and only those of `allowed` are added.
    Equal counts may be of different holes, so a hole that the vote gave is neither filled nor moved.
    """
    template = next(tracing.mask for tracing in tracings if tracing.structure == wanted)
    parts, holes = wanted
    allowed = without(allowed, _voted_holes(mask, tracings))
    patch = max(1, round(area(template) / len(template)))
    if holes <= _FEW_HOLES:
        speck = min(_SPECK * area(mask), max(SPECK_AREA, _LARGE_SPECK * area(mask)))
        tidy = _tidied(mask, wanted, speck, fixed, allowed)
        if structure(tidy) == wanted:
            return tidy
        found = deformed(template, tidy, patch)
        removed = without(mask, found)
        if (
            area(removed) <= _MOST_REMOVED * area(mask)
            and not shared(removed, fixed)
            and _is_small(within(removed, tidy), tracings)
        ):
            return within(found, union([mask, allowed]))
        if structure(bridged := union([tidy, within(found, allowed)])) == wanted:
            return bridged
    if structure(mask)[0] > parts:
        near = marked_by(stack([dilated(tracing.mask, _NEAR) for tracing in tracings]), len(tracings) // 2 + 1)
        bridges = within(within(tracings[0].mask, near), allowed)
        mask = deformed(union([mask, bridges]), mask, patch)
    return _tidied(mask, wanted, min(_SPECK * area(mask), (_TINY * patch) ** 2), fixed, allowed)


def _voted_holes(mask: Runs, tracings: Sequence[Tracing]) -> Runs:
    """The mask's holes that most tracings have too, or that are wider than a pinhole."""
    if not structure(mask)[1]:
        return mask[:0]
    cut = [hole for tracing in tracings if tracing.structure[1] for hole in holes_of(tracing.mask)]
    holes, agreed = holes_of(mask), pieces(stack([marked_by(stack(cut), len(tracings) // 2 + 1)])).masks.masks()
    both = stack(holes + agreed)
    pairs = neighbours(both, measure(both)[1], np.repeat((0, 1), (len(holes), len(agreed))), MAX_MASK_PAIRS).tolist()
    # Where tracings of a ring run side by side, several holes lie in the agreed one. The largest stands for it.
    voted = set({other: hole for hole, other, common in sorted(pairs, key=lambda pair: pair[2]) if common}.values())
    return union([hole for index, hole in enumerate(holes) if index in voted or len(eroded(hole, SPECK_REACH))])


def _is_small(cut: Runs, tracings: Sequence[Tracing]) -> bool:
    """Whether the cut takes no more than a pinhole out of what most tracings have, in any one place."""
    agreed = marked_by(stack([within(cut, tracing.mask) for tracing in tracings]), len(tracings) // 2 + 1)
    return all(area(part) <= SPECK_AREA for part in pieces(stack([agreed])).masks.masks())


def rejoined(mask: Runs, majority: Runs) -> Runs:
    """The mask with those parts of the `majority` that join a piece to its largest, like the foot of a thin spur."""
    main = max(pieces(stack([mask])).masks.masks(), key=area)
    outlying = without(mask, main)
    links = pieces(stack([within(majority, dilated(outlying, _NEAR))])).masks.masks()
    return union([mask, *(link for link in links if touch(link, outlying) and touch(link, main))])


def voted_structure(drawn: Sequence[Structure], by_pixels: Structure) -> Structure:
    """The commonest; among equals, the one that the pixel vote gave, or else the simplest."""
    if 2 * drawn.count(by_pixels) >= len(drawn):
        return by_pixels
    counts = Counter(drawn)
    return min(counts, key=lambda each: (-counts[each], each != by_pixels, each))


def _tidied(mask: Runs, wanted: Structure, largest: float, fixed: Runs, allowed: Runs) -> Runs:
    """Without its smallest pieces and holes beyond those wanted, as long as they have at most `largest` pixels."""
    parts = pieces(stack([mask]))
    if specks := [part for part in _smallest(parts.masks.masks(), wanted[0], largest) if not shared(part, fixed)]:
        mask = without(mask, union(specks))
    if parts.holes.sum() <= wanted[1]:
        return mask
    pinholes = _smallest(holes_of(mask), wanted[1], largest)
    return union([mask, *(hole for hole in pinholes if shared(hole, allowed) == area(hole))])


def _smallest(masks: list[Runs], keep: int, largest: float) -> list[Runs]:
    return [mask for mask in sorted(masks, key=area, reverse=True)[keep:] if area(mask) <= largest]


def parted(first: Runs, second: Runs, fixed: Runs) -> tuple[Runs, Runs]:
    """The two masks with a gap between them, as far as `fixed` and their own pieces and holes allow."""
    first = _cut(first, without(within(first, dilated(second, 1)), fixed))
    return first, _cut(second, without(within(second, dilated(first, 1)), fixed))


def _cut(mask: Runs, pixels: Runs) -> Runs:
    if not len(pixels):
        return mask
    rest = without(mask, pixels)
    return rest if structure(rest) == structure(mask) else deformed(mask, rest)
