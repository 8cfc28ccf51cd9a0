import math
import random

import pytest

from labelquorum.report.build import build_report
from tests.support.pipeline import analysis_of, task_with
from tests.support.regions import Vote, box, point
from tests.support.simulated import CASES, LABELS, view

POINTS = CASES["points"].config
POSE = {"nose": (50, 10), "left hip": (42, 50), "right hip": (58, 50), "left knee": (42, 75), "right knee": (58, 75)}
SQUARE = (1000, 1000)


def pose(shift=0, scale=1, parent=None, **moved):
    joints = POSE | {name.replace("_", " "): at for name, at in moved.items()}
    more = {"parentID": parent} if parent else {}
    return [point(x * scale + shift, y * scale, name, SQUARE, **more) for name, (x, y) in joints.items()]


def placed(vote):
    return sorted(
        (*v["keypointlabels"], round(v["x"], 6), round(v["y"], 6)) for v in vote.values if "keypointlabels" in v
    )


def as_placed(results):
    return placed(Vote(POINTS, results))


def test_points_are_compared_in_pixels_and_merged_by_the_median():
    config = CASES["points"].config
    across, down = (Vote(config, [point(50, 50)], [other]) for other in (point(51, 50), point(50, 52)))
    assert 0.5 < across.verdict.agreement == pytest.approx(down.verdict.agreement)
    (value,) = Vote(config, [point(50, 50)], [point(50.2, 50)], [point(52, 50)]).values
    assert value["x"] == pytest.approx(50.2, abs=0.3)


def test_close_landmarks_match_by_their_labels():
    one, other = [point(50, 50), point(51, 50, "Dog")], [point(50.8, 50), point(51.8, 50, "Dog")]
    values = Vote(CASES["points"].config, one, other).values
    assert [(round(v["x"], 1), *v["keypointlabels"]) for v in values] == [(50.4, "Cat"), (51.4, "Dog")]


def test_a_joint_that_two_people_put_far_apart_is_placed_once_where_one_did_and_doubted():
    vote = Vote(POINTS, pose(left_hip=(42, 46.5)), pose(left_hip=(42, 53.5)))
    assert placed(vote) in (as_placed(pose(left_hip=(42, 46.5))), as_placed(pose(left_hip=(42, 53.5))))
    assert vote.verdict.doubted
    assert min(one["score"] for one in vote.results) <= 0.5


def test_one_far_point_of_three_neither_moves_the_joint_nor_is_doubted():
    vote = Vote(POINTS, pose(), pose(), pose(nose=(90, 90)))
    assert (placed(vote), vote.verdict.doubted) == (as_placed(pose()), False)


@pytest.mark.parametrize("scale", [1, 0.15])
@pytest.mark.parametrize("careful", [1, 2])
def test_swapped_sides_are_doubted_and_give_no_point_in_the_middle(careful, scale):
    right, swapped = pose(scale=scale), pose(scale=scale, left_hip=POSE["right hip"], right_hip=POSE["left hip"])
    vote = Vote(POINTS, *[right] * careful, swapped)
    assert placed(vote) in [as_placed(right), as_placed(swapped)][: 3 - careful]
    assert vote.verdict.doubted


def test_one_point_with_two_names_is_a_disagreement_on_its_label():
    vote = Vote(POINTS, [point(50, 50)], [point(50, 50)], [point(50, 50, "Dog")])
    assert placed(vote) == [("Cat", 50, 50)]
    assert "3 of 3" in vote.results[0]["meta"]["text"][0]


def test_points_that_count_things_match_only_by_their_places():
    common = [point(10, 10), point(30, 10)]
    assert len(Vote(POINTS, [*common, point(50, 10)], [*common, point(60, 10)]).values) == 4


def test_in_a_dense_image_two_neighbours_that_each_got_one_mark_stay_two():
    grid = [point(10 + 2 * (n % 6), 10 + 2 * (n // 6), size=SQUARE) for n in range(36)]
    assert placed(Vote(POINTS, grid[1:], grid[:2] + grid[3:])) == as_placed(grid)


def test_several_people_keep_each_joint_once_without_parents():
    first = pose(scale=0.5)
    vote = Vote(POINTS, first + pose(50, 0.5), first + pose(50, 0.5, nose=(50, 30)))
    assert [name for name, *_ in placed(vote)] == sorted([*POSE] * 2)
    assert vote.verdict.doubted


def test_joints_match_within_their_parents_even_where_another_persons_lie_closer():
    controls = f'<KeyPointLabels name="c" toName="o">{LABELS}</KeyPointLabels><Rectangle name="b" toName="o"/>'

    def people(left, right, left_nose, right_nose):
        frames = [
            box(x, 0, 40, 50, size=SQUARE, region=name, from_name="b", type="rectangle")
            for x, name in ((5, left), (55, right))
        ]
        joints = pose(0, 0.5, left, nose=(left_nose, 10)) + pose(50, 0.5, right, nose=(right_nose, 10))
        return frames + joints

    # The third person's left nose lies on the others' right one.
    vote = Vote(view("image", controls), people("a", "b", 50, 50), people("b", "a", 50, 50), people("x", "y", 150, 90))
    noses = [one for one in vote.results if one["value"].get("keypointlabels") == ["nose"]]
    frames = {one["id"]: one["value"]["x"] for one in vote.results if one["from_name"] == "b"}
    assert [(one["value"]["x"], frames[one["parentID"]]) for one in noses] == [(25, 5), (75, 55)]
    assert all("3 of 3" in one["meta"]["text"][0] for one in noses)


def control_of(size, across):
    def task(number):
        votes = ([point(10, 10, size=size), point(x, 50, "Dog", size=size)] for x in (50, 50, 50 + across))
        return task_with(*votes) | {"id": number}

    return build_report(analysis_of(POINTS, [task(number) for number in range(1, 6)])).controls["c"]


@pytest.mark.parametrize(
    ("size", "across", "name", "apart"),
    [
        ((1000, 500), 30, "spread_pixels", 300),
        ((1000, 500), 0.03, "spread_pixels", 0.3),
        (None, 30, "spread_percent", 30),
    ],
)
def test_the_spread_is_reported_for_the_team_each_label_and_each_annotator(size, across, name, apart):
    def spread(holder):
        (found,) = (measure for measure in holder.measures if measure.name.startswith("spread"))
        assert found.name == name
        assert math.isclose(found.statistic.low, found.statistic.high, abs_tol=1e-9)  # all tasks are alike
        return found.statistic.value / apart

    control = control_of(size, across)
    assert spread(control) == pytest.approx(1 / 3)
    assert {one.label: spread(one) for one in control.labels if one.measures} == pytest.approx({"Cat": 0, "Dog": 2 / 3})
    assert [spread(one) for one in control.annotators] == pytest.approx([1 / 4, 1 / 4, 1 / 2])


def test_a_bound_of_zero_says_that_it_does_not_count_places():
    bounds = control_of(SQUARE, 30).error_bounds
    assert bounds.lower == 0
    assert "No disagreement" not in bounds.sentence
    assert "not differences of place" in bounds.sentence


def test_two_points_that_lie_as_close_as_people_click_stay_two():
    rng = random.Random(0)

    def task(number):
        votes = [[point(rng.gauss(x, 0.3), rng.gauss(50, 0.3)) for x in (50, 50.5)] for _ in range(5)]
        return task_with(*votes) | {"id": number}

    assert {len(one.result) for one in analysis_of(POINTS, [task(n) for n in range(40)]).merged.values()} == {2}
