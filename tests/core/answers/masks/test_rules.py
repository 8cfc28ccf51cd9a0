"""The ground rules of the default method, on simulated drawings that are messier than any team's."""

import os
from typing import get_args

import cv2
import numpy as np
import pytest

from labelquorum.settings import MaskMethod
from tests.support.masks import blank, block, brush, grown, iou, merged, painted, polygon
from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.simulated import CASES

SIDE = 48
SHAPE = SIDE, SIDE
NAMES = ("Cat", "Dog", "Bird")
TASKS = int(os.environ.get("LABELQUORUM_FUZZ_TRIALS", 1500)) // 25


def field(rng, grain):
    smooth = cv2.GaussianBlur(rng.normal(size=SHAPE), (0, 0), grain)
    return (smooth - smooth.mean()) / smooth.std()


def segments(rng, centres):
    """Each pixel's nearest centre, as one hand draws it."""
    moved = centres + rng.normal(0, 2, centres.shape)
    return ((np.indices(SHAPE).T[..., None, :] - moved) ** 2).sum(axis=-1).argmin(axis=-1)


def tiles(rng, voters):
    """Classes that fill the image."""
    centres, names = rng.random((7, 2)) * SIDE, rng.choice(NAMES, 7)
    for _ in range(voters):
        image = np.where(rng.random(7) < 0.3, rng.choice(NAMES, 7), names)[segments(rng, centres)]
        yield [brush(image == name, name, name) for name in NAMES]


def instances(rng, voters):
    """Touching regions, which people overlook, merge and label differently."""
    centres, names, ground = rng.random((7, 2)) * SIDE, rng.choice(NAMES[:2], 7), field(rng, 5)
    for _ in range(voters):
        owner = np.where(rng.random(7) < 0.25, rng.integers(-1, 7, 7), np.arange(7))
        image = np.where(ground + 0.3 * field(rng, 2) > -0.6, owner[segments(rng, centres)], -1)
        given = np.where(rng.random(7) < 0.15, rng.choice(NAMES, 7), names)
        yield [brush(image == k, str(given[k]), str(k)) for k in range(7)]


def layers(rng, voters):
    """Labels that overlap, from specks and thin lines to blobs."""
    grain, noise = rng.uniform(0.6, 5), rng.uniform(0.1, 1)
    fields = [field(rng, grain) for _ in range(rng.integers(1, 4))]
    for _ in range(voters):
        seen = [true + noise * field(rng, grain) for true in fields]
        yield [brush(abs(f) < 0.3 if k == 1 else f > 0.3, NAMES[k], str(k)) for k, f in enumerate(seen)]


def outlines(rng, voters):
    """Crowded polygons. In half of the images, nobody lets two of them overlap."""
    centres, names, apart = rng.uniform(15, 85, (8, 2)), rng.choice(NAMES[:2], 8), rng.random() < 0.5
    angles = np.linspace(0, 2 * np.pi, 7, endpoint=False)
    for _ in range(voters):
        vote, taken = [], blank(*SHAPE) > 0
        for k in rng.permutation(8)[:7]:
            corners = (
                centres[k] + rng.normal(0, 3, 2) + rng.uniform(9, 18, (7, 1)) * np.c_[np.cos(angles), np.sin(angles)]
            )
            region = polygon(corners.tolist(), str(names[k] if rng.random() < 0.85 else NAMES[2]), str(k), SHAPE)
            if not (apart and (taken & painted(region)).any()):
                vote.append(region)
                taken |= painted(region)
        yield vote


def depth(regions):
    """(labels, height, width): how many regions of each label hold each pixel."""
    found = np.zeros((len(NAMES), *SHAPE), int)
    for region in regions:
        found[NAMES.index(region["value"][region["type"]][0])] += painted(region)
    return found


def project(draw, seed, **settings):
    """For each task, the depth of each vote and of the consensus. Some votes are empty."""
    rng = np.random.default_rng(seed)
    given = [[vote if rng.random() > 0.08 else [] for vote in draw(rng, rng.integers(2, 6))] for _ in range(TASKS)]
    tasks = [task_with(*votes) | {"id": number} for number, votes in enumerate(given)]
    found = analysis_of(CASES["polygons" if draw is outlines else "brush"].config, tasks, **settings).merged
    return [
        (np.array([depth(vote) for vote in votes]), depth(as_json(found[n].result))) for n, votes in enumerate(given)
    ]


@pytest.fixture(scope="module", params=[tiles, instances, layers, outlines], ids=lambda draw: draw.__name__)
def tasks(request):
    """The third entry is how far, in pixels, a traced polygon may stray from its mask where no rule is at stake."""
    return [(*task, int(request.param is outlines)) for task in project(request.param, seed=0)]


def test_a_pixel_that_everyone_gave_a_label_keeps_it(tasks):
    for votes, found, _ in tasks:
        assert not (votes.all(axis=0) & (found == 0)).any()


