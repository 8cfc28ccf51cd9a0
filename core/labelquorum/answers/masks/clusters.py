"""The consensus on each cluster of overlapping pieces: a pixel vote, divided into objects, each then repaired."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from labelquorum.answers.masks.image import Drawn, ImageVotes
from labelquorum.answers.masks.instances import Instance, divided, instances_of
from labelquorum.answers.masks.outline import Cluster, pixel_votes
from labelquorum.answers.masks.overlay import union, within, without
from labelquorum.answers.masks.repair import Tracing, rejoined, repaired, voted_structure
from labelquorum.answers.masks.runs import Runs, area, same, stack
from labelquorum.answers.masks.topology import pieces, structure
from labelquorum.answers.objects.reading import Labels


def objects_of_clusters(votes: ImageVotes, kept: Mapping[int, Labels]) -> list[Drawn]:
    """`kept` gives the labels of the matched objects that exist.

    Such a label replaces one that most gave only if the object overlaps no other with any of its labels. Otherwise
    the matching is too unsure for that, and the pixels decide.
    """
    clusters: dict[int, list[int]] = defaultdict(list)
    for index, piece in enumerate(votes.pieces):
        clusters[piece.cluster].append(index)
    matched = [{votes.pieces[piece].object for piece in members} for members in clusters.values()]
    crowded = {index for objects in matched if len(objects) > 1 for index in objects}
    standing = []
    for members, objects in zip(clusters.values(), matched, strict=True):
        believed = {index for index in objects if kept.get(index) == votes.labels[members[0]]}
        seats = len(members) if len(objects) == 1 else len({votes.pieces[piece].seat for piece in members})
        if believed or seats == votes.seats or (2 * seats > votes.seats and objects <= crowded):
            # Those who gave an object another label have a say in its outline.
            voting = Cluster(votes.objects[min(objects)], True) if len(objects) == 1 else Cluster(members, False)
            standing.append((members, believed, voting))
    if not standing:
        return []
    masks, weights = pixel_votes(votes, [voting for _, _, voting in standing])
    found = []
    for (members, believed, voting), mask, trust in zip(standing, masks, weights.tolist(), strict=True):
        if not voting.one_object:
            found += _repaired(
                votes, members, *divided(votes, members, mask, instances_of(votes, members, believed)), trust
            )
            continue
        if len(members) < len(voting.members):
            mask = within(mask, union([votes.masks[piece] for piece in members]))
        owners, first = {votes.pieces[piece].seat: piece for piece in voting.members}, members[0]
        # Most objects need no repair.
        if {votes.structures[piece] for piece in members} == {structure(mask)}:
            found.append(Drawn(votes.labels[first], mask, owners, votes.pieces[first].object))
        else:
            found += _repaired(votes, members, [Instance(owners, members)], [mask], trust)
    return found


def _repaired(
    votes: ImageVotes, members: list[int], instances: Sequence[Instance], masks: list[Runs], trust: Sequence[int]
) -> list[Drawn]:
    """A cluster's objects, each with the structure that most of its outlines have. None grows into another."""
    found, labels = [], votes.labels[members[0]]
    for place, instance in enumerate(instances):
        mask = voted = masks[place]
        drawn = [votes.structures[piece] for piece in instance.outlines]
        if drawn and (by_pixels := structure(voted)) != (wanted := voted_structure(drawn, by_pixels)):
            ranked = sorted(instance.outlines, key=lambda piece: -trust[votes.pieces[piece].seat])
            tracings = [Tracing(votes.masks[piece], votes.structures[piece]) for piece in ranked]
            painted = union([votes.masks[piece] for piece in instance.owners.values() if votes.labels[piece] == labels])
            free = without(painted, union(masks))
            if by_pixels[0] > wanted[0]:
                mask = rejoined(mask, within(free, votes.majority(labels)))
            mask = masks[place] = repaired(mask, wanted, tracings, _fixed(votes, labels, mask), free)
        if len(mask):
            mended = mask is not voted and not same(mask, voted)
            found.append(Drawn(labels, mask, instance.owners, votes.object_of(instance.voting), mended))
    return found


def _fixed(votes: ImageVotes, labels: Labels, voted: Runs) -> Runs:
    """The pixels that no repair may take: what everyone painted, and what most painted of the detached parts."""
    detached = sorted(pieces(stack([voted])).masks.masks(), key=area)[:-1]
    real = union([part for part in detached if not votes.is_sliver(part, labels)])
    return union([votes.unanimous(labels), within(real, votes.majority(labels))])
