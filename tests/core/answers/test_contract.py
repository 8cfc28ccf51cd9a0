"""What holds for every kind of answer."""

import random
from collections import Counter

import msgspec
import pytest

from labelquorum.answers.protocol import MALFORMED, RegionKind
from labelquorum.results.rules import submittable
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


def labels_in(results):
    """Each label, choice, typed value and span of text that the results give, with its control."""
    found = set()
    for one in as_json(results):
        value = one.get("value", {})
        given = value.get(one["type"], value.get("selected", one.get("labels", [])))
        words = tuple(value.get(key) for key in ("start", "end", "startOffset", "endOffset")) if "text" in value else ()
        for entry in given if isinstance(given, list) else [given]:
            paths = [entry[:depth] for depth in range(1, len(entry) + 1)] if isinstance(entry, list) else [entry]
            found |= {
                (one.get("from_name"), one.get("item_index"), tuple(path) if isinstance(path, list) else path, words)
                for path in paths
            }
    return found


def careful_project(case, seed):
    """A team that mostly gives the very same vote. Each task has one to five votes, of which under half are others."""
    rng, tasks, majorities = random.Random(seed), [], {}
    for number in range(1, 61):
        task, size = case.task(number, 5, 6, seed), rng.choice([1, 2, 3, 3, 3, 5])
        votes, dissent = task["annotations"][:size], rng.randrange((size + 1) // 2)
        majorities[number] = votes[0]["result"], size, dissent
        for place, vote in enumerate(votes):
            others = rng.choice([vote["result"], case.vote(number + 100, place, seed), []])
            vote["result"] = majorities[number][0] if place < size - dissent else others
        tasks.append(task | {"annotations": votes})
    return analysis_of(case.config, tasks), majorities


@pytest.mark.parametrize("seed", range(2))
def test_what_all_or_most_gave_stands_unless_a_label_is_overruled_and_the_task_queued(case, seed):
    analysis, majorities = careful_project(case, seed)
    pipeline = analysis.pipeline
    for task in analysis.summaries:
        (vote, _, dissent), merged = majorities[task.id], analysis.merged[task.id]
        given = as_results(vote)
        if merged.verdict.differs_from_majority and dissent and analysis.needs_review(task):
            continue
        assert labels_in(merged.result) == labels_in(given)
        for name, image in {(one.from_name, one.item_index) for one in given if one.from_name in pipeline.form.direct}:
            answers = (pipeline.answer(name, results, image, task.data) for results in (given, merged.result))
            # A shape may move toward a third vote.
            assert pipeline.form.questions[name].kind.similarity(*answers) > (0.85 if dissent else 0.999)


@pytest.mark.parametrize("votes", [2, 3, 4])
def test_the_consensus_holds_no_answer_that_nobody_gave_and_each_that_everyone_did(case, votes):
    tasks = case.tasks(40, votes, seed=votes)
    analysis = analysis_of(case.config, tasks)
    if any(reading.name == "measurement" for reading in analysis.pipeline.readings(analysis.fit).values()):
        for task in tasks:
            numbers = [annotation["result"][0]["value"]["number"] for annotation in task["annotations"]]
            assert min(numbers) <= as_json(analysis.merged[task["id"]].result)[0]["value"]["number"] <= max(numbers)
        return
    for task in tasks:
        given = [labels_in(annotation["result"]) for annotation in task["annotations"]]
        found = labels_in(analysis.merged[task["id"]].result)
        assert found <= set.union(*given)
        if not analysis.pipeline.form.regions:
            assert found >= set.intersection(*given)


@pytest.mark.parametrize("votes", [2, 3, 4])
def test_each_object_that_most_marked_is_kept_once_in_a_form_that_can_be_submitted(case, votes):
    """The simulated objects lie apart, and each has one id in all votes."""
    tasks = case.tasks(30, votes, seed=votes)
    analysis = analysis_of(case.config, tasks)
    for task, merged in zip(tasks, analysis.merged.values(), strict=True):
        assert submittable(merged.result, analysis.pipeline.form.controls) == list(merged.result)
        for name in analysis.pipeline.form.regions:
            marks = Counter(r["id"] for a in task["annotations"] for r in a["result"] if r.get("from_name") == name)
            most = sum(2 * count > votes for count in marks.values())
            assert most <= sum(one.from_name == name for one in merged.result) <= len(marks)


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
