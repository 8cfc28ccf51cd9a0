"""Choices whose options come with the task, on simulated votes."""

import numpy as np
import pytest

from labelquorum.pipeline.steps import items_of
from labelquorum.stats.describe import describe
from tests.support.pipeline import analysis_of, as_json
from tests.support.simulated import result, view

TASKS = 400
OFFERS = {
    "two of its own": lambda task, rng: [f"{task}a", f"{task}b"],
    "two or six of its own": lambda task, rng: [f"{task}-{option}" for option in range(rng.choice([2, 6]))],
    "three from a pool": lambda task, rng: [f"model {option}" for option in rng.permutation(12)[:3]],
    "one of two lists": lambda task, rng: [["cat", "dog"], ["oak", "elm", "ash"]][task % 2],
}
GUESSES = {
    "single": lambda options, rng: [rng.choice(options)],
    "multiple": lambda options, rng: [option for option in options if rng.random() < 0.5],
    "multiple, one ticked": lambda options, rng: [rng.choice(options)],
}


def form(guess, source='value="$options"', children=""):
    choice = guess.partition(",")[0]
    return view("text", f'<Choices name="c" toName="o" choice="{choice}" {source}>{children}</Choices>')


def project(offer, guess, skill=0.0):
    rng, tasks = np.random.default_rng(0), []
    for task in range(1, TASKS + 1):
        options = offer(task, rng)
        truth = guess(options, rng)
        answers = [truth if rng.random() < skill else guess(options, rng) for _ in range(3)]
        annotations = [
            {"completed_by": who, "result": [result("choices", {"choices": list(map(str, answer))})]}
            for who, answer in enumerate(answers, 1)
        ]
        data = {"text": "text", "options": [{"value": option} for option in options]}
        tasks.append({"id": task, "data": data, "annotations": annotations})
    return tasks


def figures(analysis):
    kind = analysis.pipeline.form.questions["c"].kind
    return describe(kind.evidence(items_of("c", analysis.summaries), analysis.fit["c"]))


@pytest.mark.parametrize(("skill", "expected"), [(0, 0), (0.8, 0.64)])
@pytest.mark.parametrize("guess", GUESSES)
@pytest.mark.parametrize("offer", OFFERS)
def test_chance_is_taken_within_the_task(offer, guess, skill, expected):
    found = figures(analysis_of(form(guess), project(OFFERS[offer], GUESSES[guess], skill)))
    agreement = found.agreement
    assert np.mean([pair.cohen_kappa.value for pair in found.pairs]) == pytest.approx(expected, abs=0.07)
    assert agreement.krippendorff_alpha.value == pytest.approx(expected, abs=0.07)
    assert agreement.fleiss_kappa.value == pytest.approx(expected, abs=0.07)
    if guess == "single":
        assert agreement.gwet_ac.value == pytest.approx(expected, abs=0.07)


def test_a_favourite_that_every_task_offers_earns_no_agreement():
    tasks = project(lambda task, _: [f"{task}", "neither"], lambda options, rng: [options[int(rng.random() < 0.8)]])
    found = figures(analysis_of(form("single"), tasks))
    assert found.agreement.krippendorff_alpha.value == pytest.approx(0, abs=0.1)


def test_coin_flips_get_low_scores_no_confusions_and_a_low_forecast():
    analysis = analysis_of(form("single"), project(OFFERS["one of two lists"], GUESSES["single"]))
    found = figures(analysis)
    assert analysis.fit["c"].labels.confusions is None
    assert np.mean([merged.verdict.score for merged in analysis.merged.values()]) < 0.65
    assert found.forecast.curve[0].exact < 0.55
    assert [label.krippendorff_alpha.value for label in found.labels] == pytest.approx([0] * 5, abs=0.1)


@pytest.mark.parametrize("guess", ["single", "multiple"])
def test_the_same_options_on_every_task_are_a_fixed_list(guess):
    names = ["yes", "no", "unsure"]
    tasks = project(lambda *_: [*names, "unused"], lambda _, rng: GUESSES[guess](names, rng), 0.7)
    listed = "".join(f'<Choice value="{name}"/>' for name in [*names, "unused"])
    offered, fixed = (analysis_of(config, tasks) for config in (form(guess), form(guess, "", listed)))
    assert figures(offered) == figures(fixed)
    for task, merged in fixed.merged.items():
        assert (as_json(offered.merged[task].result), offered.merged[task].verdict) == (
            as_json(merged.result),
            merged.verdict,
        )


@pytest.mark.parametrize("guess", ["single", "multiple"])
def test_a_task_merges_alone_from_its_packed_summary_and_the_fit(guess):
    analysis = analysis_of(form(guess), project(OFFERS["two or six of its own"], GUESSES[guess], 0.6))
    pipeline = analysis.pipeline
    fit = pipeline.unpack_fit(pipeline.pack_fit(analysis.fit))
    for summary in analysis.summaries[:20]:
        (alone,) = pipeline.merge([pipeline.unpack_summary(pipeline.pack_summary(summary))], fit)
        assert as_json(alone.result) == as_json(analysis.merged[summary.id].result)
        assert alone.verdict.score == pytest.approx(analysis.merged[summary.id].verdict.score)


@pytest.mark.parametrize("guess", ["single", "multiple"])
@pytest.mark.parametrize("options", [None, "a, b", [], [None, {}, {"value": []}], [{"value": "a", "children": 3}], [1]])
def test_tasks_whose_options_cannot_be_read_still_count(options, guess):
    tasks = project(OFFERS["two of its own"], GUESSES[guess], 0.8)[:40]
    for task in tasks[::2]:
        task["data"]["options"] = options
    assert figures(analysis_of(form(guess), tasks)).agreement.krippendorff_alpha.n == 40
