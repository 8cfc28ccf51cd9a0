"""Which regions of different annotators mark the same object."""

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Bools, Floats, Ints


class Links(Struct, frozen=True, gc=False):
    """The pairs of regions that resemble each other, each once. A pair that is not listed has similarity 0."""

    first: Ints
    second: Ints
    similarity: Floats

    def only(self, kept: Bools) -> "Links":
        return Links(self.first[kept], self.second[kept], self.similarity[kept])


def match(voter: Ints, links: Links, least: float = 0.0, preference: Floats | None = None) -> Ints:
    """Each region's object. Objects are numbered in the order of their first regions.

    Links are taken by falling `preference`, or else similarity. One joins two groups if no voter is in both, and if the
    mean similarity between their regions is at least `least`, which stops chains. Equal links go by position, so the
    regions must be sorted by their content for the result not to depend on the order of the input.
    """
    order = np.lexsort((links.second, links.first, -(links.similarity if preference is None else preference)))
    return _join(voter, links.first, links.second, links.similarity, order, float(least))


@kernel
def _join(voter: Ints, first: Ints, second: Ints, similarity: Floats, order: Ints, least: float) -> Ints:
    count = len(voter)
    # Linked lists: of each region's links, and of each group's regions. A group is named after the head of its list.
    last_link, earlier_link = np.full(count, -1), np.full(2 * len(order), -1)
    group, following, size = np.full(count, -1), np.full(count, -1), np.full(count, 1)
    refused_by, refused_at = np.full(count, -1), np.full(count, -1)
    voters = 0
    for region in range(count):
        group[region] = region
        voters = max(voters, voter[region] + 1)
    seen_at = np.full(voters, -1)
    for link in order:
        earlier_link[2 * link], earlier_link[2 * link + 1] = last_link[first[link]], last_link[second[link]]
        last_link[first[link]], last_link[second[link]] = 2 * link, 2 * link + 1

    for link in order:
        small, large = group[first[link]], group[second[link]]
        if size[small] > size[large] or (size[small] == size[large] and small > large):
            small, large = large, small
        together = size[small] + size[large]
        if small == large or together > voters or (refused_by[small] == large and refused_at[small] == together):
            continue
        refused_by[small], refused_at[small] = large, together
        region = large
        while region >= 0:
            seen_at[voter[region]] = link
            region = following[region]
        total, region, tail = 0.0, small, small
        while region >= 0 and seen_at[voter[region]] != link:
            end = last_link[region]
            while end >= 0:
                if group[first[end // 2] + second[end // 2] - region] == large:
                    total += similarity[end // 2]
                end = earlier_link[end]
            tail, region = region, following[region]
        if region >= 0 or total < least * size[small] * size[large]:
            continue
        region = small
        while region >= 0:
            group[region] = large
            region = following[region]
        following[tail], following[large] = following[large], small
        size[large] = together

    number, objects = np.full(count, -1), 0
    for region in range(count):
        if number[group[region]] < 0:
            number[group[region]] = objects
            objects += 1
        group[region] = number[group[region]]
    return group
