"""Masks and polygons through the pipeline."""

import base64
import json
import os
import struct
import tracemalloc
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from labelquorum.answers.masks import drawing, polygons, rle, runs, survey, tracing
from labelquorum.answers.masks.kind import TOO_MANY_PAIRS, TOO_MANY_PIECES
from labelquorum.answers.protocol import MALFORMED, UNKNOWN_LABEL
from labelquorum.settings import MaskMethod
from labelquorum.stats.describe import headline
from tests.support.masks import (
    blank,
    block,
    brush,
    dense,
    disc,
    grown,
    iou,
    merged,
    noise,
    painted,
    pieces_and_holes,
    polygon,
)
from tests.support.pipeline import analysis_of, as_json, as_results, task_with
from tests.support.simulated import CASES, CHOICES, LABELS, result, view

EDITOR = Path(__file__).parents[5] / "shared" / "editor-results"
DRAWN = [path for start in ("brush", "bitmask", "polygon") for path in sorted(EDITOR.glob(f"{start}*.json"))]
SQUARE = [[20, 20], [60, 20], [60, 80], [20, 80]]
CAT = disc(60, 60, 30)

every_method = pytest.mark.parametrize("method", get_args(MaskMethod))


def notes(analysis, reason):
    return [entry.detail for entry in analysis.summaries[0].left_out if entry.reason == reason]


def evidence_of(analysis):
    items = [item for summary in analysis.summaries for item in summary.items["c"]]
    return analysis.pipeline.form.questions["c"].kind.evidence(items, analysis.fit["c"])


def figure(evidence, name, label=None):
    (ratio,) = [r for r in evidence.ratios if (r.name, r.label) == (name, label)]
    if ratio.annotator is not None:
        return (
            np.bincount(ratio.annotator, ratio.numerator) / np.bincount(ratio.annotator, ratio.denominator)
        ).tolist()
    return ratio.numerator.sum() / ratio.denominator.sum()


@every_method
@pytest.mark.parametrize("path", DRAWN, ids=lambda path: path.stem)
def test_what_the_editor_drew_comes_back_the_same(path, method):
    saved = json.loads(path.read_bytes())
    vote = saved["annotation"]["result"]
    analysis = analysis_of(saved["label_config"], [task_with(vote, vote, data=saved["data"])], mask_method=method)
    ((name, kind),) = analysis.pipeline.form.regions.items()
    both = (analysis.pipeline.answer(name, r, None, b"{}") for r in (as_results(vote), analysis.merged[1].result))
    assert analysis.summaries[0].left_out == ()
    assert kind.similarity(*both) == 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda r: r["value"].update(rle=[7000, 40, 7360]), "plain run lengths"),
        (lambda r: r["value"].update(rle=[12, 40, 80, 40, 80, 40, 80, 9]), "header"),
        (lambda r: r["value"].update(rle=r["value"]["rle"][:-9]), "cut short"),
        (lambda r: r.update(original_width=121), "header"),
        (lambda r: r.update(original_width=60_000, original_height=60_000), "limits"),
        (lambda r: r.pop("original_width"), "original_width"),
        (lambda r: r.update(value={"other": {"rle": r["value"]["rle"]}}), "needs `rle`"),
    ],
)
def test_a_bad_region_is_refused_by_name_and_the_rest_is_kept(damage, message):
    bad = brush(disc(10, 10, 5), region="bad")
    damage(bad)
    analysis, (region,) = merged([brush(CAT), bad])
    (detail,) = notes(analysis, MALFORMED)
    assert "region bad" in detail
    assert message in detail
    assert np.array_equal(painted(region), CAT)


def test_a_huge_png_is_refused_from_its_header():
    header = b"\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR" + struct.pack(">II", 50_000, 50_000)
    huge = result("bitmasklabels", {"imageDataURL": "data:image/png;base64," + base64.b64encode(header).decode()})
    analysis, _ = merged([huge], [], case="bitmask")
    assert "50,000 x 50,000" in notes(analysis, MALFORMED)[0]


