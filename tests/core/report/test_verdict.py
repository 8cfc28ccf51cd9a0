import random

import pytest

from labelquorum.report.wording import percent
from tests.core.report.projects import LABELS, config, report_of, task, team, vote, voted
from tests.support.pipeline import task_with
from tests.support.simulated import CASES, box, result


@pytest.mark.parametrize(("slips", "grade"), [(0.02, "good"), (0.14, "fair"), (0.5, "poor")])
def test_the_grade_follows_alpha(slips, grade):
    assert report_of(team(slips=slips, habit=False)).verdict.grade == grade


def test_a_few_tasks_in_full_agreement_are_not_called_reliable():
    verdict = report_of(voted("Cat Cat", "Dog Dog")).verdict
    assert verdict.grade == "unknown"
    assert "too early" in verdict.trust.answer


@pytest.mark.parametrize("dissent", ["Cat Cat Dog", "Cat Cat Cat"])
def test_one_dominant_label_is_not_taken_for_disagreement_or_for_reliability(dissent):
    verdict = report_of(voted(dissent, *["Cat Cat Cat"] * 40)).verdict
    assert verdict.grade == "fair"
    assert "dominates" in verdict.trust.answer


def test_without_overlap_nothing_is_claimed():
    verdict = report_of(voted("Cat", "Dog")).verdict
    assert verdict.grade == "unknown"
    assert (verdict.coaching.answer, verdict.confusion.answer) == ("Cannot tell", "Cannot tell")


def test_the_weakest_control_sets_the_grade():
    tasks = team(habit=False, slips=0)
    for one, noisy in zip(tasks, team(slips=0.9), strict=True):
        for annotation, other in zip(one["annotations"], noisy["annotations"], strict=True):
            annotation["result"] += vote(None, other["result"][0]["value"]["choices"][0], "wild")["result"]
    verdict = report_of(tasks, config(more='<Choices name="wild" toName="text"/>')).verdict
    assert (verdict.grade, verdict.control) == ("poor", "wild")


def test_coaching_names_the_person_and_the_habit():
    report = report_of(team())
    assert report.verdict.coaching.answer == report.annotators[0].name == "dee"
    assert "Said “Cat” where the others said “Dog”" in report.verdict.coaching.detail
    assert report.verdict.confusion.answer == "“Cat” and “Dog”"


def test_a_habit_on_a_rare_label_is_found_though_it_hardly_moves_reliability():
    report = report_of(voted(*["Cat Cat Cat Cat", "Dog Dog Dog Dog"] * 250, *["Bird Bird Bird Cat"] * 25))
    assert [person.name for person in report.annotators if person.coaching] == ["dee"]
    assert "said “Bird”" in report.verdict.coaching.detail


def test_disagreement_that_is_spread_evenly_blames_no_pair():
    report = report_of(voted(*["Cat Cat Dog", "Dog Dog Bird", "Bird Bird Cat"] * 10))
    assert report.verdict.confusion.answer == "No pair stands out"


def test_an_object_that_was_not_marked_is_called_missed():
    case = CASES["polygons"]
    tasks = case.tasks(40, votes=4, annotators=4)
    for annotation in (annotation for one in tasks for annotation in one["annotations"]):
        if annotation["completed_by"] == 4:
            annotation["result"] = [r for r in annotation["result"] if r["value"]["polygonlabels"] != ["Bird"]]
    verdict = report_of(tasks, case.config).verdict
    assert "Missed “Bird”" in verdict.coaching.detail
    assert verdict.confusion.answer == "“Bird”: marked or not"


def test_luck_rarely_names_anyone_in_a_large_even_team_and_a_careless_member_is_found():
    def named(seed, careless):
        rng = random.Random(seed)

        def answer(who, truth):
            return rng.choice(LABELS) if rng.random() < (0.6 if who == careless else 0.15) else truth

        truths = enumerate(rng.choices(LABELS, k=750))
        tasks = [task(n, *(vote(who, answer(who, true)) for who in rng.sample(range(30), 3))) for n, true in truths]
        return [person.name for person in report_of(tasks).annotators if person.coaching]

    assert sum(bool(named(seed, None)) for seed in range(20)) <= 2
    assert [named(seed, 7)[0] for seed in range(5)] == ["annotator 7"] * 5


def test_an_even_team_needs_no_coaching():
    assert report_of(team(slips=0.2, habit=False)).verdict.coaching.answer == "Nobody stands out"


def test_someone_far_faster_than_the_rest_is_flagged():
    tasks = team(40, habit=False)
    for one in tasks:
        for annotation in one["annotations"]:
            annotation["lead_time"] = 1.5 if annotation["completed_by"] == "bob" else 30
    first, second, *_ = report_of(tasks).annotators
    assert (first.name, first.median_seconds.value, second.flags) == ("bob", 1.5, ())
    assert "Far faster" in first.coaching


def test_someone_who_never_corrects_a_prediction_is_flagged():
    tasks = team(60, habit=False)
    for one in tasks:
        one["predictions"] = [{"id": 1, "model_version": "other", **vote(None, "Cat")}]
        one["annotations"][2] = vote("cy", "Cat")
        for annotation in one["annotations"]:
            annotation["parent_prediction"] = 1
    flagged = {person.name: [flag.name for flag in person.flags] for person in report_of(tasks).annotators}
    assert flagged == {"cy": ["copying a prediction"], "ann": [], "bob": [], "dee": []}


@pytest.mark.parametrize(("slips", "answer"), [(0.02, "No, the target is met"), (0.4, "Yes")])
def test_more_votes_are_advised_only_where_they_help(slips, answer):
    assert report_of(team(300, slips=slips, habit=False)).verdict.more_votes.answer.startswith(answer)


def test_rounding_never_claims_all_or_nothing():
    assert [percent(share) for share in (0, 0.00001, 0.456, 0.99999, 1)] == ["0%", "0.1%", "46%", "99.9%", "100%"]


@pytest.mark.parametrize(("wrong", "grade"), [(30, "poor"), (9, "fair"), (1, "good")])
def test_a_team_that_agrees_against_gold_is_not_relied_on(wrong, grade):
    rows = [f"{pet} {pet} {pet} {'Bird' if n < wrong else pet}" for n, pet in enumerate(["Cat", "Dog"] * 30)]
    verdict = report_of(voted(*rows), gold_annotator="dee").verdict
    assert (verdict.grade, "gold" in verdict.trust.answer) == (grade, grade != "good")


def test_outlines_that_differ_widely_are_poor_even_if_everyone_finds_the_object():
    def drawn(number):
        shapes = (box(0, 30 + number, 50, radius) | {"rectanglelabels": ["Cat"]} for radius in (5, 6.8, 8.8))
        return task_with(*([result("rectanglelabels", shape)] for shape in shapes)) | {"id": number}

    verdict = report_of(list(map(drawn, range(40))), CASES["boxes"].config).verdict
    assert (verdict.grade, verdict.more_votes.answer) == ("poor", "Cannot tell")
