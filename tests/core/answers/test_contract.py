"""What holds for every kind of answer."""

import random

import msgspec
import pytest

from labelquorum.answers.protocol import MALFORMED, RegionKind
from labelquorum.stats.describe import describe
from tests.support.pipeline import analysis_of, as_json, as_results, task_with
from tests.support.simulated import CASES, DATA


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [rounded(entry) for entry in value]
    return round(value, 3) if isinstance(value, float) else value


def contents(results):
    """What results say, without their ids, order, scores and notes."""
    keys = ("from_name", "to_name", "type", "value", "item_index", "original_width", "labels", "direction")
    said = [{key: result.get(key) for key in keys} for result in rounded(as_json(results))]
    return sorted(said, key=lambda result: msgspec.json.encode(result, order="sorted"))


def test_unanimous_votes_come_back_unchanged(case):
    vote = case.vote(task=1, annotator=1)
    analysis = analysis_of(case.config, [task_with(vote, vote, vote, data=DATA)])
    merged = analysis.merged[1]
    assert analysis.summaries[0].left_out == ()
    assert (merged.verdict.agreement, merged.verdict.tie, merged.verdict.differs_from_majority) == (1, False, False)
    if any(key in vote[0]["value"] for key in ("rle", "imageDataURL")):
        # One mask has many encodings, and regions with one label may come back as one.
        given, found = (analysis.pipeline.answer("c", r, None, b"{}") for r in (as_results(vote), merged.result))
        assert analysis.pipeline.form.questions["c"].kind.similarity(given, found) == 1
    else:
        assert contents(merged.result) == contents(vote)


@pytest.mark.parametrize("votes", [2, 3])
def test_order_and_annotators_names_change_nothing(case, votes):
    tasks = case.tasks(12, votes)
    rng = random.Random(1)
    renamed = dict(zip(range(1, 6), [53, 51, 55, 54, 52], strict=True))

    def shuffled(entries):
        return rng.sample(entries, len(entries))

    def scrambled(annotation):
        return {"completed_by": renamed[annotation["completed_by"]], "result": shuffled(annotation["result"])}

    others = shuffled([task | {"annotations": shuffled([scrambled(a) for a in task["annotations"]])} for task in tasks])
    first, second = (analysis_of(case.config, project).merged for project in (tasks, others))
    for task, merged in first.items():
        assert contents(merged.result) == contents(second[task].result)
        assert merged.verdict.score == pytest.approx(second[task].verdict.score, abs=2e-4)


def test_empty_votes_mean_nothing_here_or_no_vote(case):
    analysis = analysis_of(case.config, [task_with([], [], [], data=DATA)])
    assert [merged.result for merged in analysis.merged.values()] in ([], [()])
    if isinstance(analysis.pipeline.form.questions["c"].kind, RegionKind):
        assert analysis.merged[1].verdict.agreement == 1


@pytest.mark.parametrize("junk", [None, 7, "text", [], [[]], {"a": 1}, -1e308], ids=repr)
def test_a_malformed_value_never_stops_the_other_votes(case, junk):
    vote = case.vote(task=1, annotator=1)
    for key in vote[0]["value"]:
        broken = [vote[0] | {"value": vote[0]["value"] | {key: junk}}, *vote[1:]]
        merged = analysis_of(case.config, [task_with(vote, vote, vote, broken, data=DATA)]).merged[1]
        assert merged.result
        assert 0 <= merged.verdict.score <= 1


def test_an_unreadable_vote_is_named_and_does_not_count(case):
    vote = case.vote(task=1, annotator=1)
    broken = [result | {"value": "junk"} for result in vote]
    (summary,) = analysis_of(case.config, [task_with(vote, vote, broken, data=DATA)]).summaries
    assert any(entry.reason == MALFORMED and "annotator 3" in entry.detail for entry in summary.left_out)
    assert summary.items["c"][0].voters == ("annotator 1", "annotator 2")


def test_a_task_merges_alone_from_packed_state_as_it_does_in_the_project(case):
    analysis = analysis_of(case.config, case.tasks(8))
    pipeline = analysis.pipeline
    fit = pipeline.unpack_fit(pipeline.pack_fit(analysis.fit))
    for summary in analysis.summaries:
        (alone,) = pipeline.merge([pipeline.unpack_summary(pipeline.pack_summary(summary))], fit)
        assert rounded(as_json(alone)) == rounded(as_json(analysis.merged[summary.id]))


def test_a_fit_that_knows_nobody_still_merges(case):
    analysis = analysis_of(case.config, case.tasks(4))
    merged = analysis.pipeline.merge(analysis.summaries, analysis.pipeline.fit([]))
    assert [bool(task.result) for task in merged] == [True] * 4


def test_the_consensus_reads_back_as_the_same_answer(case):
    analysis = analysis_of(case.config, case.tasks(6))
    task, results = analysis.summaries[0], [merged.result for merged in analysis.merged.values()]
    assert analysis.pipeline.same_answer(results[0], as_results(as_json(results[0])), task)
    assert not all(analysis.pipeline.same_answer(results[0], other, task) for other in results[1:])


def test_every_kind_has_agreement_bounds_and_reliability(case):
    analysis = analysis_of(case.config, case.tasks(30))
    kind = analysis.pipeline.form.questions["c"].kind
    items = [item for summary in analysis.summaries for item in summary.items["c"]]
    evidence = kind.evidence(items, analysis.fit["c"])
    figures = describe(evidence, target_accuracy=0.95, blind_share=None, half_blind_share=None)
    assert 0.2 < figures.agreement.pairwise.value < 1
    assert 0 < figures.agreement.krippendorff_alpha.value < 1
    assert figures.error_bounds.reason or 0 < figures.error_bounds.lower < 0.5
    assert [annotator.reliability.value is not None for annotator in figures.annotators] == [True] * 5
    assert [bool(sketch.text) for sketch in kind.sketch(items[0].summary)] == [True] * 3
