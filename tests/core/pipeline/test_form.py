"""How several controls of one form work together."""

import random

import pytest

from labelquorum.errors import InputError
from labelquorum.pipeline.form import NOT_MERGED, UNKNOWN_CONTROL
from tests.support.pipeline import analysis_of, as_json, as_results, task_with
from tests.support.simulated import CASES, CHOICES, DATA, box, result, view

FOLLOW_UP = view(
    "text",
    f'<Choices name="c" toName="o">{CHOICES}</Choices>'
    '<Choices name="why" toName="o" choice="multiple" visibleWhen="choice-selected" whenTagName="c" '
    'whenChoiceValue="Cat"><Choice value="purrs"/></Choices>',
)
CAT = [result("choices", {"choices": ["Cat"]}), result("choices", {"choices": ["purrs"]}, "w", "why")]
DOG = [result("choices", {"choices": ["Dog"]})]


def test_a_hidden_control_is_no_vote():
    analysis = analysis_of(FOLLOW_UP, [task_with(CAT, CAT, DOG)])
    assert analysis.summaries[0].items["why"][0].voters == ("annotator 1", "annotator 2")
    assert analysis.merged[1].questions["why"].agreement == 1


def test_the_consensus_does_not_answer_a_control_that_it_hides():
    merged = analysis_of(FOLLOW_UP, [task_with(CAT, DOG, DOG)]).merged[1]
    assert [one["value"] for one in as_json(merged.result)] == [{"choices": ["Dog"]}]
    assert list(merged.questions) == ["c"]


def test_the_score_of_a_task_is_the_lowest_of_its_controls():
    merged = analysis_of(FOLLOW_UP, [task_with(CAT, CAT, CAT, DOG, DOG)]).merged[1]
    assert merged.verdict.score == merged.questions["c"].score < merged.questions["why"].score


def test_other_controls_are_named_and_stop_nothing():
    config = view("text", f'<Choices name="c" toName="o">{CHOICES}</Choices><Ranker name="rank" toName="o"/>')
    vote = [*DOG, result("ranker", {}, name="rank"), result("choices", {}, name="gone"), {"type": "relation"}]
    analysis = analysis_of(config, [task_with(vote)])
    assert [control.name for control in analysis.pipeline.form.not_merged] == ["rank"]
    assert {entry.reason for entry in analysis.summaries[0].left_out} == {NOT_MERGED, UNKNOWN_CONTROL}
    assert len(analysis.merged[1].result) == 1


def test_the_results_of_one_region_share_an_id():
    vote = CASES["ocr"].vote(task=1, annotator=1)
    by_id = {}
    for one in analysis_of(CASES["ocr"].config, [task_with(vote, vote)]).merged[1].result:
        by_id.setdefault(one.id, set()).add(one.type)
    assert list(by_id.values()) == [{"rectangle", "labels", "textarea"}] * (len(vote) // 3)


def test_a_relation_drawn_backwards_is_the_same_relation():
    spans = [
        result("labels", {"start": 0, "end": 4, "labels": ["Cat"]}, "a"),
        result("labels", {"start": 21, "end": 28, "labels": ["Dog"]}, "b"),
    ]
    forwards = {"type": "relation", "from_id": "a", "to_id": "b", "direction": "right"}
    backwards = {"type": "relation", "from_id": "b", "to_id": "a", "direction": "left"}
    task = task_with([*spans, forwards], [*spans, backwards], spans, data=DATA)
    *regions, link = as_json(analysis_of(CASES["relations"].config, [task]).merged[1].result)
    labels = {region["id"]: region["value"]["labels"] for region in regions}
    assert (labels[link["from_id"]], labels[link["to_id"]], link["direction"]) == (["Cat"], ["Dog"], "right")


@pytest.mark.parametrize("seed", range(60))
def test_a_link_that_most_drew_stands_once_as_somebody_drew_it(seed):
    rng = random.Random(seed)
    spans = [
        result("labels", {"start": n, "end": n + 4, "labels": [name]}, name) for n, name in ((0, "Cat"), (21, "Dog"))
    ]

    def link():
        start, end = rng.sample(["Cat", "Dog"], 2)
        return {
            "type": "relation",
            "from_id": start,
            "to_id": end,
            "direction": "right",
            "labels": rng.sample("xyz", 1),
        }

    links = [link() for _ in range(rng.randint(2, 5))]
    task = task_with(*([*spans, one] for one in links), spans, data=DATA)
    cat, _, found = as_json(analysis_of(CASES["relations"].config, [task]).merged[1].result)
    start = "Cat" if found["from_id"] == cat["id"] else "Dog"
    assert (start, found["labels"]) in [(one["from_id"], one["labels"]) for one in links]


def test_the_note_counts_the_votes_and_names_nobody():
    (one,) = as_json(analysis_of(CASES["choice"].config, [task_with(DOG, CAT[:1], DOG)]).merged[1].result)
    assert one["meta"] == {"text": ["Agreement 33%. 2 of 3 votes"]}


@pytest.mark.parametrize(("costs", "cause"), [({"typo": {"Cat": 2}}, "'typo'"), ({"c": {"Cow": 2}}, "'Cow'")])
def test_costs_for_an_unknown_control_or_class_are_refused(costs, cause):
    with pytest.raises(InputError, match=cause):
        analysis_of(CASES["choice"].config, [], costs=costs)


def test_one_changed_label_among_many_regions_is_another_answer_and_a_nudge_is_not():
    def boxes(first_label="Cat", nudge=0.0):
        values = [box(0, 5 + 9 * (n % 10) + nudge, 5 + 9 * (n // 10), 4) for n in range(100)]
        labels = [first_label, *["Cat"] * 99]
        given = enumerate(zip(values, labels, strict=True))
        return as_results([result("rectanglelabels", v | {"rectanglelabels": [name]}, n) for n, (v, name) in given])

    analysis = analysis_of(CASES["boxes"].config, [task_with()])
    pipeline, task = analysis.pipeline, analysis.summaries[0]
    assert pipeline.same_answer(boxes(), boxes(nudge=0.01), task)
    assert not pipeline.same_answer(boxes(), boxes(nudge=2), task)
    assert not pipeline.same_answer(boxes(), boxes("Dog"), task)
