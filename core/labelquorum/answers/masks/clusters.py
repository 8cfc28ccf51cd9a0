"""The consensus on each cluster of overlapping pieces: a pixel vote, divided into objects, each then repaired."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from labelquorum.answers.masks.image import SLIVER_SHARE, Drawn, ImageVotes
from labelquorum.answers.masks.instances import Instance, divided, instances_of
from labelquorum.answers.masks.outline import Cluster, pixel_votes
from labelquorum.answers.masks.overlay import shared, union, within, without
from labelquorum.answers.masks.repair import Tracing, rejoined, repaired, voted_structure
from labelquorum.answers.masks.runs import Runs, area, same, stack
from labelquorum.answers.masks.topology import pieces, structure
from labelquorum.answers.objects.reading import Labels


def objects_of_clusters(votes: ImageVotes, kept: Mapping[int, Labels]) -> tuple[list[Drawn], int]:
    """The objects, and the area of their parts that hang on a tie. `kept` labels the matched objects that exist."""
    clusters, kept = _standing(votes, kept)
    if not clusters:
        return [], 0
    masks, weights, tied = pixel_votes(votes, clusters)
    found = []
    for cluster, mask, trust in zip(clusters, masks, weights, strict=True):
        if cluster.one_object:
            found += _one_object(votes, cluster, mask, trust)
        else:
            believed = [piece for piece in cluster.members if kept.get(votes.pieces[piece].object) == cluster.labels]
            instances, own = divided(votes, cluster.members, mask, instances_of(votes, cluster.members, set(believed)))
            found += _repaired(votes, cluster.labels, instances, own, trust)
    return found, tied


def _standing(votes: ImageVotes, kept: Mapping[int, Labels]) -> tuple[list[Cluster], Mapping[int, Labels]]:
    """The clusters that most seats painted in or that hold a kept object with their label, and those objects' labels.

    A kept object's label replaces one that most gave only if the object overlaps no other with any of its labels.
    Otherwise the matching is too unsure for that, and the pixels decide. An outvoted piece has no say in the cluster
    of its own label, where it would pass for a part of a neighbour.
    """
    clusters: dict[int, list[int]] = defaultdict(list)
    for index, piece in enumerate(votes.pieces):
        clusters[piece.cluster].append(index)
    matched = [{votes.pieces[piece].object for piece in members} for members in clusters.values()]
    crowded = {index for objects in matched if len(objects) > 1 for index in objects}
    if crowded and len(votes.summary.labels) > 1:
        kept = {
            index: _label_among_neighbours(votes, index, own) if index in crowded else own
            for index, own in kept.items()
        }
        for members in clusters.values():
            members[:] = [p for p in members if votes.pieces[p].object not in crowded or not _outvoted(votes, p, kept)]
    standing = []
    for members in filter(None, clusters.values()):
        objects = {votes.pieces[piece].object for piece in members}
        labels, single = votes.labels[members[0]], len(objects) == 1
        seats = len(members) if single else len({votes.pieces[piece].seat for piece in members})
        if seats == votes.seats or (2 * seats > votes.seats and objects <= crowded) or labels in map(kept.get, objects):
            standing.append(Cluster(labels, votes.objects[min(objects)] if single else members, single))
    return standing, kept


def _label_among_neighbours(votes: ImageVotes, index: int, modelled: Labels) -> Labels:
    """A tie on an object's label goes to the best seat, as one on a pixel does, so that neighbours fit together."""
    counts, weights = Counter[Labels](), Counter[Labels]()
    for piece in votes.objects[index]:
        counts[votes.labels[piece]] += 1
        weights[votes.labels[piece]] += votes.weights[votes.pieces[piece].seat]
    return max(weights, key=weights.__getitem__) if counts[modelled] == max(counts.values()) else modelled


def _outvoted(votes: ImageVotes, piece: int, kept: Mapping[int, Labels]) -> bool:
    """Whether its object is kept with another label, and its own has a majority on no more than a sliver of it."""
    labels, own = votes.labels[piece], votes.pieces[piece]
    if kept.get(own.object, labels) == labels:
        return False
    return shared(votes.masks[piece], votes.majority(labels)) < SLIVER_SHARE * own.area


def _one_object(votes: ImageVotes, cluster: Cluster, mask: Runs, trust: Sequence[int]) -> list[Drawn]:
    """Those who gave the object another label had a say in its outline, but only within what was given this one."""
    owners = {votes.pieces[piece].seat: piece for piece in cluster.members}
    outlines = [piece for piece in cluster.members if votes.labels[piece] == cluster.labels]
    if len(outlines) < len(owners):
        mask = within(mask, union([votes.masks[piece] for piece in outlines]))
    first = votes.pieces[outlines[0]]
    if {votes.structures[piece] for piece in outlines} == {structure(mask)} and 2 * area(mask) >= first.area:
        return [Drawn(cluster.labels, mask, owners, first.object)]
    return _repaired(votes, cluster.labels, [Instance(owners, outlines)], [mask], trust)


def _repaired(
    votes: ImageVotes, labels: Labels, instances: Sequence[Instance], masks: list[Runs], trust: Sequence[int]
) -> list[Drawn]:
    """A cluster's objects, each with the structure that most of its outlines have. None grows into another."""
    found = []
    for place, instance in enumerate(instances):
        voted = masks[place]
        if instance.outlines:
            ranked = sorted(instance.outlines, key=lambda piece: -trust[votes.pieces[piece].seat])
            # Thin shapes that hardly overlap leave a pixel vote too little to go by.
            if len(ranked) > 1 and 2 * area(voted) < min([votes.pieces[piece].area for piece in ranked]):
                masks[place] = union([voted, without(votes.masks[ranked[0]], union(masks))])
            masks[place] = _restructured(votes, instance, ranked, masks[place], masks)
        if len(mask := masks[place]):
            mended = mask is not voted and not same(mask, voted)
            found.append(Drawn(labels, mask, instance.owners, votes.object_of(instance.voting), mended))
    return found


def _restructured(votes: ImageVotes, instance: Instance, ranked: list[int], mask: Runs, taken: Sequence[Runs]) -> Runs:
    """`ranked` are the object's outlines from the most trusted down. It may grow into its pieces, if not `taken`."""
    by_pixels, labels = structure(mask), votes.labels[ranked[0]]
    wanted = voted_structure([votes.structures[piece] for piece in ranked], by_pixels)
    if wanted == by_pixels:
        return mask
    painted = union([votes.masks[piece] for piece in instance.owners.values() if votes.labels[piece] == labels])
    free = without(painted, union(taken))
    if by_pixels[0] > wanted[0]:
        mask = rejoined(mask, within(free, votes.majority(labels)))
    tracings = [Tracing(votes.masks[piece], votes.structures[piece]) for piece in ranked]
    return repaired(mask, wanted, tracings, _fixed(votes, labels, mask), free)


def _fixed(votes: ImageVotes, labels: Labels, voted: Runs) -> Runs:
    """The pixels that no repair may take: what everyone painted, and what most painted of the detached parts."""
    detached = sorted(pieces(stack([voted])).masks.masks(), key=area)[:-1]
    real = union([part for part in detached if not votes.is_sliver(part, labels)])
    return union([votes.unanimous(labels), within(real, votes.majority(labels))])
