"""The final data set, and the vote of several models."""

import json
import random

import labelquorum
from labelquorum.pipeline.panel import PANEL
from labelquorum.report.build import build_report
from labelquorum.report.datasets import consensus_chunks, dataset_chunks
from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.simulated import CASES, CHOICES, DATA, LABELS, NAMES, result, view

FORM = view(
    "text",
    f'<Choices name="c" toName="o">{CHOICES}</Choices><Labels name="l" toName="o">{LABELS}</Labels>'
    f'<Choices name="why" toName="o" visibleWhen="choice-selected" whenTagName="c" whenChoiceValue="Cat">{CHOICES}'
    "</Choices>",
)


def chose(label, name="c"):
    return result("choices", {"choices": [label]}, name, name)


def test_gold_for_one_control_keeps_the_rest_of_the_consensus_as_far_as_the_form_allows(tmp_path):
    vote = [chose("Cat"), chose("Bird", "why"), result("labels", {"start": 0, "end": 4, "labels": ["Dog"]}, name="l")]
    tasks = [task_with(vote, vote, data={"text": f"Rain {n}"}) | {"id": n} for n in (1, 2, 3)]
    (tmp_path / "gold.csv").write_text("id,c\n1,Dog\n2,Cat\n3,Dgo\n")
    outcome = labelquorum.analyze(tasks, config=FORM, gold=tmp_path / "gold.csv")
    outcome.write(tmp_path)
    final = [task["annotations"][0]["result"] for task in json.loads((tmp_path / "dataset.json").read_bytes())]
    assert [{r["from_name"]: r["value"][r["type"]][0] for r in results} for results in final] == [
        {"c": "Dog", "l": "Dog"},
        {"c": "Cat", "l": "Dog", "why": "Bird"},
        {"c": "Cat", "l": "Dog", "why": "Bird"},
    ]
    assert {r["to_name"] for results in final for r in results} == {"o"}
    assert outcome.report.controls["l"].gold is None


def test_the_files_for_training_name_nobody_and_keep_a_reviewers_own_note():
    notes = ["Agreement 33%. 2 of 3 votes: ann@example.com, bob@example.com", "labelquorum: needs review", "Blurry"]
    review = [chose("Dog") | {"id": "labelquorum-0", "meta": {"text": notes}}]
    tasks = [task_with([chose("Cat")], [chose("Cat")], last) | {"id": n} for n, last in enumerate([review, []])]
    for task in tasks:
        for annotation, name in zip(task["annotations"], ("ann", "bob", "lead"), strict=True):
            annotation["completed_by"] = f"{name}@example.com"
    analysis = analysis_of(FORM, tasks)
    dataset = b"".join(dataset_chunks(analysis))
    assert b"example.com" not in dataset + b"".join(consensus_chunks(analysis))
    assert json.loads(dataset)[0]["annotations"][0]["result"][0]["meta"] == {"text": ["Blurry"]}


def test_models_that_share_their_mistakes_do_not_outvote_two_people():
    rng, versions = random.Random(0), tuple("abcdef")
    truth, guesses = rng.choices(NAMES, k=60), rng.choices(NAMES, k=60)
    tasks = [
        task_with([chose(true)], [chose(true)], data=DATA)
        | {"id": n, "predictions": [{"model_version": v, "result": [chose(guess)]} for v in versions]}
        for n, (true, guess) in enumerate(zip(truth, guesses, strict=True))
    ]
    analysis = analysis_of(CASES["choice"].config, tasks, voting_models=versions)
    assert [as_json(one.result)[0]["value"]["choices"][0] for one in analysis.merged.values()] == truth
    assert len(build_report(analysis).controls["c"].models) == 6


def test_the_panel_gives_the_answer_that_most_models_gave():
    predictions = [
        {"model_version": v, "result": [chose(x)]} for v, x in zip("abc", ("Cat", "Dog", "Dog"), strict=True)
    ]
    task = task_with([chose("Cat")], [chose("Dog")]) | {"predictions": predictions}
    analysis = analysis_of(CASES["choice"].config, [task], voting_models=tuple("abc"))
    assert analysis.summaries[0].items["c"][0].voters == ("annotator 1", "annotator 2", PANEL)
    assert as_json(analysis.merged[1].result)[0]["value"] == {"choices": ["Dog"]}


def test_a_model_votes_only_on_the_controls_that_it_answers():
    span = result("labels", {"start": 0, "end": 4, "labels": ["Dog"]}, name="l")
    predictions = [{"model_version": "a", "result": [chose("Dog")]}, {"model_version": "b", "result": [span]}]
    task = task_with([chose("Dog"), span], data=DATA) | {"predictions": predictions}
    alone, both = (analysis_of(FORM, [task], voting_models=models) for models in (("a",), ("a", "b")))
    assert alone.summaries[0].items["l"][0].voters == ("annotator 1",)
    assert [(name, verdict.agreement) for name, verdict in both.merged[1].questions.items()] == [("c", 1), ("l", 1)]


def test_a_column_that_names_the_voter_reaches_no_tasks_data(tmp_path):
    rows = ["1,1,Ann,Rain,a", "1,2,Bob,Rain,a", "2,1,Ann,Snow,b"]
    (tmp_path / "votes.csv").write_text("\n".join(["task,annotator_id,annotator_name,text,label", *rows]))
    found = labelquorum.analyze(tmp_path / "votes.csv").consensus
    assert [task["data"] for task in found] == [{"text": "Rain", "task": 1}, {"text": "Snow", "task": 2}]
