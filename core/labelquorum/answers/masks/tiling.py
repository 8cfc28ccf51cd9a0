"""The objects of several labels, fitted together with no overlap or gap that the votes do not have."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from labelquorum.answers.masks import classes
from labelquorum.answers.masks.growth import grown_into
from labelquorum.answers.masks.image import Drawn, ImageVotes
from labelquorum.answers.masks.overlay import touch, union, within, without
from labelquorum.answers.masks.runs import Runs, same, stack
from labelquorum.answers.masks.topology import pieces
from labelquorum.answers.objects.reading import Labels


def tiled(votes: ImageVotes, found: list[Drawn]) -> list[Drawn]:
    """The labels are voted on together wherever they collide or leave a gap, and the objects follow."""
    names = votes.summary.labels
    given = [votes.layer(labels).masks() for labels in names]
    groups = [[each for each in found if each.labels == labels] for labels in names]
    before = [union([each.mask for each in group]) for group in groups]
    claimed = [union([layer, votes.unanimous(labels)]) for layer, labels in zip(before, names, strict=True)]
    after = classes.reconciled(claimed, given, np.array(votes.weights), union(classes.gaps(claimed, given)))
    if all(map(same, before, after)):
        return found
    slivers = [_slivers(votes, *layer) for layer in zip(names, before, after, strict=True)]
    if any(map(len, slivers)):
        after = _absorbed(after, slivers, given)
    return [each for layer in zip(names, groups, before, after, strict=True) for each in _refitted(votes, *layer)]


def _slivers(votes: ImageVotes, labels: Labels, before: Runs, after: Runs) -> Runs:
    """The tiny pieces that the joint vote added to a layer, or cut off from it."""
    changed = union([without(before, after), without(after, before)])
    parts = [part for part in pieces(stack([after])).masks.masks() if touch(part, changed)]
    return union([part for part in parts if votes.is_sliver(part, labels)])


def _absorbed(layers: Sequence[Runs], slivers: Sequence[Runs], given: Sequence[Sequence[Runs]]) -> list[Runs]:
    """A sliver's pixels go to a layer that they adjoin, if someone gave them its label.

    The others are dropped, unless every drawing has paint there.
    """
    rest = [without(layer, own) for layer, own in zip(layers, slivers, strict=True)]
    free, grown = without(union(slivers), union(rest)), []
    for layer, own in zip(rest, given, strict=True):
        (layer,), _ = grown_into([layer], within(free, union(own)))
        free = without(free, layer)
        grown.append(layer)
    needed = within(free, classes.gaps(grown, given)[0])
    return [union([layer, within(needed, own)]) for layer, own in zip(grown, slivers, strict=True)]


def _refitted(votes: ImageVotes, labels: Labels, group: list[Drawn], before: Runs, after: Runs) -> list[Drawn]:
    """The objects of one layer after it changed. New pixels join the nearest, or make an object of their own."""
    masks, rest = grown_into([within(each.mask, after) for each in group], without(after, before))
    found = [replace(each, mask=mask) for each, mask in zip(group, masks, strict=True) if len(mask)]
    for part in pieces(stack([rest])).masks.masks():
        owners = votes.owners_at(part, labels)
        found.append(Drawn(labels, part, owners, votes.object_of(owners.values())))
    return found
