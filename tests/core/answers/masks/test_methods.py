"""What each mask method promises, on shapes whose answer is plain to see."""

from itertools import permutations
from typing import get_args

import cv2
import numpy as np
import pytest

from labelquorum.answers.masks.arrays import vote_masks
from labelquorum.errors import InputError
from labelquorum.settings import MaskMethod
from tests.support.masks import blank, block, disc, iou, noise, pieces_and_holes

METHODS = get_args(MaskMethod)


def shifts(seed, spread, count=5):
    return np.random.default_rng(seed).integers(-spread, spread + 1, (count, 2)).tolist()


def curve(dx, dy):
    x = np.arange(15, 105)
    points = np.c_[x + dx, 60 + dy + 20 * np.sin(x / 12)].astype(np.int32)
    return cv2.polylines(blank(), [points], False, 1, 2) > 0


@pytest.mark.parametrize("method", METHODS)
def test_unanimous_and_lone_votes_come_back_unchanged(method):
    rng = np.random.default_rng(0)
    for mask in [blank() > 0, blank() == 0, *(noise(rng)[0] for _ in range(12))]:
        for count in (1, 2, 3):
            assert np.array_equal(vote_masks([mask] * count, method), mask)


@pytest.mark.parametrize("method", METHODS)
def test_order_changes_nothing_and_no_pixel_is_made_up(method):
    rng = np.random.default_rng(1)
    for count in (2, 3) * 4:
        masks = noise(rng, count)
        first, *others = (vote_masks(order, method) for order in permutations(masks))
        assert all(np.array_equal(first, other) for other in others)
        assert not (first & ~np.any(masks, axis=0)).any()


@pytest.mark.parametrize(
    ("draw", "expected"),
    [(lambda dx, dy: disc(60 + dx, 60 + dy, 35, 2), (1, 1)), (curve, (1, 0))],
    ids=["ring", "curve"],
)
def test_thin_shapes_that_a_pixel_vote_breaks_stay_whole(draw, expected):
    votes = [[draw(*shift) for shift in shifts(seed, 3)] for seed in range(20)]
    assert sum(pieces_and_holes(vote_masks(masks, "majority")) != expected for masks in votes) > 12
    assert [pieces_and_holes(vote_masks(masks)) for masks in votes] == [expected] * 20


@pytest.mark.parametrize("votes", [2, 3, 5])
def test_a_line_stands_whole_though_its_tracings_share_no_pixel(votes):
    masks = [np.eye(120, k=3 * k, dtype=bool) for k in range(votes)]
    found = vote_masks(masks)
    assert pieces_and_holes(found) == (1, 0)
    assert 100 < found.sum() <= 120


def test_a_small_hole_stays_open_though_everyone_put_it_elsewhere():
    masks = [disc(60, 60, 40) & ~disc(x, 60, 3) for x in (52, 60, 68)]
    assert pieces_and_holes(vote_masks(masks, "majority")) == (1, 0)
    assert pieces_and_holes(vote_masks(masks)) == (1, 1)


def test_near_touching_objects_stay_apart():
    for seed in range(20):
        masks = [disc(39 + dx, 60 + dy, 19) | disc(80 + dx, 60 + dy, 19) for dx, dy in shifts(seed, 3, 2 + seed % 4)]
        assert pieces_and_holes(vote_masks(masks)) == (2, 0)


def test_objects_that_different_annotators_missed_stay_apart_too():
    left, right = block(10, 20, 59, 90), block(61, 20, 110, 90)
    masks = [left | right, *[block(10, 20, 62, 90)] * 2, *[block(58, 20, 110, 90)] * 2]
    assert pieces_and_holes(vote_masks(masks)) == (2, 0)


def test_the_majority_decides_between_one_object_and_two():
    apart = disc(39, 60, 19) | disc(80, 60, 19)
    joined = apart | block(50, 50, 70, 70)
    assert np.array_equal(vote_masks([apart, apart, joined]), apart)
    found = vote_masks([apart, joined, joined])
    assert pieces_and_holes(found) == (1, 0)
    assert iou(found, joined) > 0.99


def test_a_branch_stays_whole_though_everyone_broke_it_in_another_place():
    tree = block(10, 58, 110, 61) | block(58, 10, 61, 110)
    masks = [tree & ~disc(x, y, 4) for x, y in ((30, 59), (59, 30), (90, 59))]
    assert np.array_equal(vote_masks(masks), tree)


def test_a_thin_spur_that_most_drew_is_not_smoothed_away():
    spur = block(60, 59, 118, 61)
    masks = [disc(40, 60, 26) | spur, disc(42, 60, 30) | spur, disc(40, 62, 34)]
    found = vote_masks(masks)
    assert found[spur].mean() > 0.9
    assert pieces_and_holes(found) == (1, 0)


