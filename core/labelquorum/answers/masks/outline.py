"""The weighted pixel vote on each cluster of overlapping pieces. All clusters of an image go through one kernel."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct

from labelquorum.answers.masks.image import ImageVotes
from labelquorum.answers.masks.overlay import (
    INDEX_BITS,
    at_least,
    events_of,
    is_near,
    strays_from,
    union,
    within,
    without,
)
from labelquorum.answers.masks.parts import SHIFTED_BORDER, with_parts
from labelquorum.answers.masks.runs import ROW, ROW_BITS, Runs, Stack, area, stack, unsigned
from labelquorum.answers.masks.smoothing import Smoothing, smoothed_vote
from labelquorum.answers.masks.topology import pieces
from labelquorum.answers.objects.compiled import kernel
from labelquorum.answers.objects.reading import Labels
from labelquorum.stats.arrays import Bools, Floats, Ints

# The square that a disputed pixel hears reaches about as far as the outlines lie apart, but no further than this, so
# that detail survives. Two annotators have no majority to keep, so theirs spans the whole gap to find its middle.
_REACH = 2
# Just under a half, so that an even split counts as inside.
_SHARE = 0.495
# A shape is thin if its girth is under the side of the largest such square, which would blur it away.
_THIN = 2 * _REACH + 1
# Tracings of a thin shape overlap little, so half of the weight covers less than any of them does. The share that a
# pixel needs falls by this much of their Jaccard distance.
_THIN_DISCOUNT = 0.05
# Beyond this Jaccard distance, what only one tracing has is no branch of its own: the tracings run side by side.
_APART = 0.75
# Outlines of one edge lie up to about this many times their mean distance apart. What lies further is another part.
_SCATTER = 2
# However far they scatter, weights move the outline of the plain majority by no more than this share of its girth.
_MOST_MOVED = 1 / 3
# Weights become whole numbers up to this, so that sums are exact and equal annotators tie exactly.
_WEIGHT_STEPS = 1_000
# Tracings of a thin curve may share no pixel, and still have a say.
_LEAST_CLOSENESS = 0.01


class Cluster(Struct, frozen=True, gc=False):
    labels: Labels
    members: list[int]
    """The pieces that vote. Those of one matched object may have other labels."""
    one_object: bool
    """If so, a seat with no piece overlooked it and abstains. Otherwise it counts against the disputed pixels."""


def pixel_votes(votes: ImageVotes, clusters: Sequence[Cluster]) -> tuple[list[Runs], list[list[int]], int]:
    """Each cluster's voted pixels and its seats' weights, and the area of all parts that hang on a tie.

    All of a seat's paint in a cluster is one vote, however it is cut into pieces. The result has every pixel that
    all of those votes have, and none that none has.
    """
    members = [piece for cluster in clusters for piece in cluster.members]
    masks = stack([votes.masks[piece] for piece in members])
    events = events_of(masks.edges, masks.offsets, np.array([votes.pieces[piece].seat for piece in members]))
    cuts = masks.offsets[[0, *accumulate([len(cluster.members) for cluster in clusters])]]
    for start, end in pairwise(cuts.tolist()):
        events[start:end].sort()
    abstain = np.array([cluster.one_object for cluster in clusters])
    skills, size = np.array(votes.skills), votes.summary.size
    edges, offsets, weights, reach, open_parts = _vote_all(events, cuts, abstain, skills, size)
    found = Stack(edges, offsets).masks()
    voted, trust, tied = list(map(_with_lost_parts, found[::2], found[1::2], reach.tolist())), weights.tolist(), 0
    for index in open_parts.nonzero()[0].tolist():
        drawn = [union(own) for own in votes.by_seat(clusters[index].members)]
        voted[index], pixels = with_parts(voted[index], drawn, trust[index], int(reach[index]))
        tied += pixels
    return voted, trust, tied


def _with_lost_parts(voted: Runs, lost: Runs, reach: int) -> Runs:
    """Weights and smoothing may move an outline by `reach` pixels, but not take off a part that most painted."""
    if not len(lost):
        return voted
    parts = pieces(stack([lost])).masks.masks()
    return union([voted, *(part for part in parts if strays_from(part, voted, reach))])


@kernel
def _vote_all(
    events: Ints, cuts: Ints, abstain: Bools, skills: Floats, size: tuple[int, int]
) -> tuple[Ints, Ints, Ints, Ints, Bools]:
    """A stack with two masks for each cluster, its weights and reach, and whether `with_parts` has work to do.

    The masks are the vote, and the pixels of the plain majority that it lacks if any lies beyond the reach.
    """
    clusters, seats = len(abstain), len(skills)
    edges, offsets = np.empty(len(events), np.int64), np.zeros(2 * clusters + 1, np.int64)
    weights, reach = np.empty((clusters, seats), np.int64), np.empty(clusters, np.int64)
    open_parts = np.empty(clusters, np.bool_)
    for cluster in range(clusters):
        position, seat, sign = _borders(events[cuts[cluster] : cuts[cluster + 1]], seats)
        shared = _shared(position, seat, sign, seats)
        own, how, quorum, reach[cluster] = _plan(shared, len(position), skills, abstain[cluster])
        steps, level, count = _summed(position, seat, sign, own)
        voted, majority = smoothed_vote(steps, level, how, size), at_least(steps, count, seats // 2 + 1)
        lost = without(majority if 2 * quorum > seats else at_least(steps, count, quorum), voted)
        if not how.thin:
            girth = area(majority) / max(len(majority), 1)
            reach[cluster] = min(reach[cluster], how.radius + 1 + int(_MOST_MOVED * girth))
            voted = _near_half(voted, steps, count, own, reach[cluster])
        tied = majority[:0] if seats % 2 else without(at_least(steps, count, seats // 2), majority)
        open_parts[cluster] = min(len(majority), len(voted)) > 0 and (
            _most_stray(position, seat, sign, seats, voted, reach[cluster])
            or strays_from(tied, majority, max(reach[cluster], SHIFTED_BORDER))
        )
        for place, mask in enumerate((voted, lost if strays_from(lost, voted, reach[cluster]) else lost[:0])):
            start = offsets[2 * cluster + place]
            if start + len(mask) > len(edges):
                edges = np.concatenate((edges, np.empty(len(edges) + len(mask), np.int64)))
            for i in range(len(mask)):
                edges[start + i] = mask[i]
            offsets[2 * cluster + place + 1] = start + len(mask)
        for voter in range(seats):
            weights[cluster, voter] = own[voter]
    return edges, offsets, weights, reach, open_parts


@kernel
def _near_half(voted: Runs, position: Ints, count: Ints, weights: Ints, reach: int) -> Runs:
    """The vote, less what a heavy minority added if that lies over `reach` pixels from what half of the voters drew."""
    voters = total = heaviest = 0
    for weight in weights:
        voters, total, heaviest = voters + (weight > 0), total + weight, max(heaviest, weight)
    if heaviest * ((voters - 1) // 2) < _SHARE * total:
        return voted
    half = at_least(position, count, (voters + 1) // 2)
    return within(voted, half) if strays_from(without(voted, half), half, reach) else voted


@kernel
def _most_stray(position: Ints, seat: Ints, sign: Ints, seats: int, mask: Runs, reach: int) -> bool:
    """Whether most seats have a run that starts or ends over `reach` pixels from the mask, which is not empty."""
    strays, count, at = np.zeros(seats, np.bool_), 0, 0
    start, end = mask[0] - reach, mask[1] + reach
    for i in range(len(position)):
        pixel = position[i] - (sign[i] < 0)
        while end <= pixel and at + 2 < len(mask):
            at += 2
            start, end = mask[unsigned(at)] - reach, mask[unsigned(at + 1)] + reach
        if start <= pixel < end or strays[unsigned(seat[i])]:
            continue
        # The rows around lie within a few runs, so a walk finds a near one sooner than a search does.
        near = False
        for run in range(max(at - 2 * reach, 0), min(at + 2 * reach + 2, len(mask)), 2):
            rows = (mask[run] >> ROW_BITS) - ((pixel + reach) >> ROW_BITS)
            near |= (abs(rows) <= reach) & (mask[run] - reach <= pixel + rows * ROW < mask[run + 1] + reach)
        if not near and not is_near(mask, pixel, pixel + 1, reach):
            strays[seat[i]], count = True, count + 1
    return 2 * count > seats


@kernel
def _borders(events: Ints, seats: int) -> tuple[Ints, Ints, Ints]:
    """Where each seat's paint starts (1) and ends (-1). Edges inside its other pieces are left out."""
    position, seat, sign = np.empty_like(events), np.empty_like(events), np.empty_like(events)
    depth, count = np.zeros(seats, np.int64), 0
    for event in events:
        own, ends = (event & ((1 << INDEX_BITS) - 1)) >> 1, event & 1
        at = unsigned(count)
        position[at], seat[at], sign[at] = event >> INDEX_BITS, own, 1 - 2 * ends
        count += depth[unsigned(own)] == ends
        depth[unsigned(own)] += 1 - 2 * ends
    return position[:count], seat[:count], sign[:count]


