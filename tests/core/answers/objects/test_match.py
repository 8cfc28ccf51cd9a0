import itertools

import numpy as np
import pytest

from labelquorum.answers.objects import overlaps as sweeping
from labelquorum.answers.objects.convex import areas, convex_iou
from labelquorum.answers.objects.marks import marks_of
from labelquorum.answers.objects.match import Links, match
from labelquorum.answers.protocol import Scene


def links_of(*rows):
    first, second, similarity = (np.array(column) for column in zip(*rows, strict=True))
    return Links(first, second, similarity)


def test_an_annotator_gives_an_object_one_region():
    assert match(np.array([0, 0, 1]), links_of((0, 2, 0.6), (1, 2, 0.9))).tolist() == [0, 1, 1]


def test_a_chain_of_neighbours_is_not_one_object():
    chain = links_of((0, 1, 0.5), (1, 2, 0.45))
    assert match(np.arange(3), chain, 0.3).tolist() == [0, 0, 1]
    assert match(np.arange(3), chain).tolist() == [0, 0, 0]


@pytest.mark.parametrize("seed", range(20))
def test_the_matcher_does_what_the_obvious_version_does(seed):
    rng = np.random.default_rng(seed)
    voter = rng.integers(0, 6, 25)
    table = np.triu(rng.random((25, 25)).round(1) * (rng.random((25, 25)) < 0.4), 1)
    first, second = np.nonzero(table)
    groups = [{region} for region in range(25)]
    for _, a, b in sorted(zip(-table[first, second], first, second, strict=True)):
        one, other = list(groups[a]), list(groups[b])
        if not set(voter[one]) & set(voter[other]) and (table + table.T)[np.ix_(one, other)].mean() >= 0.2501:
            for region in one + other:
                groups[region] = {*one, *other}
    order = rng.permutation(len(first))
    objects = match(voter, Links(first[order], second[order], table[first, second][order]), 0.2501)
    assert [set(np.flatnonzero(objects == index)) for index in objects] == groups


def test_agreement_is_an_f1_of_matches_with_equal_labels():
    voter, links = np.array([0, 1, 2, 0]), links_of((0, 1, 0.9), (0, 2, 0.8), (1, 2, 0.7))
    marks = marks_of(5, voter, match(voter, links), links, [("a",), ("a",), ("b",), ("a",)], "wxyz")
    assert marks.agreement.tolist() == pytest.approx([2 * 0.9 / 3, *[0] * 8, 1])
    assert marks.overlap.tolist() == pytest.approx([1.7, 1.6, 1.5, 0])
    assert marks.members() == [[(0, "w"), (1, "x"), (2, "y")], [(0, "z")]]


@pytest.mark.parametrize("count", [0, 30, 300])
def test_the_sweep_and_the_clipper_find_every_overlap(count):
    rng = np.random.default_rng(count)
    low, voter = rng.integers(0, 30, (count, 2)) * 1.0, rng.integers(0, 4, count)
    high = low + rng.integers(1, 20, (count, 2))
    common = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(axis=2)
    area = (high - low).prod(axis=1)
    expected = np.triu(common / (area[:, None] + area - common) * (voter[:, None] != voter))
    bounds = np.c_[low, high]
    links, found = sweeping.overlaps(bounds, voter, Scene()), np.zeros((count, count))
    found[links.first, links.second] = links.similarity
    np.testing.assert_allclose(found, expected)
    corners = np.ascontiguousarray(bounds[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])
    np.testing.assert_allclose(convex_iou(corners, links.first, links.second, areas(corners)), links.similarity)


def test_a_heap_of_regions_is_matched_within_the_limit_and_named():
    scene, voter = Scene(), np.fromiter(itertools.islice(itertools.cycle(range(3)), 3000), np.int64)
    links = sweeping.overlaps(np.tile([0.0, 0, 1, 1], (3000, 1)), voter, scene)
    assert 0 < len(links.first) <= sweeping.MAX_OVERLAPS
    assert [entry.reason for entry in scene.left_out] == [sweeping.TOO_CROWDED]
