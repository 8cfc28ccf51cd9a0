import json
import random

import msgspec
import pytest

from labelquorum.report.build import build_report
from labelquorum.report.headline import headlines, quick_headlines
from labelquorum.report.model import Report, encode_json
from labelquorum.results.ballots import SKIPPED
from tests.core.report.projects import config, connected, report_of, review, task, team, vote, voted
from tests.support.pipeline import analysis_of
from tests.support.simulated import CASES


def test_report_json_holds_the_contract_paths_and_reads_back():
    report = report_of(voted("Cat Cat Dog", "Dog Dog Dog"))
    control = json.loads(encode_json(report))["controls"]["pet"]
    assert control["error_bounds"]["lower"] == pytest.approx(1 / 6)
    assert control["error_bounds"]["upper"] == 1
    assert control["agreement"]["krippendorff_alpha"]["value"] == pytest.approx(0.375)
    assert msgspec.json.decode(encode_json(report), type=Report) == report


def test_a_control_that_nobody_answered_has_nulls_beside_reasons():
    report = report_of(voted("Cat Cat"), config(more='<Rating name="stars" toName="text"/>'))
    control = json.loads(encode_json(report))["controls"]["stars"]
    assert control["error_bounds"]["lower"] is None
    assert "Nobody" in control["error_bounds"]["reason"]
    assert control["agreement"]["krippendorff_alpha"]["value"] is None
    assert control["agreement"]["krippendorff_alpha"]["reason"]


def test_tasks_are_counted_by_their_votes():
    report = report_of([*voted("Cat Cat Cat", "Cat Dog", "Bird"), task(4)], label_method="majority")
    counts = report.counts
    assert (counts.tasks, counts.compared, counts.single_vote, counts.no_vote) == (4, 2, 1, 1)
    assert (counts.annotators, counts.votes, counts.ties, counts.need_review) == (3, 6, 1, 1)
    assert report.controls["pet"].distribution == (1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1)


def test_the_order_of_tasks_and_annotations_changes_nothing():
    tasks = team(40)
    rng = random.Random(1)
    shuffled = [one | {"annotations": rng.sample(one["annotations"], 4)} for one in rng.sample(tasks, 40)]
    assert report_of(shuffled) == report_of(tasks)


def test_the_quick_headlines_are_those_of_the_report():
    analysis = analysis_of(config(), team(30))
    assert quick_headlines(analysis.pipeline, analysis.summaries, analysis.fit) == headlines(build_report(analysis))


def test_relations_are_reported_only_where_somebody_drew_one():
    spans, related = CASES["text spans"], CASES["relations"]
    assert list(report_of(spans.tasks(3), spans.config).controls) == ["c"]
    assert list(report_of(related.tasks(3), related.config).controls) == ["c", "relations"]


def test_what_is_left_out_is_counted_by_reason_and_unknown_labels_are_listed_apart():
    tasks = [task(n, vote("ann", "Cat"), vote("bob", "Fish"), vote("cy", "Dog", was_cancelled=True)) for n in (1, 2)]
    report = report_of(tasks, config(more='<Ranker name="order" toName="text"/>'))
    assert [(o.reason, o.count, o.examples) for o in report.left_out] == [(SKIPPED, 2, ("Task 1: cy",))]
    assert "Fish" in report.unknown_labels.examples[0]
    assert report.not_merged == {"order": "ranker"}


@pytest.mark.parametrize(
    ("tasks", "settings", "words"),
    [
        ([], {}, "No task has a vote"),
        (voted("Cat", "Dog"), {}, "only one annotator"),
        ([task(1, vote("ann", "Cat"), vote("ann", "Dog"))], {}, "same author"),
        ([task(1, vote("ann", "Cat")), task(2, vote("bob", "Dog"))], {}, "overlap is 1"),
        (voted("Cat Dog"), {}, "cannot be ranked"),
        ([task(1, vote(None, "Cat"), vote(None, "Dog"), vote(None, "Dog"))], {}, "3 votes came with no author"),
        (voted("Cat Cat Cat"), {"gold_annotator": "zed"}, "zed, has no annotation"),
        (voted("Cat Cat Cat"), {"scored_models": ("v2",)}, "model version v2"),
    ],
)
def test_a_notice_says_what_limits_the_figures(tasks, settings, words):
    assert any(words in notice for notice in report_of(tasks, **settings).notices)


def test_an_ordinary_project_has_no_notice():
    assert report_of(team(10)).notices == ()


