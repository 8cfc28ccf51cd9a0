"""Small regions of one thing that barely overlap."""

import pytest

from tests.support.regions import BOXES, Vote, box, span
from tests.support.simulated import CASES, result

TIMELINE = CASES["timeline spans"].config


def frames(start, end=None, label="Cat"):
    value = {"ranges": [{"start": start, "end": end or start}], "timelinelabels": [label]}
    return result("timelinelabels", value, f"r{start}")


def ranges(vote):
    return [(one["start"], one["end"]) for value in vote.values for one in value["ranges"]]


def boxes(vote):
    return [tuple(round(value[key], 6) for key in ("x", "y", "width", "height")) for value in vote.values]


@pytest.mark.parametrize(("marked", "expected"), [((50, 51, 52), 51), ((50, 50, 52), 50), ((50, 51), 50)])
def test_frames_side_by_side_are_one_event(marked, expected):
    vote = Vote(TIMELINE, *[[frames(at)] for at in marked])
    assert (ranges(vote), vote.verdict.doubted) == ([(expected, expected)], False)
    assert vote.verdict.agreement > 0.7


def test_an_event_during_a_longer_range_is_written_once():
    vote = Vote(TIMELINE, *[[frames(1, 100, "Dog"), frames(at)] for at in (50, 51, 52)])
    assert ranges(vote) == [(1, 100), (51, 51)]


def test_frames_are_two_events_if_somebody_marked_both():
    assert ranges(Vote(TIMELINE, [frames(50), frames(52)], [frames(50)], [frames(52)])) == [(50, 50), (52, 52)]


def test_frames_far_apart_are_two_events():
    assert ranges(Vote(TIMELINE, [frames(50)], [frames(70)])) == [(50, 50), (70, 70)]


@pytest.mark.parametrize(
    ("form", "tag", "times"),
    [("audio spans", "labels", (5, 5.02, 5.05)), ("series spans", "timeserieslabels", (5, 6, 7))],
)
def test_one_instant_of_each_voter_is_written_once(form, tag, times):
    vote = Vote(CASES[form].config, *[[span(time, time, tag=tag)] for time in times])
    assert [(value["start"], value["end"]) for value in vote.values] == [(times[1], times[1])]


def test_a_small_box_keeps_its_size():
    vote = Vote(BOXES, *[[box(at, at, 0.8, 0.8)] for at in (9.7, 10, 10.3)])
    assert boxes(vote) == [(10, 10, 0.8, 0.8)]


def test_thin_boxes_that_do_not_touch_are_one():
    assert boxes(Vote(BOXES, *[[box(10, y, 40, 0.4)] for y in (10, 10.5, 11)])) == [(10, 10.5, 40, 0.4)]


def test_small_boxes_with_different_labels_stay_apart():
    assert len(Vote(BOXES, [box(10, 10, 0.5, 0.5)], [box(10.6, 10, 0.5, 0.5, labels=["Dog"])]).values) == 2
