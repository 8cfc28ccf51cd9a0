import math

import pytest

from labelquorum.answers.objects.reading import OTHER_SHAPE
from labelquorum.answers.protocol import MALFORMED, UNKNOWN_LABEL
from tests.support.regions import BOXES, Vote, box, sized
from tests.support.simulated import CASES, CHOICES, LABELS, result, view

WIDE = (1000, 500)


def geometry(value):
    return [value[key] for key in ("x", "y", "width", "height", "rotation")]


def ellipse(x, y, across, down, rotation=0):
    value = {"x": x, "y": y, "radiusX": across, "radiusY": down, "rotation": rotation, "ellipselabels": ["Cat"]}
    return result("ellipselabels", value, **sized(WIDE))


def test_one_wild_box_does_not_move_the_edges():
    (value,) = Vote(BOXES, *[[box(10, 10, 20, 20)]] * 3, [box(5, 5, 30, 30)]).values
    assert geometry(value) == pytest.approx([10, 10, 20, 20, 0])


def test_two_boxes_give_one_between_them():
    (value,) = Vote(BOXES, [box(10, 10, 20, 20)], [box(12, 12, 20, 20)]).values
    assert 10 < value["x"] < 12
    assert 30 < value["x"] + value["width"] < 32


def test_a_box_turns_about_its_corner_in_pixels():
    vote = Vote(BOXES, [box(20, 20, 30, 20, 90, size=WIDE)], [box(10, 20, 10, 60, size=WIDE)])
    assert vote.verdict.agreement == pytest.approx(1)
    assert geometry(vote.values[0]) == pytest.approx([10, 20, 10, 60, 0])


def test_angles_are_merged_across_zero():
    (value,) = Vote(BOXES, [box(20, 20, 30, 20, 358)], [box(20, 20, 30, 20, 4)]).values
    assert geometry(value) == pytest.approx([20, 20, 30, 20, 1], abs=0.1)


def test_a_turned_view_changes_nothing():
    vote = Vote(BOXES, [box(7, 8, 15, 44, image_rotation=90)], [box(7, 8, 15, 44)])
    assert (vote.verdict.agreement, geometry(vote.values[0])) == (1, [7, 8, 15, 44, 0])
    assert vote.results[0]["image_rotation"] == 0


@pytest.mark.parametrize(
    ("given", "read"),
    [((-5, 95, 20, 20), [0, 95, 15, 5]), ((30, 30, -10, -10), [20, 20, 10, 10]), ((30, 30, 0, 0), [30, 30, 0, 0])],
)
def test_odd_boxes_are_clipped_and_still_match(given, read):
    vote = Vote(BOXES, [box(*given)], [box(*read)])
    assert ([geometry(value) for value in vote.values], vote.verdict.agreement) == ([[*read, 0]], 1)


def test_a_turned_box_may_be_drawn_backwards():
    vote = Vote(BOXES, [box(50, 50, -10, 10, 90, size=(100, 100))], [box(40, 40, size=(100, 100))])
    assert vote.verdict.agreement == pytest.approx(1)


def test_a_box_far_off_the_image_is_refused_and_the_rest_kept():
    vote = Vote(BOXES, [box(5, 5), box(1e200, 5)], [box(5, 5)])
    assert (len(vote.results), vote.reasons, vote.verdict.agreement) == (1, [MALFORMED], 1)


@pytest.mark.parametrize(("size", "reasons"), [((133, 100), []), (None, []), ((300, 400), [OTHER_SHAPE])])
def test_a_resized_image_is_the_same_and_another_shape_is_reported(size, reasons):
    vote = Vote(BOXES, [box(5, 5)], [box(5, 5)], [box(5, 5, size=size)])
    assert (vote.reasons, vote.verdict.agreement, vote.results[0]["original_width"]) == (reasons, 1, 400)


def test_a_region_may_have_several_labels_none_or_an_old_one():
    drawn = [box(0, 0, labels=["Dog", "Cat"]), box(20, 0, labels=[]), box(40, 0, labels=["Fox"])]
    vote = Vote(BOXES, drawn, [box(0, 0, labels=["Cat", "Dog"]), *drawn[1:]])
    assert [value["rectanglelabels"] for value in vote.values] == [["Cat", "Dog"], [], ["Fox"]]
    assert (vote.reasons, vote.verdict.agreement) == ([UNKNOWN_LABEL] * 2, 1)


def test_ellipses_overlap_as_ellipses():
    config = CASES["ellipses"].config
    crossed = Vote(config, [ellipse(50, 50, 20, 20)], [ellipse(50, 50, 20, 20, 90)])
    common = 4 * math.atan(0.5)
    assert crossed.verdict.agreement == pytest.approx(common / (2 * math.pi - common), abs=0.005)
    same = Vote(config, [ellipse(50, 50, 20, 20)], [ellipse(50, 50, 10, 40, 90)])
    assert same.verdict.agreement == pytest.approx(1)
    assert same.values[0]["radiusX"] * same.values[0]["radiusY"] == pytest.approx(400)


def test_a_region_split_over_results_comes_back_under_one_id():
    def ocr(x, text, region):
        shape = {"x": x, "y": 10, "width": 30, "height": 10, "rotation": 0}
        return [
            result("rectangle", shape, region),
            result("labels", shape | {"labels": ["Dog"]}, region, "l"),
            result("textarea", shape | {"text": [text]}, region, "t"),
        ]

    vote = Vote(CASES["ocr"].config, ocr(10, "STOP", "a"), ocr(11, "SHOP", "b"), ocr(12, "STOP", "c"))
    assert len({one["id"] for one in vote.results}) == len({value["x"] for value in vote.values}) == 1
    assert [one["type"] for one in vote.results] == ["rectangle", "labels", "textarea"]
    assert (vote.values[1]["labels"], vote.values[2]["text"]) == (["Dog"], ["STOP"])


def test_a_choice_about_a_region_follows_the_matched_object():
    controls = f'<RectangleLabels name="c" toName="o">{LABELS}</RectangleLabels>'
    config = view("image", f'{controls}<Choices name="q" toName="o" perRegion="true">{CHOICES}</Choices>')

    def drawn(left, right):
        second = box(55, 50, region=right)
        return [
            box(10, 10, region=left),
            second,
            result("choices", second["value"] | {"choices": ["Bird"]}, right, "q"),
        ]

    _, second, choice = Vote(config, drawn("a", "b"), drawn("b", "a")).results
    assert (choice["id"], choice["value"]["x"], choice["value"]["choices"]) == (second["id"], 55, ["Bird"])


def test_each_image_of_a_task_has_its_own_objects_and_size():
    both = [box(10, 10, region="a", item_index=0), box(10, 10, labels=["Dog"], size=(300, 400), item_index=1)]
    vote = Vote(CASES["several images"].config, both, both, both[:1])
    found = [(r["item_index"], r["original_width"], *r["value"]["rectanglelabels"]) for r in vote.results]
    assert (found, vote.reasons) == ([(0, 400, "Cat"), (1, 300, "Dog")], [])


@pytest.mark.parametrize(("objects", "annotators"), [(500, 3), (5, 40)])
def test_many_objects_or_annotators(objects, annotators):
    votes = [[box(n % 25 * 4 + a / 100, n // 25 * 4, 3, 3) for n in range(objects)] for a in range(annotators)]
    notes = [one["meta"]["text"][0] for one in Vote(BOXES, *votes).results]
    assert [f"{annotators} of {annotators} votes" in note for note in notes] == [True] * objects
