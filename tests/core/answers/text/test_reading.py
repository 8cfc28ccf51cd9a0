"""Transcripts, free wording and remarks are told apart. All texts here are simulated."""

import random

import pytest

from labelquorum.errors import InputError
from labelquorum.report.build import build_report
from labelquorum.report.headline import headlines, quick_headlines
from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.simulated import CHOICES, WORDS, result, view

CHOICE = f'<Choices name="pet" toName="o">{CHOICES}</Choices>'


def misspelt(truth, noise):
    return " ".join(word + "s" * (noise.random() < 0.15) for word in truth.choices(WORDS, k=12))


def reworded(truth, noise):
    return " ".join(noise.choice(WORDS) if noise.random() < 0.1 else word for word in truth.choices(WORDS, k=12))


def unrelated(truth, noise):
    return " ".join(noise.choices(WORDS, k=8))


def serial(truth, noise):
    return "".join("X" if noise.random() < 0.1 else letter for letter in truth.choices("0123456789ABC", k=10))


def loosely(truth, noise):
    return " ".join(noise.choice(WORDS) if noise.random() < 0.35 else word for word in truth.choices(WORDS, k=12))


def now_and_then(truth, noise):
    return "looks odd" * (noise.random() < 0.2)


def on_some_tasks(truth, noise):
    return f"order {truth.randrange(1000)}" * (truth.random() < 0.2)


def project(on, form, write, name="t", **settings):
    def vote(task, person):
        text = write(random.Random(task), random.Random(f"{task} {person}"))
        pet = [result("choices", {"choices": [("Cat", "Dog")[task % 2]]}, "p", "pet")] * (CHOICE in form)
        return pet + [result("textarea", {"text": [text]}, name=name)] * bool(text)

    tasks = [task_with(*(vote(task, person) for person in range(3))) | {"id": task} for task in range(60)]
    return analysis_of(view(on, f'{form}<TextArea name="{name}" toName="o"/>'), tasks, **settings)


@pytest.mark.parametrize(
    ("on", "form", "name", "write", "expected"),
    [
        ("text", "", "t", misspelt, "transcript"),
        ("text", "", "t", reworded, "free-text"),
        ("audio", "", "t", reworded, "transcript"),
        ("audio", "", "translation", reworded, "free-text"),
        ("image", "", "t", unrelated, "free-text"),
        ("text", "", "comment", unrelated, "free-text"),
        ("image", CHOICE, "caption", unrelated, "free-text"),
        ("image", CHOICE, "notes", misspelt, "transcript"),
        ("text", "", "translation", misspelt, "free-text"),
        ("image", CHOICE, "t", serial, "transcript"),
        ("text", CHOICE, "admission_reason", reworded, "free-text"),
        ("text", CHOICE, "reason", lambda *_: "n/a", "remark"),
        ("text", CHOICE, "t", on_some_tasks, "free-text"),
        ("text", CHOICE, "t", now_and_then, "remark"),
        ("text", CHOICE, "t", unrelated, "remark"),
        ("text", CHOICE, "translationNotes", loosely, "remark"),
        ("text", f'{CHOICE}<Header value="Explain your answer"/>', "t", loosely, "remark"),
        ("text", f'{CHOICE}<Header value="Translate the comment"/>', "t", loosely, "free-text"),
    ],
)
def test_the_votes_and_the_form_tell_what_a_text_is(on, form, name, write, expected):
    report = build_report(project(on, form, write, name))
    assert report.controls[name].read_as == expected
    assert sum("read_as" in notice for notice in report.notices) == 1


def test_remarks_change_no_score_and_no_headline():
    plain, remarked = (project("text", CHOICE, write) for write in (lambda *_: "", unrelated))
    assert [one.verdict for one in remarked.merged.values()] == [one.verdict for one in plain.merged.values()]
    quick = quick_headlines(remarked.pipeline, remarked.summaries, remarked.fit)
    assert [headline.control for headline in quick] == ["pet"]
    assert headlines(build_report(remarked)) == quick


def test_no_more_remarks_are_written_than_the_form_takes():
    config = view("text", f'{CHOICE}<TextArea name="why" toName="o" maxSubmissions="1"/>')
    pet = result("choices", {"choices": ["Cat"]}, "p", "pet")
    votes = ([pet, result("textarea", {"text": [why]}, name="why")] for why in ("it purrs", "it purrs", "a long tail"))
    assert as_json(analysis_of(config, [task_with(*votes)]).merged[1].result)[1]["value"] == {"text": ["it purrs"]}


@pytest.mark.parametrize("reading", ["transcript", "free-text", "remark"])
def test_the_setting_outranks_the_votes(reading):
    report = build_report(project("text", CHOICE, misspelt, read_as={"t": reading}))
    assert report.controls["t"].read_as == reading


def test_an_ignored_control_is_named_and_not_merged():
    analysis = project("text", CHOICE, misspelt, read_as={"t": "ignore"})
    assert build_report(analysis).not_merged == {"t": "textarea"}
    assert [one.from_name for one in analysis.merged[1].result] == ["pet"]


@pytest.mark.parametrize(("read_as", "cause"), [({"typo": "remark"}, "'typo'"), ({"pet": "remark"}, "Use: ignore")])
def test_a_reading_that_fits_no_control_is_refused(read_as, cause):
    with pytest.raises(InputError, match=cause):
        project("text", CHOICE, misspelt, read_as=read_as)