def test_no_pixel_gets_a_label_that_nobody_gave_it(tasks):
    for votes, found, slack in tasks:
        assert not ((found > 0) & ~np.array([grown(mask, slack) for mask in votes.any(axis=0)])).any()


def test_there_is_no_gap_where_every_vote_has_paint(tasks):
    for votes, found, _ in tasks:
        assert not (votes.any(axis=1).all(axis=0) & ~found.any(axis=0)).any()


def test_regions_overlap_only_where_they_do_in_a_vote(tasks):
    for votes, found, _ in tasks:
        assert not ((found.sum(axis=0) > 1) & (votes.sum(axis=1) < 2).all(axis=0)).any()


def test_the_labels_on_a_pixel_are_those_of_one_vote(tasks):
    for votes, found, slack in tasks:
        assert slack or ((votes > 0) >= (found > 0)).all(axis=1).any(axis=0).all()


def test_an_object_that_most_marked_stands(tasks):
    """It is a part with room for 7 x 7 pixels that most gave one label. The label model may rename it."""
    for votes, found, _ in tasks:
        for most in 2 * (votes > 0).sum(axis=0) > len(votes):
            count, parts = cv2.connectedComponents(most.astype(np.uint8))
            for part in (parts == number for number in range(1, count)):
                assert grown(~part, 3).all() or found.any(axis=0)[part].mean() > 0.5


@pytest.mark.parametrize("draw", [tiles, instances, layers, outlines])
@pytest.mark.parametrize("voters", [1, 3])
def test_a_lone_vote_and_equal_votes_come_back_region_for_region(draw, voters):
    rng = np.random.default_rng(1)
    for vote in (next(draw(rng, 1)) for _ in range(8)):
        config = CASES["polygons" if draw is outlines else "brush"].config
        found = as_json(analysis_of(config, [task_with(*[vote] * voters)]).merged[1].result)
        # A polygon that leaves the image is traced anew.
        inside = [r for r in vote if painted(r).any() and np.all(abs(np.array(r["value"].get("points", 0)) - 50) <= 50)]
        assert len(found) >= len(inside)
        assert all(region["value"] in [other["value"] for other in found] for region in inside)


@pytest.mark.parametrize("method", sorted(set(get_args(MaskMethod)) - {"hybrid"}))
def test_no_method_gives_a_pixel_two_classes_where_no_vote_does(method):
    assert all(found.sum(axis=0).max() <= 1 for _, found in project(tiles, seed=2, mask_method=method))


@pytest.mark.parametrize("draw", [tiles, instances, layers, outlines])
def test_the_order_of_votes_and_regions_changes_nothing(draw):
    rng, case = np.random.default_rng(3), "polygons" if draw is outlines else "brush"
    for _ in range(TASKS // 6):
        votes = list(draw(rng, rng.integers(2, 6)))
        found, again = (merged(*each, case=case)[1] for each in (votes, [vote[::-1] for vote in votes[::-1]]))
        assert [region["value"] for region in found] == [region["value"] for region in again]


@pytest.mark.parametrize("border", [56, 64])
def test_neighbours_whose_labels_two_voters_swap_stay_two_regions_with_a_label_each(border):
    left, right = block(10, 30, 60, 90), block(60, 30, 110, 90)
    other = [brush(block(10, 31, border, 91), "Dog", "a"), brush(block(border, 31, 110, 91), "Cat", "b")]
    found = merged([brush(left, "Cat", "a"), brush(right, "Dog", "b")], other)[1]
    assert sorted(region["value"]["brushlabels"] for region in found) == [["Cat"], ["Dog"]]
    assert all(max(iou(painted(region), square) for region in found) > 0.85 for square in (left, right))


@pytest.mark.parametrize("voters", [2, 3, 4])
def test_polygons_that_tile_come_back_without_slivers(voters):
    """Twelve parcels with shared corners. One label in twenty is wrong."""
    rng, tasks = np.random.default_rng(voters), []
    for number in range(25):
        grid = np.stack(np.meshgrid(np.linspace(8, 92, 5), np.linspace(8, 92, 4), indexing="ij"), axis=-1)
        grid, names, votes = grid + rng.normal(0, 2.5, grid.shape), rng.choice(NAMES[:2], (4, 3)), []
        for _ in range(voters):
            at, given = grid + rng.normal(0, 0.6, grid.shape), np.where(rng.random((4, 3)) < 0.05, NAMES[2], names)
            rings = {(x, y): np.r_[at[x : x + 2, y], at[x : x + 2, y + 1][::-1]] for x, y in np.ndindex(4, 3)}
            votes.append([polygon(ring.tolist(), str(given[k]), str(k), (400, 300)) for k, ring in rings.items()])
        tasks.append(task_with(*votes) | {"id": number})
    found = analysis_of(CASES["polygons"].config, tasks).merged
    # A corner that everyone gave a wrong label, each through another parcel, must stand. That is rare, and doubted.
    others = [found[number] for number in range(25) if len(as_json(found[number].result)) != 12]
    assert [task.verdict.doubted for task in others] in ([], [True])
