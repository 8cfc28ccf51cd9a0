"""How many objects a cluster holds where its annotators split and merge it differently, and each one's pixels."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from labelquorum.answers.masks.growth import grown_into
from labelquorum.answers.masks.image import ImageVotes, Owners
from labelquorum.answers.masks.overlay import (
    marked_by,
    measure,
    neighbours,
    shared,
    union,
    within,
    without,
)
from labelquorum.answers.masks.runs import Runs, area, stack
from labelquorum.answers.masks.topology import pieces
from labelquorum.answers.objects.reading import Labels
from labelquorum.limits import MAX_MASK_PAIRS

# An annotator has marked a colleague's piece if their own paint covers this share of it. Two tracings of one thin
# line often share under a half.
_COVERED = 1 / 3


class Instance(NamedTuple):
    """One object of a cluster."""

    owners: Owners
    outlines: list[int]
    """The owners that stand for this object alone. The others merge it with a neighbour."""

    @property
    def voting(self) -> list[int]:
        return self.outlines or sorted(self.owners.values())


def instances_of(votes: ImageVotes, members: Sequence[int], believed: Container[int]) -> list[Instance]:
    """The objects among the pieces of one cluster.

    Every piece proposes an object. It stands if most seats marked its place, or if it is among the `believed`,
    unless most of those who marked both have it in one piece with an object that stands already.
    """
    found, owners = votes.pieces, _owners(votes, members)
    proposed = [piece for piece in members if 2 * len(owners[piece]) > votes.seats or piece in believed]
    # Places that most marked go first, and among them the pieces that more colleagues drew alike.
    proposed.sort(key=lambda p: (2 * len(owners[p]) <= votes.seats, -round(found[p].overlap, 9), -found[p].area))
    standing: list[Owners] = []
    owned: dict[int, list[int]] = defaultdict(list)
    for own in {frozenset(owners[piece].items()): owners[piece] for piece in proposed}.values():
        if not any(votes.most_share(own, standing[rival]) for owner in own.values() for rival in owned[owner]):
            for owner in own.values():
                owned[owner].append(len(standing))
            standing.append(own)
    return [Instance(own, [piece for piece in sorted(own.values()) if len(owned[piece]) == 1]) for own in standing]


def _owners(votes: ImageVotes, members: Sequence[int]) -> dict[int, Owners]:
    """For each piece, every seat's piece that lies most on it, or else the one that it is matched with."""
    found, own = votes.pieces, stack([votes.masks[piece] for piece in members])
    near = neighbours(own, measure(own)[1], np.array([found[piece].seat for piece in members]), MAX_MASK_PAIRS)
    covered = defaultdict[tuple[int, int], int](int)
    best: dict[tuple[int, int], tuple[float, int]] = {}
    for i, j, common in near[near[:, 2] > 0].tolist():
        for piece, other in ((members[i], members[j]), (members[j], members[i])):
            key, pixels = (piece, found[other].seat), found[piece].area
            covered[key] += common
            # Of two pieces that both cover it, as nested ones do, the IoU picks the more similar.
            fit = common / pixels + common / (pixels + found[other].area - common)
            best[key] = max(best.get(key, (0, 0)), (fit, other))
    matched: dict[int, Owners] = defaultdict(dict)
    for piece in members:
        matched[found[piece].object][found[piece].seat] = piece
    owners = {piece: dict(matched[found[piece].object]) for piece in members}
    for (piece, seat), (_, other) in best.items():
        if covered[piece, seat] >= _COVERED * found[piece].area:
            owners[piece][seat] = other
    return owners


def divided(
    votes: ImageVotes, members: Sequence[int], voted: Runs, instances: list[Instance]
) -> tuple[list[Instance], list[Runs]]:
    """Deal a cluster's `voted` pixels out to its objects, and give the objects with their masks.

    Each object starts from the vote of its own pieces, and grows from there.
    """
    cores = [_core(votes, instance, voted) for instance in instances]
    if len(cores) > 1 and len(clash := marked_by(stack(cores), 2)):
        clash = without(clash, union([marked_by(stack(own), 2) for own in votes.by_seat(members)]))
        cores = [without(core, clash) for core in cores]
    masks, rest = grown_into(cores, without(voted, union(cores)))
    return _with_rest(votes, votes.labels[members[0]], instances, masks, rest) if len(rest) else (instances, masks)


def _with_rest(
    votes: ImageVotes, labels: Labels, instances: list[Instance], masks: list[Runs], rest: Runs
) -> tuple[list[Instance], list[Runs]]:
    """A voted part that no object reached joins the one whose pieces it lies in, or else is an object of its own.

    It is dropped as a sliver only if other objects' outlines left it, or if most seats have no piece there.
    """
    found, parts = list(instances), [[mask] for mask in masks]
    owned: dict[int, list[int]] = defaultdict(list)
    for place, instance in enumerate(instances):
        for piece in instance.owners.values():
            owned[piece].append(place)
    for part in pieces(stack([rest])).masks.masks():
        owners = votes.owners_at(part, labels)
        fits = Counter([place for piece in owners.values() for place in owned[piece]]).most_common(1)
        if fits and 2 * fits[0][1] >= len(owners):
            parts[fits[0][0]].append(part)
        elif (alone := not fits and 2 * len(owners) > votes.seats) or not votes.is_sliver(part, labels):
            for piece in owners.values():
                owned[piece].append(len(found))
            found.append(Instance(owners, sorted(owners.values()) if alone else []))
            parts.append([part])
    return found, [union(own) for own in parts]


def _core(votes: ImageVotes, instance: Instance, voted: Runs) -> Runs:
    """The voted pixels in most of the object's pieces. If the cluster's vote left the object out, all of those."""
    ranked = sorted(instance.voting, key=lambda piece: -votes.weights[votes.pieces[piece].seat])
    own = [votes.masks[piece] for piece in ranked]
    # With an even number, the most skilled seat's piece counts twice and so settles the ties.
    core = own[0] if len(own) < 3 else marked_by(stack(own if len(own) % 2 else [own[0], *own]), len(own) // 2 + 1)
    return within(core, voted) if 2 * shared(core, voted) >= min(map(area, [core, *own])) else core