def test_a_file_name_that_is_not_text_still_makes_a_title():
    analysis = connected(analysis_of(config(), voted("Cat")), title="caf\udce9.json")
    assert json.loads(encode_json(build_report(analysis)))["title"] == "caf?.json"


def test_votes_that_are_not_independent_are_counted_once():
    both, edited = vote(1, "Cat", parent_prediction=5, updated_by=2), vote(2, "Cat", updated_by=1)
    report = report_of([task(1, both, edited, vote(3, "Cat", updated_by=3))])
    assert report.not_independent == 2
    assert [(a.prefilled, a.edited) for a in report.annotators] == [(1, 1), (0, 1), (0, 0)]
    assert any("not independent" in notice for notice in report.notices)


def test_reviews_give_an_acceptance_rate_and_leave_the_queue():
    tasks = voted("Cat Cat", "Cat Cat", "Cat Cat", "Cat Dog")
    for one, label in zip(tasks, ("Cat", "Cat", "Cat", "Bird"), strict=True):
        one["annotations"].append(review("lee", label))
    report = report_of(tasks)
    assert (report.reviews.tasks, report.reviews.acceptance.value) == (4, 0.75)
    assert (report.counts.votes, report.counts.annotators, report.counts.need_review) == (8, 2, 0)
    assert (report.annotators[-1].name, report.annotators[-1].reviews) == ("lee", 4)


def test_the_consensus_and_each_annotator_are_held_against_gold():
    tasks = voted("Cat Cat Dog Cat", "Dog Dog Dog Dog", "Cat Cat Bird Bird", "Bird Dog Bird Bird")
    gold = report_of(tasks, gold_annotator="dee", label_method="majority").controls["pet"].gold
    assert (gold.consensus.value, gold.consensus.n) == (0.75, 4)
    assert {name: found.value for name, found in gold.annotators.items()} == {"ann": 0.75, "bob": 0.5, "cy": 0.75}


def test_the_consensus_that_gold_scores_never_saw_that_gold():
    # Two who are always wrong outvote one who is right. Only a model that saw the gold could know.
    tasks = voted(*["Cat Cat Dog Dog", "Dog Dog Cat Cat"] * 30)
    assert report_of(tasks, gold_annotator="dee").controls["pet"].gold.consensus.value == 0


def test_regions_are_held_against_gold_too():
    case = CASES["boxes"]
    tasks = case.tasks(6, votes=3, annotators=3)
    for one in tasks:
        one["annotations"].append({"completed_by": 9, "result": case.vote(one["id"], 1)})
    gold = report_of(tasks, case.config, gold_annotator="9").controls["c"].gold
    assert gold.annotators["annotator 1"].value == pytest.approx(1)
    assert 0.3 < gold.annotators["annotator 2"].value < gold.consensus.value < 1


def test_a_named_model_is_scored_against_the_consensus():
    tasks = voted("Cat Cat", "Dog Dog", "Dog Dog", "Bird Bird")
    for one in tasks:
        one["predictions"] = [{"model_version": "v1", "result": vote(None, "Dog")["result"]}]
    assert report_of(tasks, scored_models=("v1",)).controls["pet"].models["model v1"].value == 0.5


def timed(days):
    tasks = voted(*["Cat Cat" if day == days[0] else "Cat Dog" for day in days for _ in range(20)])
    for one, day in zip(tasks, [day for day in days for _ in range(20)], strict=True):
        one["annotations"][0]["created_at"] = "2025-01-01T00:00:00Z"
        one["annotations"][1]["created_at"] = f"{day}T{one['id'] % 8 + 9:02}:30:00.000Z"
    return tasks


def test_the_trend_follows_each_task_s_last_vote():
    trend = report_of(timed(["2026-03-02", "2026-03-03", "2026-03-05"])).controls["pet"].trend
    assert trend.period == "day"
    assert [(p.start, p.agreement.value, p.agreement.n) for p in trend.points] == [
        ("2026-03-02", 1, 20),
        ("2026-03-03", 0, 20),
        ("2026-03-05", 0, 20),
    ]


@pytest.mark.parametrize(("time", "words"), [("2026-03-02T10:00:00Z", "one hour"), ("soon", "recorded time")])
def test_times_that_show_no_trend_give_the_reason(time, words):
    tasks = [task(n, vote("ann", "Cat", created_at=time), vote("bob", "Cat", created_at=time)) for n in (1, 2)]
    trend = report_of(tasks).controls["pet"].trend
    assert trend.points == ()
    assert words in trend.reason