def test_regions_past_an_annotations_limits_are_refused(monkeypatch):
    monkeypatch.setattr(drawing, "MAX_RASTER_PIXELS", 8_000)
    analysis, found = merged([polygon(SQUARE), polygon(SQUARE, "Dog")], case="polygons")
    assert (len(found), len(notes(analysis, MALFORMED))) == (1, 1)
    monkeypatch.setattr(drawing, "MAX_MASK_RUNS", 100)
    analysis, found = merged([brush(CAT), brush(CAT, "Dog")])
    assert (len(found), len(notes(analysis, MALFORMED))) == (1, 1)


def test_past_the_limit_on_pieces_regions_are_matched_whole(monkeypatch):
    monkeypatch.setattr(survey, "MAX_MASK_PIECES", 3)
    two = disc(20, 20, 9) | disc(80, 80, 9)
    analysis, (region,) = merged([brush(two)], [brush(two)])
    assert notes(analysis, TOO_MANY_PIECES)
    assert np.array_equal(painted(region), two)


def test_the_limit_on_pairs_is_reported(monkeypatch):
    monkeypatch.setattr(survey, "MAX_MASK_PAIRS", 2)
    assert notes(merged(*[[brush(CAT)]] * 3)[0], TOO_MANY_PAIRS)


@every_method
@pytest.mark.parametrize("case", ["brush", "polygons"])
def test_scribbles_merge_to_the_same_readable_answer_in_any_order(case, method):
    rng = np.random.default_rng(5)
    for _ in range(int(os.environ.get("LABELQUORUM_FUZZ_TRIALS", 1500)) // 100):
        votes = [[] for _ in range(rng.integers(1, 6))]
        for number, mask in enumerate(noise(rng, rng.integers(1, 10))):
            named = str(rng.choice(["Cat", "Dog"])), str(number)
            points = rng.uniform(-10, 110, (rng.integers(3, 8), 2)).tolist()
            votes[rng.integers(len(votes))].append(brush(mask, *named) if case == "brush" else polygon(points, *named))
        analysis, found = merged(*votes, case=case, mask_method=method)
        again = merged(*(vote[::-1] for vote in votes[::-1]), case=case, mask_method=method)[1]
        assert [region["value"] for region in found] == [region["value"] for region in again]
        assert merged([region | {"id": "r"} for region in found], case=case)[0].summaries[0].left_out == ()
        assert all(np.all(ratio.numerator <= ratio.denominator + 1e-9) for ratio in evidence_of(analysis).ratios)


@every_method
def test_a_mask_costs_its_outline_and_not_its_area(method):
    def vote(inset):
        rows = np.arange(inset, 16_000 - inset)[:, None] * runs.ROW
        numbers = json.loads(rle.encode((rows + np.array((inset, 16_000 - inset))).ravel(), (16_000, 16_000)))
        value = {"format": "rle", "rle": numbers, "brushlabels": ["Cat"]}
        return [result("brushlabels", value, original_width=16_000, original_height=16_000)]

    votes = vote(10), vote(20), vote(30)
    merged([brush(CAT)], [brush(CAT)], mask_method=method)
    tracemalloc.start()
    analysis, _ = merged(*votes, mask_method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert analysis.merged[1].verdict.agreement > 0.99
    assert peak < 16_000**2 / 8


def test_an_erased_region_is_a_vote_for_nothing():
    analysis, found = merged([brush(blank() > 0)], [], [brush(CAT)])
    assert (found, analysis.summaries[0].left_out) == ([], ())
    assert analysis.merged[1].verdict.agreement == pytest.approx(1 / 3)


@every_method
def test_it_does_not_matter_how_one_label_is_spread_over_regions(method):
    one, other = disc(25, 25, 15), disc(85, 85, 15)
    analysis, found = merged([brush(one | other)], [brush(one), brush(other, region="s")], mask_method=method)
    assert analysis.merged[1].verdict.agreement == 1
    assert np.array_equal(np.sum([painted(region) for region in found], axis=0), one | other)


@every_method
def test_labels_are_independent_layers(method):
    vote = [brush(CAT), brush(disc(60, 60, 25), "Dog", "s")]
    _, found = merged(vote, vote, vote[:1], mask_method=method)
    assert {r["value"]["brushlabels"][0]: painted(r).sum() for r in found} == {"Cat": 2821, "Dog": 1961}


def test_touching_regions_stay_separate_objects():
    vote = [brush(block(10, 10, 50, 50)), brush(block(50, 10, 90, 50), region="s")]
    assert [painted(region).sum() for region in merged(vote, vote, vote)[1]] == [1600, 1600]


@pytest.mark.parametrize("width", [90, 6], ids=["half", "small part"])
@pytest.mark.parametrize("gap", [2, 9])
def test_a_part_that_most_painted_stands_though_one_of_them_left_a_gap(width, gap):
    shape = 200, 240
    left, right = block(20, 50, 110, 140, shape), block(110 + gap, 50, 110 + gap + width, 140, shape)
    whole = block(20, 50, 110 + gap + width, 140, shape)
    _, (region,) = merged([brush(whole)], [brush(left | right)], [brush(left)])
    assert painted(region)[left].all()
    assert painted(region)[right & ~grown(left, gap + 1)].all()
    assert not (painted(region) & ~whole).any()


def test_a_cut_that_changes_few_pixels_hardly_lowers_the_score():
    whole = block(10, 10, 110, 90)
    cut = [whole & ~block(x, 0, x + 1, 99) for x in (30, 60, 90)]
    assert merged([brush(whole)], [brush(cut[0] & cut[1])], [brush(cut[2])])[0].merged[1].verdict.score > 0.9


def strips(*cuts):
    """A bar in touching regions that end at these columns."""
    return [brush(block(a, 10, b, 50), region=str(a)) for a, b in pairwise((10, *cuts, 100))]


@pytest.mark.parametrize(
    ("cuts", "widths"),
    [
        ([(54,), (56,), ()], [44, 46]),
        ([(50,), (), ()], [90]),
        ([(40,), (70,), (40, 70)], [30, 30, 30]),
        ([(50,), (55,), (60,)], [45, 45]),
    ],
    ids=["most split", "most merge", "each merges another pair", "the median border"],
)
def test_the_vote_decides_splits_and_merges_and_the_whole_stays_covered(cuts, widths):
    found = [painted(region) for region in merged(*(strips(*own) for own in cuts))[1]]
    assert sorted(mask.any(axis=0).sum() for mask in found) == widths
    assert np.array_equal(np.sum(found, axis=0), block(10, 10, 100, 50))


def test_an_object_stands_if_most_marked_it_with_other_labels_and_in_other_pieces():
    _, found = merged(strips(), [r | {"value": r["value"] | {"brushlabels": ["Dog"]}} for r in strips(40, 70)], [])
    assert np.array_equal(np.sum([painted(region) for region in found], axis=0), block(10, 10, 100, 50))


def test_a_dispute_over_the_label_is_not_a_missed_object():
    analysis, (region,) = merged([brush(CAT)], [brush(CAT)], [brush(CAT, "Wolf")])
    assert region["value"]["brushlabels"] == ["Cat"]
    assert "3 of 3 votes" in region["meta"]["text"][0]
    assert notes(analysis, UNKNOWN_LABEL)


def test_an_object_with_three_labels_gets_one_and_no_fringe_of_another():
    votes = ([brush(disc(x, y, 30), name)] for x, y, name in ((57, 60, "Cat"), (63, 60, "Dog"), (60, 65, "Bird")))
    assert len(merged(*votes)[1]) == 1


def test_a_resized_image_is_rescaled_and_a_rotated_one_is_reported():
    mask = block(10, 20, 50, 40, (60, 90))
    doubled = mask.repeat(2, axis=0).repeat(2, axis=1)
    analysis, (region,) = merged([brush(mask.T, region="turned")], [brush(mask)], [brush(doubled)], [brush(mask)])
    assert np.array_equal(painted(region), mask)
    assert analysis.merged[1].verdict.agreement == 1
    assert notes(analysis, drawing.OTHER_SHAPE) == ["c, region turned: 60 x 90, not 90 x 60"]
    assert len(evidence_of(analysis).pairs.similarity) == 3
    sketches = analysis.pipeline.form.regions["c"].sketch(analysis.summaries[0].items["c"][0].summary)
    assert [len(sketch.outlines) for sketch in sketches] == [0, 1, 1, 1]


@every_method
def test_a_polygon_project_gets_polygons_back(method):
    votes = [[polygon((np.array(SQUARE) + shift).tolist())] for shift in ((0, 4), (2, 0), (4, 2))]
    analysis, (region,) = merged(*votes, case="polygons", mask_method=method)
    assert (region["type"], region["value"]["closed"]) == ("polygonlabels", True)
    assert len(region["value"]["points"]) <= 16
    middle, found = (
        analysis.pipeline.answer("c", as_results([r]), None, b"{}")
        for r in (polygon((np.array(SQUARE) + 2).tolist()), region)
    )
    assert analysis.pipeline.form.regions["c"].similarity(middle, found) > 0.9


@every_method
@pytest.mark.parametrize(
    "points",
    [
        [[-30, -30], [150, 10], [50, 1e300]],
        [[10, 10], [90, 90], [90, 10], [10, 90]],
        [[10, 10], [10, 10], [10, 10]],
    ],
    ids=["outside", "self-crossing", "no area"],
)
def test_odd_polygons_are_clipped_and_merged(points, method):
    nudged = (np.array(points) + 0.2).tolist()
    analysis, found = merged([polygon(points)], [polygon(nudged)], case="polygons", mask_method=method)
    corners = np.concatenate([region["value"]["points"] for region in found])
    assert analysis.summaries[0].left_out == ()
    assert 0 <= corners.min() <= corners.max() <= 100


def test_a_hole_survives_in_a_polygon():
    ring = disc(60, 60, 40) & ~disc(60, 60, 20)
    (points,) = tracing.polygons(runs.from_pixels(ring), (120, 120))
    again = dense(polygons.fill(*polygons.place(points, (120, 120))[:2]), ring.shape)
    assert pieces_and_holes(again) == (1, 1)
    assert iou(again, ring) > 0.96


def test_polygons_need_no_image_size():
    bare = {key: value for key, value in polygon(SQUARE).items() if not key.startswith("original")}
    _, (region,) = merged([bare], [bare], case="polygons")
    assert region["value"]["points"] == SQUARE
    assert "original_width" not in region
    assert merged([bare], [polygon(SQUARE)], case="polygons")[0].merged[1].verdict.agreement > 0.95


def test_the_magic_wand_with_and_without_labels():
    config = view("image", f'<MagicWand name="c" toName="o"/><Labels name="l" toName="o">{LABELS}</Labels>')
    wand = brush(CAT) | {"type": "magicwand"}
    del wand["value"]["brushlabels"]
    named = [wand, wand | {"from_name": "l", "type": "labels", "value": wand["value"] | {"labels": ["Dog"]}}]
    shape, label = as_json(analysis_of(config, [task_with(named, named)]).merged[1].result)
    assert (shape["type"], label["id"], label["value"]["labels"]) == ("magicwand", shape["id"], ["Dog"])
    (shape,) = as_json(analysis_of(config, [task_with([wand], [wand])]).merged[1].result)
    assert np.array_equal(painted(shape), CAT)


@every_method
@pytest.mark.parametrize("second", ["Cat", "Dog"])
def test_answers_about_a_region_follow_it(method, second):
    config = view(
        "image",
        f'<BrushLabels name="c" toName="o">{LABELS}</BrushLabels>'
        f'<Choices name="q" toName="o" perRegion="true">{CHOICES}</Choices>',
    )

    def vote(small, large):
        said = [result("choices", {"choices": [c]}, region, "q") for c, region in (("Bird", small), ("Dog", large))]
        return [brush(disc(20, 20, 9), "Cat", small), brush(CAT, second, large), *said]

    found = as_json(
        analysis_of(config, [task_with(vote("a", "b"), vote("b", "a"))], mask_method=method).merged[1].result
    )
    assert {r["value"]["choices"][0]: painted(r).sum() for r in found if r["from_name"] == "q"} == {
        "Bird": 253,
        "Dog": 2821,
    }


def test_answers_about_touching_regions_follow_them_though_someone_merged_the_two():
    config = view(
        "image",
        f'<BrushLabels name="c" toName="o">{LABELS}</BrushLabels>'
        f'<Choices name="q" toName="o" perRegion="true">{CHOICES}</Choices>',
    )

    def vote(cuts, *said):
        regions = strips(*cuts)
        return regions + [result("choices", {"choices": [c]}, r["id"], "q") for r, c in zip(regions, said, strict=True)]

    votes = vote([40], "Bird", "Dog"), vote([40], "Bird", "Dog"), vote([], "Dog")
    found = as_json(analysis_of(config, [task_with(*votes)]).merged[1].result)
    widths = {r["value"]["choices"][0]: painted(r).any(axis=0).sum() for r in found if r["from_name"] == "q"}
    assert widths == {"Bird": 30, "Dog": 60}


def test_a_label_that_costs_put_above_the_majority_is_given_to_the_whole_object():
    votes = [brush(CAT)], [brush(CAT)], [brush(CAT, "Dog")]
    _, (region,) = merged(*votes, costs={"c": {"Dog": 1000}})
    assert region["value"]["brushlabels"] == ["Dog"]
    assert np.array_equal(painted(region), CAT)


def test_a_coin_flip_about_an_object_is_doubted():
    assert merged([brush(CAT)], [brush(CAT, "Dog")])[0].merged[1].verdict.doubted
    assert not merged([brush(CAT)], [brush(disc(61, 60, 30))])[0].merged[1].verdict.doubted


def test_a_tie_between_classes_on_part_of_a_piece_is_doubted_and_a_shifted_border_is_not():
    def verdict(*borders):
        votes = ([brush(block(0, 0, x, 120)), brush(block(x, 0, 120, 120), "Dog", "s")] for x in borders)
        return merged(*votes)[0].merged[1].verdict

    assert (verdict(50, 70).tie, verdict(50, 70).doubted) == (True, True)
    assert (verdict(58, 62).tie, verdict(58, 62).doubted) == (False, False)


@every_method
def test_figures_worked_out_by_hand(method):
    whole, half, stray = block(0, 0, 20, 20), block(0, 0, 20, 10), block(50, 50, 60, 60)
    votes = [brush(whole)], [brush(whole)], [brush(half), brush(stray, "Dog", "s")]
    evidence = evidence_of(merged(*votes, mask_method=method)[0])
    assert headline(evidence)[1].lower == pytest.approx(1 / 6)
    assert figure(evidence, "pixel_error_floor") == pytest.approx((200 + 100) / (3 * 500))
    assert figure(evidence, "iou", "Cat") == pytest.approx((1 + 1 / 2 + 1 / 2) / 3)
    assert figure(evidence, "dice", "Cat") == pytest.approx((1 + 2 / 3 + 2 / 3) / 3)
    assert figure(evidence, "iou", "Dog") == 0


def test_disagreement_on_structure_is_told_apart():
    whole = block(10, 10, 90, 50)
    votes = whole, whole & ~block(60, 0, 62, 99), whole & ~disc(30, 30, 4)
    evidence = evidence_of(merged(*([brush(mask)] for mask in votes))[0])
    for name in ("pieces_disagreement", "holes_disagreement", "split_merge_disagreement"):
        assert figure(evidence, name) == pytest.approx(2 / 3)
    assert (figure(evidence, "splits"), figure(evidence, "merges")) == ([0, 1, 0], [0.5, 0, 0.5])


def test_the_careful_annotator_comes_to_weigh_more():
    rng = np.random.default_rng(0)

    def task(number, masks):
        return task_with(*([brush(mask)] for mask in masks)) | {"id": number}

    history = [task(n, [disc(60, 60, 30 + int(rng.normal(0, s))) for s in (0.5, 5, 5)]) for n in range(1, 40)]
    last = task_with([brush(disc(60, 60, 30))], [brush(disc(60, 60, 38))]) | {"id": 99}
    (region,) = as_json(analysis_of(CASES["brush"].config, [*history, last]).merged[99].result)
    assert iou(painted(region), disc(60, 60, 30)) > iou(painted(region), disc(60, 60, 38)) + 0.1
