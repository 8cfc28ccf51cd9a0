import json
import random
import re

import pytest

from labelquorum.pipeline.analysis import Source
from labelquorum.report import page_data
from labelquorum.report.build import build_report
from labelquorum.report.cases import served_image
from labelquorum.report.page import render_html
from tests.core.report.projects import LABELS, config, connected, task, team, vote, voted
from tests.support.pipeline import analysis_of
from tests.support.simulated import CASES

STUDIO = "https://studio.example"


def rendered(analysis, links=()):
    html = render_html(analysis, build_report(analysis), links)
    return html, json.loads(re.search(r'id="data">(.*?)</script>', html)[1])


@pytest.mark.parametrize(
    ("address", "loaded"),
    [
        ("/data/upload/1/a b.png", "/data/upload/1/a%20b.png"),
        ("/data/local-files/?d=set/a%20b.png", "/data/local-files/?d=set/a%20b.png"),
        (f"{STUDIO}/data/upload/1/a.png", "/data/upload/1/a.png"),
    ],
)
def test_an_image_that_label_studio_serves_is_loaded_from_it(address, loaded):
    assert served_image(Source(title="", label_studio_url=f"{STUDIO}/"), address) == STUDIO + loaded
    assert served_image(Source(title=""), address) is None


@pytest.mark.parametrize(
    "address",
    [
        "https://other.example/data/upload/a.png",
        "//other.example/data/upload/a.png",
        f"{STUDIO}.other.example/data/upload/a.png",
        f"{STUDIO}@other.example/data/upload/a.png",
        "s3://bucket/a.png",
        "/tasks/1/presign/?fileuri=abc",
        "/logout",
        "/data/upload/../../logout",
        "/data/upload/%2e%2E/%2e%2e/logout",
        "/data/upload/.\t./.\t./logout",
        "/data/upload/..\\..\\logout",
        ["/data/upload/a.png"],
    ],
)
def test_no_other_address_is_loaded(address):
    assert served_image(Source(title="", label_studio_url=STUDIO), address) is None


def test_only_a_web_address_becomes_a_link():
    html, data = rendered(connected(analysis_of(config(), voted("Cat Dog")), "javascript:alert(1)"))
    assert "javascript:" not in html
    assert "link" not in data["cases"]["1"]


def test_the_header_carries_the_caller_s_links():
    html, _ = rendered(analysis_of(config(), voted("Cat")), [("All projects", "/projects?a=1&b=2")])
    assert '<a href="/projects?a=1&amp;b=2">All projects</a>' in html


def test_the_queue_holds_the_worst_tasks_and_says_that_there_are_more(monkeypatch):
    monkeypatch.setattr(page_data, "_QUEUE_TASKS", 5)
    analysis = analysis_of(config(), team(slips=0.6))
    html, data = rendered(analysis)
    scores = sorted(merged.verdict.score for merged in analysis.merged.values())
    assert [data["cases"][number]["score"] for number in data["queue"]] == scores[:5]
    assert "the worst 5 of the" in html


def test_the_page_stops_growing_with_the_project():
    rng = random.Random(0)
    text = "A long text. " * 200
    tasks = [
        task(number, *(vote(who, rng.choice(LABELS)) for who in rng.sample(range(800), 3)), text=text)
        for number in range(4_000)
    ]
    html, data = rendered(analysis_of(config(), tasks))
    assert len(data["people"]) == 800
    assert len(html.encode()) < 4_000_000


def test_each_image_of_a_task_is_shown_with_its_own_answers():
    case = CASES["several images"]
    tasks = case.tasks(1)
    tasks[0]["data"]["images"] = ["/data/upload/1/a.png", "/data/upload/1/b.png"]
    _, data = rendered(connected(analysis_of(case.config, tasks), STUDIO))
    boxes = [panel for panel in data["cases"]["1"]["panels"] if panel["control"] == "c"]
    assert [(panel["about"], panel["image"][-5:]) for panel in boxes] == [("image 1", "a.png"), ("image 2", "b.png")]
    assert boxes[0]["consensus"]["outlines"] != boxes[1]["consensus"]["outlines"]


def test_answers_about_an_object_are_shown_where_they_differ():
    case = CASES["ocr"]
    _, data = rendered(analysis_of(case.config, case.tasks(10)))
    panels = [panel for shown in data["cases"].values() for panel in shown["panels"] if panel["control"] == "t"]
    assert panels
    for panel in panels:
        answers = {sketch["text"] for sketch in panel["votes"]}
        assert len(answers) == 2
        assert panel["consensus"]["text"] in answers
