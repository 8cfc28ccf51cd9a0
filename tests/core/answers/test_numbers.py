"""Typed values, scales and measurements."""

import random

import pytest

from labelquorum.report.build import build_report
from tests.support.pipeline import analysis_of, as_json, as_results, task_with
from tests.support.simulated import result, view


def run(*tasks, attributes="", **settings):
    config = view("text", f'<Number name="c" toName="o" {attributes}/>')
    given = (task_with(*([result("number", {"number": vote})] for vote in votes)) for votes in tasks)
    return analysis_of(config, [task | {"id": number} for number, task in enumerate(given, 1)], **settings)


def measured(*votes, attributes=""):
    return run(votes, attributes=attributes, read_as={"c": "measurement"})


def first(analysis):
    return as_json(analysis.merged[1].result)[0]["value"]["number"]


def team(draw):
    rng = random.Random(0)
    return [[draw(truth, rng) for _ in range(3)] for truth in (rng.random() for _ in range(80))]


PRICES = team(lambda truth, rng: round(100 * truth + (rng.random() < 0.15) * rng.choice([-0.09, 9]), 2))
STARS = team(lambda truth, rng: min(5, max(1, round(1 + 4 * truth + rng.gauss(0, 1)))))
LENGTHS = team(lambda truth, rng: round(100 * truth + rng.gauss(0, 2), 1))
CROWDS = team(lambda truth, rng: round(500 * truth + rng.gauss(0, 8)))
RARE = team(lambda truth, rng: rng.randrange(60) * (rng.random() < 0.05))
FEELINGS = team(lambda truth, rng: rng.randrange(100) * (rng.random() < 0.7 * truth))
WEIGHTS = team(lambda truth, rng: round(3000**truth * rng.gauss(1, 0.03), 1))
IDS = team(lambda truth, rng: round(9e7 * truth) + (rng.random() < 0.45) * rng.randrange(1, 9) * 10 ** rng.randrange(8))
DAMAGE = team(lambda truth, rng: round(200 * truth + rng.gauss(0, 4)) * (truth > 0.6))


@pytest.mark.parametrize(
    ("others", "votes", "reading", "expected", "queued"),
    [
        (PRICES, (19.99, 19.99, 19.9), "typed", 19.99, False),
        (PRICES, (19.99, 19.9, 199.9), "typed", 19.99, True),
        (PRICES, (5, 5, 7, 8, 9), "typed", 5, True),
        (RARE, (0, 0, 30), "typed", 0, False),
        ([], (1987, 1987, 1987, 1987, 1978), "typed", 1987, False),
        (STARS, (4, 4, 5), "scale", 4, False),
        (STARS, (2, 2, 3, 4, 5), "scale", 3, False),
        (STARS, (1, 2, 5), "scale", 2, True),
        (LENGTHS, (50.1, 50.1, 53.0), "measurement", 50.1, False),
        (LENGTHS, (49.0, 50.5, 52.0), "measurement", pytest.approx(50.5, abs=0.3), False),
        (CROWDS, (100, 101, 103), "measurement", 101, False),
        (WEIGHTS, (6.1, 58.8, 5.8), "measurement", pytest.approx(5.95, abs=0.15), False),
        (IDS, (58700017, 50700017, 58700917), "typed", 58700017, True),
        (DAMAGE, (0, 0, 9), "measurement", 0, False),
        (FEELINGS, (0, 0, 9), "measurement", 3, False),
    ],
)
def test_the_votes_tell_what_the_numbers_are(others, votes, reading, expected, queued):
    analysis = run(votes, *others)
    assert build_report(analysis).controls["c"].read_as == reading
    assert (first(analysis), analysis.needs_review(analysis.summaries[0])) == (expected, queued)


def test_two_measurements_that_lie_far_apart_are_not_averaged():
    analysis = run((6.1, 58.8), *WEIGHTS)
    assert first(analysis) in (6.1, 58.8)
    assert analysis.needs_review(analysis.summaries[0])


def test_a_typed_value_that_is_one_off_does_not_match_gold():
    report = build_report(run(*[(1987, 1987, 1988)] * 3, gold_annotator="3"))
    gold = report.controls["c"].gold
    assert [figure.value for figure in (gold.consensus, *gold.annotators.values())] == [0, 0, 0]


@pytest.mark.parametrize(("attributes", "expected"), [("", 2.375), ('step="1"', 2), ('step="0.2" min="0.1"', 2.3)])
def test_a_mean_lands_on_the_configs_steps(attributes, expected):
    assert first(measured(1.5, 2, 3, "3", attributes=attributes)) == expected


@pytest.mark.parametrize(("votes", "expected"), [((0.25, 0.3, 0.31), 0.2867), ((2e-12, 3e-12, 5e-12), 3.33333333e-12)])
def test_a_mean_has_two_decimals_more_than_its_votes(votes, expected):
    assert first(measured(*votes)) == expected


@pytest.mark.parametrize(
    ("votes", "old", "same"),
    [
        ((3, 4, 4.5), 3.82, True),
        ((3, 4, 4.5), 3.7, False),
        ((3, 4, 4.5), "many", False),
        ((3, 4, 4.5), None, False),
        ((2024, 2024, 2024), 2023, False),
        ((4, 4, 5000), 5, False),
    ],
)
def test_a_number_has_moved_if_that_shows_beside_its_votes(votes, old, same):
    analysis = measured(*votes)
    before = as_results([result("number", {"number": old})])
    assert analysis.pipeline.same_answer(before, analysis.merged[1].result, analysis.summaries[0]) == same


def test_zero_is_a_number():
    assert first(run((0, 0, None))) == 0


def test_measurements_agree_by_the_configs_range_or_else_by_the_projects():
    assert measured(0, 2, attributes='min="0" max="10"').merged[1].verdict.agreement == 0.8
    kelvin = [[vote / 10 + 290 for vote in votes] for votes in LENGTHS]
    assert run((290.1, 299.1), *kelvin).merged[1].verdict.agreement < 0.5
