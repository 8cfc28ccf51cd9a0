"""One place that people divide into boxes in different ways."""

from itertools import pairwise

import pytest

from tests.support.regions import BOXES, Vote, box
from tests.support.simulated import CHOICES, LABELS, result, view

WHOLE = [box(10, 10, 60, 20)]


def strips(*edges):
    return [box(left, 10, right - left, 20) for left, right in pairwise(edges)]


def across(vote):
    return [(round(value["x"], 6), round(value["x"] + value["width"], 6)) for value in vote.values]


@pytest.mark.parametrize(("wholes", "expected"), [(2, [(10, 70)]), (1, [(10, 40), (40, 70)])])
def test_the_reading_of_most_voters_stands_alone(wholes, expected):
    vote = Vote(BOXES, *[WHOLE] * wholes, *[strips(10, 40, 70)] * (3 - wholes))
    assert (across(vote), vote.verdict.doubted) == (expected, False)


def test_a_level_vote_gives_one_reading_and_is_doubted():
    vote = Vote(BOXES, WHOLE, strips(10, 40, 70))
    assert across(vote) in ([(10, 70)], [(10, 40), (40, 70)])
    assert vote.verdict.doubted
    assert vote.verdict.agreement == pytest.approx(1 / 3)


def test_an_area_that_all_covered_stands_though_no_two_boxes_match():
    vote = Vote(BOXES, WHOLE, strips(10, 40, 70), strips(*range(10, 71, 6)))
    assert (across(vote), vote.verdict.doubted) == ([(10, 40), (40, 70)], True)


def test_boxes_that_were_divided_at_nearly_one_line_meet():
    vote = Vote(BOXES, strips(10, 39.5, 70), strips(10, 40.5, 70))
    assert (across(vote), vote.verdict.doubted) == ([(10, 40), (40, 70)], False)


def test_boxes_that_were_divided_at_different_lines_take_one_of_the_lines_and_are_doubted():
    vote = Vote(BOXES, strips(10, 36, 70), strips(10, 44, 70))
    assert across(vote) in ([(10, 36), (36, 70)], [(10, 44), (44, 70)])
    assert vote.verdict.doubted


def test_a_gap_that_every_vote_has_stays():
    one, other = strips(10, 36) + strips(42, 70), strips(10, 38) + strips(44, 70)
    (_, end), (start, _) = across(Vote(BOXES, one, other))
    assert end <= 38 < 42 <= start


def test_a_box_and_its_parts_both_stand_if_people_drew_both():
    both = WHOLE + strips(10, 40, 70)
    assert across(Vote(BOXES, both, both, WHOLE)) == [(10, 40), (10, 70), (40, 70)]


def test_what_was_said_of_a_whole_is_not_said_of_its_part():
    controls = f'<RectangleLabels name="c" toName="o">{LABELS}</RectangleLabels>'
    config = view("image", f'{controls}<Choices name="q" toName="o" perRegion="true">{CHOICES}</Choices>')

    def about(regions, *names):
        said = zip(regions, names, strict=True)
        return regions + [result("choices", one["value"] | {"choices": [name]}, one["id"], "q") for one, name in said]

    halves = about(strips(10, 40, 70), "Cat", "Dog")
    vote = Vote(config, about(WHOLE, "Bird"), halves, halves)
    assert [(value["x"], *value["choices"]) for value in vote.values if "choices" in value] == [
        (10, "Cat"),
        (40, "Dog"),
    ]
    assert vote.analysis.merged[1].questions["q"].agreement == 1


def test_max_usages_keeps_the_objects_with_most_votes_and_doubts_the_task():
    config, (a, b, c) = BOXES.replace('name="c"', 'name="c" maxUsages="2"'), strips(10, 20, 30, 40)
    vote = Vote(config, [a, b], [a, b], [a, c], [b, c], [c, a], [b, c], [a, b])
    assert (across(vote), vote.verdict.doubted) == ([(10, 20), (20, 30)], True)
