"""The output files against a real Label Studio."""

import json

import pytest
from playwright.sync_api import expect

from labelquorum.report.build import build_report
from labelquorum.report.outputs import write_outputs
from labelquorum.report.page import render_html
from labelquorum_backend.demo import projects, samples
from tests.core.report.projects import config, connected, voted
from tests.support.browser import log_in, screenshot
from tests.support.pipeline import analysis_of

pytestmark = pytest.mark.live


def imported(studio, folder, name):
    write_outputs(analysis_of(config(), voted("Cat Cat Dog", "Bird Bird Bird")), folder)
    project = studio.create_project(config(), overlap=1)
    studio.api.post(f"/api/projects/{project}/import", json=json.loads((folder / name).read_bytes()))
    return project


def test_consensus_json_becomes_the_pre_labels_of_a_new_project(studio, tmp_path):
    project = imported(studio, tmp_path, "consensus.json")
    offered = studio.api.get(f"/api/projects/{project}/next/").json()
    assert [prediction["result"][0]["value"] for prediction in offered["predictions"]] == [{"choices": ["Cat"]}]


def test_dataset_json_imports_with_one_annotation_per_task(studio, tmp_path):
    tasks = studio.tasks(imported(studio, tmp_path, "dataset.json"))
    answers = [[a["result"][0]["value"]["choices"] for a in tasks[number]["annotations"]] for number in sorted(tasks)]
    assert answers == [[["Cat"]], [["Bird"]]]


@pytest.mark.browser
def test_the_page_shows_an_uploaded_image_and_its_link_opens_the_task(studio, page):
    project = projects.create(studio.api, samples.POLYGONS)
    analysis = connected(analysis_of(samples.POLYGONS.config, list(studio.tasks(project).values())), studio.url)
    html = render_html(analysis, build_report(analysis))
    # The browser sends its login only from a page of the same site, as the backend's is.
    page.route(f"{studio.url}/report", lambda route: route.fulfill(body=html, content_type="text/html"))
    log_in(page, studio)
    with page.expect_response("**/data/upload/**") as response:
        page.goto(f"{studio.url}/report")
    assert response.value.ok
    page.locator("#queue-table tbody button").first.click()
    view = page.locator("#task-view")
    image = view.locator("image").get_attribute("href").removeprefix(studio.url)
    screenshot(page, "report-polygons")
    with page.expect_popup() as tab:
        view.get_by_role("link").click()
    expect(tab.value.locator(".lsf-editor")).to_be_visible()
    assert tab.value.evaluate("Htx.task.dataObj.image") == image
