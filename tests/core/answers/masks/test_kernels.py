"""Each operation on runs gives what the obvious operation on pixels gives."""

import cv2
import numpy as np
import pytest

from labelquorum.answers.masks import growth, layers, outline, overlay, polygons, runs, topology, tracing
from labelquorum.answers.masks.runs import Box, from_pixels, stack
from labelquorum.answers.masks.smoothing import Smoothing, smoothed_vote
from labelquorum.answers.masks.summary import _similarities
from labelquorum.answers.masks.survey import _clusters
from tests.support.masks import dense, grown, noise, pieces_and_holes


def cases(count, trials=150):
    rng = np.random.default_rng(count)
    for _ in range(trials):
        masks = noise(rng, count)
        yield rng, masks, stack([from_pixels(mask) for mask in masks])


def is_mask(found, mask):
    """Equal arrays, so that the runs are also sorted, apart and not empty."""
    return np.array_equal(found, from_pixels(mask))


def test_runs_start_and_end_where_the_pixels_change():
    for _, (mask,), stacked in cases(1):
        y, x = np.nonzero(np.diff(np.pad(mask, ((0, 0), (1, 1))), axis=1))
        assert np.array_equal(stacked.edges, y * runs.ROW + x)
        assert np.array_equal(dense(stacked.edges, mask.shape), mask)
        assert runs.area(stacked.edges) == mask.sum()


def test_packing_loses_nothing_even_across_the_largest_image():
    far = np.array([0, 65_535, 3 * runs.ROW + 7, 3 * runs.ROW + 8, 65_534 * runs.ROW, 65_534 * runs.ROW + 65_535])
    for _, _, stacked in cases(3):
        masks = [*stacked.masks(), runs.EMPTY, far]
        assert all(map(np.array_equal, runs.unpack([runs.pack(mask) for mask in masks]).masks(), masks))


def test_a_packed_disc_takes_about_a_byte_for_each_edge():
    disc = from_pixels(cv2.circle(np.zeros((2000, 2000), np.uint8), (1000, 1000), 900, 1, -1))
    assert len(runs.pack(disc)) < 1.05 * len(disc)