def test_no_specks_or_holes_are_invented():
    rng = np.random.default_rng(2)
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)

    def ragged():
        points = 60 + rng.uniform(25, 50, (60, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        outer = cv2.findContours(cv2.fillPoly(blank(), [points.astype(np.int32)], 1), cv2.RETR_EXTERNAL, 1)[0]
        return cv2.drawContours(blank(), outer, -1, 1, -1) > 0

    votes = [[ragged() for _ in range(2 + trial % 4)] for trial in range(20)]
    assert sum(pieces_and_holes(vote_masks(masks, "majority")) != (1, 0) for masks in votes) > 12
    assert [pieces_and_holes(vote_masks(masks)) for masks in votes] == [(1, 0)] * 20


@pytest.mark.parametrize("votes", [2, 3])
def test_one_annotators_speck_and_pinhole_are_dropped(votes):
    clean = disc(60, 60, 30)
    careless = (clean | disc(5, 5, 2)) & ~disc(60, 60, 1)
    assert np.array_equal(vote_masks([careless] + [clean] * (votes - 1)), clean)


@pytest.mark.parametrize("scale", [1, 8])
def test_with_two_annotators_the_outline_lies_midway(scale):
    def of_radius(radius):
        return disc(60 * scale, 60 * scale, radius * scale, shape=(120 * scale, 120 * scale))

    found = vote_masks([of_radius(30), of_radius(40)])
    assert not (of_radius(33) & ~found).any()
    assert not (found & ~of_radius(37)).any()


def test_what_one_of_two_overlooked_is_kept_even_among_many_objects():
    cells = [disc(x, y, 5) for x in range(10, 120, 20) for y in range(10, 120, 20)]
    assert np.array_equal(vote_masks([np.any(cells, axis=0), np.any(cells[1:], axis=0)]), np.any(cells, axis=0))
    trunk, twig = block(58, 10, 61, 110), block(61, 50, 100, 52)
    assert np.array_equal(vote_masks([trunk | twig, trunk]), trunk | twig)


def test_two_annotators_who_each_drew_one_object_give_one():
    assert pieces_and_holes(vote_masks([disc(30, 30, 15), disc(90, 90, 20)])) == (1, 0)


def test_the_topological_vote_returns_the_central_mask():
    masks = [disc(x, 60, 30) for x in (50, 58, 70)]
    assert np.array_equal(vote_masks(masks, "topological"), masks[1])


def test_the_local_vote_takes_each_part_from_whoever_got_it_right():
    parts = [disc(15, 15, 9), disc(105, 15, 9), disc(60, 105, 9)]
    masks = [parts[0] | parts[1], parts[1] | parts[2], parts[2] | parts[0]]
    assert np.array_equal(vote_masks(masks, "local-topological"), np.any(parts, axis=0))
    assert pieces_and_holes(vote_masks(masks, "topological")) == (2, 0)


def test_arrays_of_0_and_255_are_taken():
    assert np.array_equal(vote_masks(np.array([disc(60, 60, 9)] * 2, np.uint8) * 255), disc(60, 60, 9))


@pytest.mark.parametrize(
    ("masks", "method", "message"),
    [
        ([], "hybrid", "2-D masks"),
        (blank(), "hybrid", "2-D masks"),
        ([blank(), blank(3, 3)], "hybrid", "one shape"),
        ([np.array([[0.2, 0.9]])], "hybrid", "Threshold"),
        ([np.array([[np.nan, 1]])], "hybrid", "Threshold"),
        ([blank()], "mean", "Use one of"),
    ],
)
def test_unusable_arrays_are_refused(masks, method, message):
    with pytest.raises(InputError, match=message):
        vote_masks(masks, method)


def test_each_hole_goes_by_the_vote_on_that_hole():
    organ, left, right = disc(60, 60, 55), disc(35, 60, 12), disc(85, 60, 12)
    found = vote_masks([organ & ~left, organ & ~right, organ & ~left & ~right])
    assert pieces_and_holes(found) == (1, 2)
    assert not (found & (disc(35, 60, 10) | disc(85, 60, 10))).any()
    assert np.array_equal(vote_masks([organ & ~disc(x, 60, 8) for x in (30, 60, 90)]), organ)


def test_a_slit_goes_by_the_vote_too_though_it_is_as_narrow_as_a_pinhole():
    organ, slits = disc(60, 60, 55), [block(x, 30, x + 4, 90) for x in (35, 60, 85)]
    assert np.array_equal(vote_masks([organ & ~slit for slit in slits]), organ)
    assert pieces_and_holes(vote_masks([organ & ~np.any(slits, axis=0) | slit for slit in slits])) == (1, 3)


@pytest.mark.parametrize("radii", [(6, 15, 40), (8, 20, 45), (6, 15, 15, 40, 40), (8, 9, 20, 45, 46)])
def test_of_nested_outlines_the_middle_one_stands(radii):
    found = vote_masks([disc(60, 60, radius) for radius in radii])
    assert np.sqrt(found.sum() / np.pi) == pytest.approx(np.median(radii), abs=2)


def test_a_small_object_that_most_marked_stands_though_the_marks_hardly_overlap():
    large = disc(40, 60, 35)
    found = vote_masks([large | block(100, 58, 105, 63), large | block(104, 58, 109, 63), large])
    assert pieces_and_holes(found) == (2, 0)
    assert (found & ~large).sum() == 25


@pytest.mark.parametrize("body", [disc(25, 60, 22), block(20, 2, 25, 118)], ids=["cell", "crack"])
@pytest.mark.parametrize("rows", [(56, 59, 62), (56, 61), (56, 59, None)])
def test_a_thin_part_that_most_traced_side_by_side_stands_as_one_line(body, rows):
    found = vote_masks([body | block(22, row, 95, row + 3) if row else body for row in rows])
    assert pieces_and_holes(found) == (1, 0)
    assert (found[:, 55:95].sum(axis=0) == 3).all()
