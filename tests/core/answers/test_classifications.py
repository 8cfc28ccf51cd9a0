"""Choices, sets and dates, from results to results."""

import pytest

from labelquorum.answers.protocol import MALFORMED, UNKNOWN_LABEL
from labelquorum.pipeline.steps import items_of
from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.simulated import CASES, CHOICES, TREE, result, view


def config(tag, attributes="", children=""):
    return view("text", f'<{tag} name="c" toName="o" {attributes}>{children}</{tag}>')


SINGLE = config("Choices", children=CHOICES)
MULTIPLE = config("Choices", 'choice="multiple"', CHOICES)
TAXONOMY = config("Taxonomy", children=TREE)


def run(form, key, *values, **settings):
    votes = [[] if value is None else [result(key, {key: value})] for value in values]
    return analysis_of(form, [task_with(*votes)], **settings)


def answer(analysis):
    return [next(iter(found["value"].values())) for found in as_json(analysis.merged[1].result)]


def reasons(analysis):
    return [entry.reason for entry in analysis.summaries[0].left_out]


def evidence(analysis):
    return analysis.pipeline.form.questions["c"].kind.evidence(items_of("c", analysis.summaries), analysis.fit["c"])


@pytest.mark.parametrize("votes", [(["Cat"], ["Dog"]), (["Dog"], ["Cat"])])
@pytest.mark.parametrize("form", [SINGLE, MULTIPLE], ids=["single", "multiple"])
def test_two_who_disagree_are_a_flagged_tie_with_a_low_score(form, votes):
    analysis = run(form, "choices", *votes)
    assert answer(analysis) == [["Cat"]]
    assert analysis.merged[1].verdict.tie
    assert analysis.merged[1].verdict.score <= 0.5


def test_an_unanswered_single_choice_is_no_vote_but_an_untouched_multiple_one_is():
    assert answer(run(SINGLE, "choices", ["Cat"], None, [])) == [["Cat"]]
    assert answer(run(MULTIPLE, "choices", ["Cat"], None, [])) == []


@pytest.mark.parametrize("form", [SINGLE, MULTIPLE], ids=["single", "multiple"])
def test_a_label_that_left_the_config_is_kept_and_noted(form):
    analysis = run(form, "choices", ["Fox"], ["Fox"], ["Cat"])
    assert answer(analysis) == [["Fox"]]
    assert reasons(analysis) == [UNKNOWN_LABEL] * 2


def test_choices_that_come_with_the_task_are_not_unknown():
    assert reasons(run(config("Choices", 'value="$options"', CHOICES), "choices", ["Fox"])) == []


def test_a_title_and_its_alias_are_one_choice():
    form = config("Choices", children='<Choice value="Negative"/><Choice value="Positive" alias="pos"/>')
    analysis = run(form, "choices", ["pos"], ["Positive"], ["Negative"])
    assert (answer(analysis), reasons(analysis)) == ([["pos"]], [])


def test_two_answers_to_a_single_choice_are_named_and_left_out():
    analysis = run(SINGLE, "choices", ["Cat", "Dog"], ["Bird"])
    assert (answer(analysis), reasons(analysis)) == ([["Bird"]], [MALFORMED])


@pytest.mark.parametrize("form", [SINGLE, MULTIPLE], ids=["single", "multiple"])
def test_costs_change_the_decision_and_lower_its_score(form):
    analysis = run(form, "choices", ["Cat"], ["Cat"], ["Dog"], costs={"c": {"Dog": 20}})
    assert "Dog" in answer(analysis)[0]
    assert analysis.merged[1].verdict.differs_from_majority
    assert analysis.merged[1].verdict.score < 0.5


def test_gold_is_held_out_of_the_figures_that_are_checked_against_it():
    tasks = CASES["choice"].tasks(60)
    for task in tasks[:30]:
        task["annotations"].append({"completed_by": 9, "result": [result("choices", {"choices": ["Bird"]})]})
    classes = evidence(analysis_of(SINGLE, tasks, gold_annotator="9")).classes
    assert classes.gold.tolist() == [2] * 30 + [-1] * 30
    assert (classes.held_out[:30] == 2).mean() <= (classes.decision[:30] == 2).mean() < 1


def test_tied_ratings_go_to_the_middle_and_no_stars_is_no_vote():
    analysis = run(config("Rating"), "rating", 1, 4, 5, 0)
    assert answer(analysis) == [4]
    classes = evidence(analysis).classes
    assert (classes.level, classes.names, classes.code.tolist()) == ("ordinal", tuple("12345"), [0, 3, 4])


def test_each_label_of_a_set_is_voted_on_alone():
    analysis = run(MULTIPLE, "choices", ["Dog", "Cat"], ["Cat", "Bird"], ["Dog"])
    assert answer(analysis) == [["Cat", "Dog"]]
    classes = evidence(analysis).classes
    assert classes.group_names == ("Bird", "Cat", "Dog")
    assert classes.code.reshape(3, 3).tolist() == [[0, 1, 0], [1, 1, 0], [1, 0, 1]]
    assert classes.decision.tolist() == [0, 1, 1]


def test_leaves_of_one_branch_partly_agree_and_outvote_another_branch():
    assert run(TAXONOMY, "taxonomy", [["Pet", "Cat"]], [["Pet", "Dog"]]).merged[1].verdict.agreement == 1 / 3
    analysis = run(TAXONOMY, "taxonomy", [["Pet", "Cat"]], [["Pet", "Dog"]], [["Bird"]])
    assert answer(analysis) == [[["Pet", "Cat"]]]
    assert analysis.merged[1].verdict.tie


def test_a_branch_stands_where_most_stopped_at_it():
    assert answer(run(TAXONOMY, "taxonomy", [["Pet"]], [["Pet"]], [["Pet", "Dog"]])) == [[["Pet"]]]


def test_only_labels_in_question_are_counted_in_a_long_taxonomy():
    form = config("Taxonomy", children="".join(f'<Choice value="{number}"/>' for number in range(3000)))
    assert len(evidence(run(form, "taxonomy", [["7"]], [["7"], ["8"]])).classes.code) == 4


def test_relations_labels_are_not_unknown():
    analysis = analysis_of(CASES["relations"].config, CASES["relations"].tasks(3))
    assert any("relations" in summary.items for summary in analysis.summaries)
    assert [summary.left_out for summary in analysis.summaries] == [()] * 3


def test_dates_are_voted_on_and_never_averaged():
    form = config("DateTime", 'only="date" format="%d.%m.%Y"')
    assert answer(run(form, "datetime", "01.03.2026", "01.03.2026", "01.03.2062")) == ["01.03.2026"]
    analysis = run(form, "datetime", "28.02.2026", "03.03.2026", "09.03.2026")
    assert answer(analysis) == ["03.03.2026"]
    days = evidence(analysis).numbers.value
    assert (days - days[0]).tolist() == [0, 3, 9]


def test_dates_that_do_not_fit_the_format_are_compared_as_text():
    analysis = run(config("DateTime"), "datetime", "spring", "spring", "2026-03-01T10:00")
    assert answer(analysis) == ["spring"]
    assert evidence(analysis).classes.names == ("2026-03-01T10:00", "spring")
