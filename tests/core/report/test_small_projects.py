"""What a lead sees on a first, small project."""

import json
import re

import pytest

import labelquorum
from labelquorum.report.cases import case_of
from labelquorum.report.page import render_html
from tests.core.report.projects import config, report_of, task, vote, voted
from tests.support.pipeline import analysis_of
from tests.support.simulated import CASES

OTHER = {"Cat": "Dog", "Dog": "Bird", "Bird": "Cat", "left": "right", "right": "left"}


def agreeing(case):
    tasks = case.tasks(10, votes=2, annotators=2)
    for first, second in (one["annotations"] for one in tasks):
        second["result"] = first["result"]
    return tasks


def queue(case, tasks):
    analysis = analysis_of(case.config, tasks)
    return [one.id for one in analysis.summaries if analysis.needs_review(one)]


def relabelled(result):
    return result | {"value": json.loads(re.sub("|".join(OTHER), lambda m: OTHER[m[0]], json.dumps(result["value"])))}


@pytest.mark.parametrize("name", CASES)
def test_two_who_disagree_outright_need_review(name):
    case = CASES[name]
    tasks = agreeing(case)
    first, second = tasks[0]["annotations"]
    second["result"] = [relabelled(result) if "value" in result else result for result in first["result"]]
    if second["result"] == first["result"]:
        second["result"] = case.vote(70, 1)
    assert queue(case, tasks) == [1]


@pytest.mark.parametrize("name", ["boxes", "points", "polygons", "text spans"])
def test_two_who_clash_on_one_object_of_three_need_review(name):
    tasks = agreeing(CASES[name])
    full = next(one for one in tasks if len(one["annotations"][0]["result"]) == 3)
    *same, last = full["annotations"][0]["result"]
    full["annotations"][1]["result"] = [*same, relabelled(last)]
    assert queue(CASES[name], tasks) == [full["id"]]


def test_measurements_that_nearly_agree_need_no_review():
    assert queue(CASES["number"], CASES["number"].tasks(10, votes=2)) == []


@pytest.mark.parametrize(
    ("xml", "names"), [(CASES["pairwise"].config, ["left", "right"]), (None, ["text", "other"])], ids=["config", "none"]
)
def test_a_comparison_shows_both_objects(xml, names):
    tasks = CASES["pairwise"].tasks(1)
    analysis = labelquorum.analyze(tasks, config=xml)._analysis
    [panel] = case_of(analysis, analysis.summaries[0], analysis.merged[1]).panels
    assert [(side.name, side.excerpt) for side in panel.sides] == list(
        zip(names, tasks[0]["data"].values(), strict=True)
    )


def test_the_wrong_config_is_blamed_and_not_the_overlap():
    notices = " ".join(report_of(voted("Cat Cat", "Dog Dog"), config(name="other")).notices)
    assert "4 results named an unknown control" in notices
    assert "overlap" not in notices
    assert "2 results named an unknown label" in " ".join(report_of(voted("Cat Cat", "Elk Elk")).notices)


def test_names_that_differ_in_case_are_pointed_out():
    report = report_of([task(1, vote("Ann", "Cat")), task(2, vote("ann", "Cat"))])
    assert any(notice.endswith("different people: Ann, ann.") for notice in report.notices)


def test_gold_and_scored_models_stand_in_the_verdict():
    tasks = voted("Cat Cat", "Dog Dog")
    tasks[0]["predictions"] = [{"model_version": "<v1>", "result": vote("", "Dog")["result"]}]
    outcome = labelquorum.analyze(tasks, gold=[{"task": 1, "label": "Cat"}], settings={"scored_models": ["<v1>"]})
    table = re.search(r'id="checks">.*?</table>', render_html(outcome._analysis, outcome.report), re.DOTALL)[0]
    assert re.search(r"against gold.*100%.*model &lt;v1&gt; against the consensus.*>0%", table, re.DOTALL)


def test_links_that_cannot_be_made_are_explained():
    with pytest.raises(labelquorum.InputError, match="http://"):
        labelquorum.analyze(voted("Cat Cat"), label_studio_url="localhost:8080")
    report = labelquorum.analyze(voted("Cat Cat"), label_studio_url="http://localhost:8080").report
    assert any("not linked" in notice for notice in report.notices)