@kernel
def _shared(position: Ints, seat: Ints, sign: Ints, seats: int) -> Ints:
    """(seats, seats): the pixels that each pair has in common, and areas on the diagonal."""
    painting, sums = np.zeros(seats, np.int64), np.zeros((seats, seats), np.int64)
    for i in range(len(position)):
        # A stretch that two seats share is as long as its end less its start.
        own, step = unsigned(seat[i]), -sign[i] * position[i]
        painting[own] = 1
        for other in range(seats):
            sums[own, other] += step * painting[other]
        painting[own] = sign[i] > 0
    for i in range(seats):
        for j in range(i):
            sums[i, j] = sums[j, i] = sums[i, j] + sums[j, i]
    return sums


@kernel
def _plan(shared: Ints, edges: int, skills: Floats, abstain: bool) -> tuple[Ints, Smoothing, int, int]:
    """The seats' weights, how to smooth their vote, how many make a part stand, and how far an outline may move."""
    seats, count = len(skills), 0
    for seat in range(seats):
        count += shared[seat, seat] > 0
    trust, distance, top = np.zeros(seats), 1.0, 0.0
    for i in range(seats):
        closeness = 0.0
        for j in range(seats):
            if i != j and shared[i, j]:
                closeness += shared[i, j] / (shared[i, i] + shared[j, j] - shared[i, j]) / (count - 1)
        trust[i] = skills[i] * (closeness + _LEAST_CLOSENESS) * (shared[i, i] > 0)
        distance, top = distance - closeness / count, max(top, trust[i])
    weights, total, painted = np.zeros(seats, np.int64), 0, 0
    for seat in range(seats):
        weights[seat] = (shared[seat, seat] > 0) + round(_WEIGHT_STEPS * trust[seat] / top)
        total, painted = total + weights[seat], painted + weights[seat] * shared[seat, seat]
    # Half the mean length of a run: about a third of a solid object's width, and most of a thin one's.
    girth = painted / total * count / edges
    gap, thin = girth * distance / (2 - distance), girth < _THIN
    radius = min(round(gap) if count == 2 else min(round(gap), _REACH), max(1, int(girth / 2)))
    share = _SHARE - _THIN_DISCOUNT * distance * (thin and count > 2)
    if thin and count == 2 and distance >= _APART:
        share = 1 - _SHARE  # or else both tracings would stand
    share *= 1 if abstain else 1 + distance * (seats - count) / count
    most = total * (max(share, 0.5) if count > 2 or thin else 1.0)
    # People overlook a thin branch more often than they invent one, so half of the seats are enough for it.
    quorum = (seats + 1) // 2 if thin and distance < _APART else seats // 2 + 1
    return weights, Smoothing(total, radius, share, most, thin), quorum, radius + int(_SCATTER * gap)


@kernel
def _summed(position: Ints, seat: Ints, sign: Ints, weights: Ints) -> tuple[Ints, Ints, Ints]:
    """Step functions: from each position to the next, the weight and the number of the seats that painted there."""
    steps, level, count = np.empty_like(position), np.empty_like(position), np.empty_like(position)
    size = weight = voters = 0
    for i in range(len(position)):
        weight, voters = weight + sign[i] * weights[unsigned(seat[i])], voters + sign[i]
        steps[unsigned(size)], level[unsigned(size)], count[unsigned(size)] = position[i], weight, voters
        size += i + 1 == len(position) or position[i + 1] != position[i]
    return steps[:size], level[:size], count[:size]