def test_clipping_and_rescaling():
    for rng, (mask,), stacked in cases(1):
        kept = np.zeros_like(mask)
        kept[3:20, 5:17] = mask[3:20, 5:17]
        assert is_mask(runs.clipped(stacked.edges, Box(5, 3, 17, 20)), kept)
        new = tuple(rng.integers(1, 70, 2).tolist())
        y, x = ((2 * np.arange(n) + 1) * old // (2 * n) for n, old in zip(new, mask.shape, strict=True))
        assert is_mask(runs.rescaled(stacked.edges, mask.shape[::-1], new[::-1]), mask[np.ix_(y, x)])


def test_overlays():
    for rng, masks, stacked in cases(4):
        weights, each = rng.integers(1, 5, 4), stacked.masks()
        assert is_mask(overlay.at_least(*overlay.levels(stacked, weights), 5), np.tensordot(weights, masks, 1) >= 5)
        assert is_mask(layers.majority(stacked), np.sum(masks, axis=0) >= 2)
        for votes in range(1, 6):
            assert is_mask(overlay.marked_by(stacked, votes), np.sum(masks, axis=0) >= votes)
        assert is_mask(overlay.joined(each[0], each[1]), masks[0] | masks[1])
        assert is_mask(overlay.within(each[0], each[1]), masks[0] & masks[1])
        assert is_mask(overlay.without(each[0], each[1]), masks[0] & ~masks[1])
        assert overlay.intersections(stacked).tolist() == [[(a & b).sum() for a in masks] for b in masks]


def test_pieces_holes_boxes_and_neighbours():
    for _, masks, stacked in cases(2, trials=60):
        split = topology.pieces(stacked)
        found = [dense(piece, masks[0].shape) for piece in split.masks.masks()]
        assert [pieces_and_holes(piece) for piece in found] == [(1, holes) for holes in split.holes]
        assert [topology.structure(mask) for mask in stacked.masks()] == [pieces_and_holes(mask) for mask in masks]
        areas, boxes = overlay.measure(split.masks)
        assert areas.sum() == np.sum(masks)
        rectangles = [cv2.boundingRect(piece.astype(np.uint8)) for piece in found]
        assert boxes.tolist() == [[x, y, x + width, y + height] for x, y, width, height in rectangles]
        near = {(i, j): n for i, j, n in overlay.neighbours(split.masks, boxes, split.source, 10**6).tolist() if n}
        assert near == {(i, j): n for j, b in enumerate(found) for i in range(j) if (n := (found[i] & b).sum())}


def test_smoothed_vote():
    for rng, masks, stacked in cases(3):
        weights, radius = rng.integers(1, 9, 3), int(rng.integers(0, 5))
        votes, total = np.tensordot(weights, masks, 1).astype(float), int(weights.sum())
        around, count = (
            cv2.boxFilter(image, -1, (2 * radius + 1,) * 2, normalize=False, borderType=cv2.BORDER_CONSTANT)
            for image in (votes, np.ones_like(votes))
        )
        share, thin = rng.choice([0.375, 0.5, 0.625]), rng.random() < 0.3
        most = votes > total / 2
        kept = most if thin else most & ~grown((votes > 0) & ~most, 1)
        expected = (votes == total) | kept | ((votes > 0) & (around >= share * total * count))
        how = Smoothing(total, radius, share, total / 2, thin)
        found = smoothed_vote(*overlay.levels(stacked, weights), how, votes.shape[::-1])
        assert is_mask(found, expected)


def test_a_seats_pieces_count_as_one_mask():
    for rng, masks, stacked in cases(5):
        seat, weights = rng.integers(3, size=5), rng.integers(1, 9, 3)
        painted = np.array([np.any(np.array(masks)[seat == own], axis=0) for own in range(3)])
        borders = outline._borders(np.sort(overlay.events_of(*stacked, seat)), 3)
        assert outline._shared(*borders, 3).tolist() == [[(a & b).sum() for a in painted] for b in painted]
        position, level, count = outline._summed(*borders, weights)
        assert is_mask(overlay.at_least(position, level, 6), np.tensordot(weights, painted, 1) >= 6)
        assert is_mask(overlay.at_least(position, count, 2), painted.sum(axis=0) >= 2)


@pytest.mark.parametrize("patch", [0, 2])
def test_deforming_keeps_the_structure_and_moves_only_towards_the_target(patch):
    moved = 0
    for _, (template, target), stacked in cases(2):
        if template.any():
            found = dense(topology.deformed(*stacked.masks(), patch), template.shape)
            assert pieces_and_holes(found) == pieces_and_holes(template)
            assert not ((found != template) & (found != target)).any()
            moved += (found != template).any()
    assert moved > 100


def test_holes_are_the_blank_pixels_that_the_border_does_not_reach():
    for _, (mask,), stacked in cases(1):
        if mask.any():
            count, parts = cv2.connectedComponents(np.pad(~mask, 1, constant_values=1).astype(np.uint8), connectivity=4)
            expected = [from_pixels(parts[1:-1, 1:-1] == part).tolist() for part in range(2, count)]
            assert sorted(hole.tolist() for hole in topology.holes_of(stacked.edges)) == sorted(expected)


def test_what_lies_near_a_mask_and_deep_in_it():
    for rng, (first, second), stacked in cases(2):
        reach, other = int(rng.integers(4)), from_pixels(second)
        assert overlay.touch(*stacked.masks()) == (first & grown(second, 1)).any()
        assert is_mask(overlay.within(from_pixels(first), overlay.dilated(other, reach)), first & grown(second, reach))
        inner = ~grown(np.pad(~second, 1, constant_values=1), reach)[1:-1, 1:-1]
        assert is_mask(overlay.eroded(other, reach), inner)
        assert overlay.strays_from(from_pixels(first), other, reach) == (first & ~grown(second, reach)).any()


@pytest.mark.parametrize(("count", "most_cells"), [(1, 1 << 18), (2, 1 << 18), (3, 20)])
def test_free_pixels_go_to_the_mask_that_reaches_them_first(count, most_cells, monkeypatch):
    monkeypatch.setattr(growth, "_MOST_CELLS", most_cells)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for _, (*masks, free), _ in cases(count + 1, trials=60):
        masks = [mask & ~free for mask in masks]
        found, rest = growth.grown_into([from_pixels(mask) for mask in masks], from_pixels(free))
        assert sum(map(runs.area, [*found, rest])) == np.sum([*masks, free])
        for _ in range(free.sum()):
            for mask in masks:
                gain = free & (cv2.dilate(mask.astype(np.uint8), cross) > 0)
                mask |= gain
                free &= ~gain
        assert is_mask(rest, free)
        assert most_cells == 20 or all(map(is_mask, found, masks))


def test_a_traced_polygon_is_true_to_its_mask_where_it_is_asked_to_be():
    for _, (mask, exact), stacked in cases(2):
        size, (own, asked) = mask.shape[::-1], stacked.masks()
        each = [polygons.fill(*polygons.place(points, size)[:2]) for points in tracing.polygons(own, size, asked)]
        found = dense(overlay.union(each), mask.shape)
        assert np.array_equal(found & exact, mask & exact)
        assert not (found & ~grown(mask, 1)).any()


def test_clusters_are_the_connected_components_of_overlaps_and_matches():
    rng = np.random.default_rng(0)
    for _ in range(50):
        near, (found, label) = rng.integers(0, (12, 12, 2), (15, 3)), rng.integers(0, (6, 2), (12, 2)).T.copy()
        i, j, common = near.T
        linked = np.eye(12)
        np.add.at(linked, (i, j), (label[i] == label[j]) & ((common > 0) | (found[i] == found[j])))
        reached = np.linalg.matrix_power(linked + linked.T, 12) > 0
        assert np.array_equal(_clusters(near, found, label), reached.argmax(axis=1))


def test_staple_on_atoms_is_staple_on_pixels():
    rng = np.random.default_rng(0)
    for voters in (3, 6, 70):
        truth = cv2.circle(np.zeros((40, 50), np.uint8), (25, 20), 12, 1, -1) > 0
        masks = [truth ^ (rng.random(truth.shape) < rng.uniform(0.02, 0.3)) for _ in range(voters)]
        votes = np.reshape(masks, (voters, -1))
        chance, prior = votes.mean(axis=0), votes.mean()
        for _ in range(200):
            hit, stray = ((votes @ side / side.sum())[:, None] for side in (chance, 1 - chance))
            inside, outside = (np.where(votes, rate, 1 - rate).prod(axis=0) for rate in (hit, stray))
            chance = prior * inside / (prior * inside + (1 - prior) * outside)
        found = layers.staple(stack([from_pixels(mask) for mask in masks]), (50, 40))
        assert is_mask(found, chance.reshape(truth.shape) >= 0.5)


def test_similarities_are_the_mean_iou_over_the_labels_that_either_used():
    for rng, masks, _ in cases(6, trials=40):
        drawn = np.reshape(masks, (2, 3, -1)) & (rng.random((2, 3, 1)) < 0.6)
        expected = [
            np.mean([(on[i] & on[j]).sum() / (on[i] | on[j]).sum() for on in drawn if (on[i] | on[j]).any()] or [1])
            for i, j in ((0, 1), (0, 2), (1, 2))
        ]
        assert np.allclose(_similarities(drawn.astype(np.int64) @ drawn.transpose(0, 2, 1)), expected)
