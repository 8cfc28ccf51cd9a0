"""One run of `labelquorum demo`, seen as a visitor sees it. The tests leave their screenshots in screenshots/."""

import base64
import os
import re
import signal
import subprocess
from types import SimpleNamespace

import cv2
import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from labelquorum_backend.demo.label_studio import Account, session
from labelquorum_backend.demo.processes import answers
from labelquorum_worker.store import Store
from tests.support.browser import log_in, screenshot
from tests.support.commands import LABELQUORUM, variables
from tests.support.label_studio import eventually

pytestmark = pytest.mark.live


def start_demo(folder):
    """The variables describe a deployment that does not exist, which the demo must leave alone."""
    env = variables(TMPDIR=folder, LABELQUORUM_DATA_DIR=folder / "theirs", LABEL_STUDIO_BASE_DATA_DIR=folder / "theirs")
    command = [LABELQUORUM, "demo", "--port", "0", "--label-studio-port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env=env, start_new_session=True, **pipes)


def read_until(process, words):
    output = ""
    for line in process.stdout:
        output += line
        if words in line:
            return output
    pytest.fail(f"The demo ended early:\n{output}")


def assert_stopped(process, folder):
    output, _ = process.communicate(timeout=120)
    assert (process.returncode, output.strip()) == (0, "Stopped the demo, and deleted its data.")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert not [path for path in folder.iterdir() if path.name.startswith(("labelquorum", "theirs"))]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    process = start_demo(folder)
    try:
        output = read_until(process, "Ctrl-C")
        shown = dict(re.findall(r"^  (Label Studio|Reports|E-mail|Password) +(\S+)", output, re.MULTILINE))
        projects = {kind: int(id) for id, kind in re.findall(r"/projects/(\d+)  [^:]+: (\w+)", output)}
        owner = Account(shown["E-mail"], shown["Password"])
        with session(shown["Label Studio"], owner) as api:
            backend = httpx.Client(base_url=shown["Reports"], auth=("", owner.password), timeout=120, trust_env=False)
            fields = {"url": shown["Label Studio"], "reports": shown["Reports"], "projects": projects, "owner": owner}
            yield SimpleNamespace(process=process, folder=folder, api=api, backend=backend, **fields)
    finally:
        process.terminate()
        process.wait()


def predictions(demo, kind):
    found = demo.api.get("/api/predictions/", params={"project": demo.projects[kind]}).json()
    return {prediction["task"]: prediction for prediction in found}


def report(demo, kind):
    return demo.backend.get(f"/api/projects/{demo.projects[kind]}/report").json()


def test_every_project_is_synced_and_its_annotators_are_marked_as_simulated(demo):
    assert list(demo.projects) == ["classification", "brush", "polygons", "boxes", "spans"]
    assert [status["error"] for status in demo.backend.get("/api/projects").json()] == [None] * 5
    for kind in demo.projects:
        assert len(predictions(demo, kind)) > 20
        assert not report(demo, kind)["left_out"]
        assert all("simulated" in annotator["name"] for annotator in report(demo, kind)["annotators"])


def test_it_shows_reopened_tasks_and_reviewed_prelabels(demo):
    query = {"project": demo.projects["classification"], "page_size": 1000, "include": "id,overlap"}
    assert 0 < sum(task["overlap"] > 3 for task in demo.api.get("/api/tasks/", params=query).json()["tasks"]) <= 6
    eventually(lambda: report(demo, "boxes")["reviews"]["tasks"] == 20)
    assert report(demo, "boxes")["reviews"]["acceptance"]["value"] == pytest.approx(0.75)


def editor_regions(page):
    """The regions of the annotation or prediction that the editor shows, once it has loaded."""
    page.wait_for_function("window.Htx?.annotationStore?.selected && !window.Htx.isLoading")
    return page.evaluate("window.Htx.annotationStore.selected.regions.map(region => region.cleanId)")


@pytest.mark.browser
@pytest.mark.parametrize("kind", ["brush", "polygons", "boxes", "spans"])
def test_the_editor_draws_the_consensus(demo, page, kind):
    task, prediction = max(predictions(demo, kind).items(), key=lambda entry: (len(entry[1]["result"]), -entry[0]))
    log_in(page, demo)
    page.goto(f"{demo.url}/projects/{demo.projects[kind]}/data?task={task}")
    page.locator(".lsf-annotation-button", has_text=prediction["model_version"]).click()
    eventually(lambda: sorted(editor_regions(page)) == sorted(result["id"] for result in prediction["result"]))
    if kind == "spans":
        expect(page.locator(".htx-highlight")).to_have_count(len(prediction["result"]))
        assert sorted(page.locator(".htx-highlight").all_inner_texts()) == sorted(
            result["value"]["text"] for result in prediction["result"]
        )
    else:
        expected = painted(prediction["result"])
        eventually(lambda: overlap(drawn(page, expected.shape), expected) > 0.8, seconds=30)
    page.mouse.move(0, 0)
    expect(page.get_by_text("Last Updated")).to_be_hidden()
    screenshot(page, f"editor-{kind}")


def painted(results):
    """The pixels that results cover, worked out without our own code."""
    from label_studio_sdk.converter.brush import decode_rle

    size = np.array([results[0]["original_width"], results[0]["original_height"]])
    mask = np.zeros(size[::-1], np.uint8)
    for value in (result["value"] for result in results):
        if "rle" in value:
            mask |= decode_rle(value["rle"]).reshape(*mask.shape, 4)[..., 3]
        else:
            corners = [[0, 0], [1, 0], [1, 1], [0, 1]]
            points = value.get("points") or corners * np.array([value["width"], value["height"]]) + [
                value["x"],
                value["y"],
            ]
            cv2.fillPoly(mask, [(points * size / 100).round().astype(np.int32)], 255)
    return mask > 0


def drawn(page, shape):
    """The pixels that the editor has painted, on every canvas but the opaque one that holds the picture."""
    found = np.zeros(shape, bool)
    for address in page.locator(".konvajs-content canvas").evaluate_all("all => all.map(one => one.toDataURL())"):
        if png := base64.b64decode(address.partition(",")[2]):
            alpha = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)[..., 3]
            if alpha.mean() < 200:
                found |= cv2.resize(alpha, shape[::-1]) > 0
    return found


def overlap(*masks):
    """IoU within each mask's bounding box, since the editor zooms in a little."""
    if not all(mask.any() for mask in masks):
        return 0
    boxes = [(pixels := mask.astype(np.uint8), *cv2.boundingRect(pixels)) for mask in masks]
    first, second = (cv2.resize(pixels[y : y + h, x : x + w], (300, 300)) for pixels, x, y, w, h in boxes)
    return (first & second).sum() / (first | second).sum()


@pytest.mark.browser
def test_the_review_tab_is_sorted_by_score_beside_the_default_tab(demo, page):
    log_in(page, demo)
    page.goto(f"{demo.url}/projects/{demo.projects['classification']}/data")
    expect(page.get_by_text("Default", exact=True)).to_be_visible()
    scores = {str(task): prediction["score"] for task, prediction in predictions(demo, "classification").items()}
    doubtful = sorted(score for score in scores.values() if score < 0.9)
    assert len(set(doubtful)) > 2
    page.get_by_text("Needs review").click()
    expect(page.get_by_text("Prediction score")).to_be_visible()
    rows = page.locator(".lsf-table-row")
    # A row starts with the task's id. Only the rows in view exist.
    eventually(lambda: [scores.get(row.split()[0]) for row in rows.all_inner_texts()[:5] if row] == doubtful[:5], 30)
    screenshot(page, "needs-review")


def visitor(demo, page, name):
    account = Account(f"{name}@example.com", "a long password")
    with session(demo.url, account, form="/user/signup/"):
        log_in(page, demo, account)


def next_task(demo, page, kind):
    with page.expect_response(lambda reply: "id=next_task" in reply.url) as served:
        page.goto(f"{demo.url}/projects/{demo.projects[kind]}/data?labeling=1")
    expect(page.get_by_role("button", name="Submit").first).to_be_visible()
    return served.value.json()["id"]


@pytest.mark.browser
def test_the_next_annotators_form_is_empty_though_the_task_has_a_consensus(demo, page):
    task = min(predictions(demo, "brush"))
    visitor(demo, page, "simulated-blind")
    # A sync would withdraw the prediction of a task that wants another vote, so none may run.
    with Store(next(demo.folder.glob("*/labelquorum"))).lease(demo.projects["brush"], wait_seconds=120):
        for unfinished in range(task - 3, task):
            demo.api.patch(f"/api/tasks/{unfinished}/", json={"overlap": 2, "is_labeled": True})
        demo.api.patch(f"/api/tasks/{task}/", json={"overlap": 4, "is_labeled": False})
        assert next_task(demo, page, "brush") == task
        assert task in predictions(demo, "brush")
    expect(page.locator(".konvajs-content")).to_be_visible()
    assert editor_regions(page) == []
    assert page.evaluate("window.Htx.annotationStore.predictions.length") == 0
    screenshot(page, "blank-form")


@pytest.mark.browser
def test_the_form_is_prefilled_where_the_lead_chose_so(demo, page):
    visitor(demo, page, "simulated-checker")
    prelabel = predictions(demo, "boxes")[next_task(demo, page, "boxes")]
    eventually(lambda: sorted(editor_regions(page)) == sorted(result["id"] for result in prelabel["result"]))
    expect(page.locator(".konvajs-content")).to_be_visible()
    screenshot(page, "prefilled-form")


@pytest.mark.browser
def test_a_vote_cast_in_the_editor_brings_the_consensus(demo, page):
    visitor(demo, page, "simulated-voter")
    task = next_task(demo, page, "classification")
    assert task not in predictions(demo, "classification")
    page.get_by_text("Square", exact=False).first.click()
    page.get_by_role("button", name="Submit").first.click()
    eventually(lambda: task in predictions(demo, "classification"))


@pytest.mark.browser
def test_a_lead_logs_in_recomputes_downloads_and_reads_the_report(demo, page):
    project = demo.projects["brush"]
    log_in(page, demo)
    page.goto(demo.reports)
    screenshot(page, "login")
    page.get_by_label("Secret").fill(demo.owner.password)
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(5)
    card = page.locator(f"#project-{project}")
    card.get_by_text("Download").click()
    screenshot(page, "projects", full_page=True)
    with page.expect_download() as download:
        card.get_by_text("tasks.csv").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 24

    syncs = demo.backend.get(f"/api/projects/{project}").json()["syncs"]
    card.get_by_role("button", name="Recompute").click()
    expect(card).to_contain_text("Recomputing")
    eventually(lambda: demo.backend.get(f"/api/projects/{project}").json()["syncs"] > syncs)
    expect(card).not_to_contain_text("Recomputing")

    card.get_by_role("link", name="Report").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("brush masks")
    screenshot(page, "live-report")
    page.get_by_role("link", name="Projects and downloads").click()
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/api/projects/{project}/report")).to_be_visible()
    screenshot(page, "api")
    assert (page.blocked, page.errors) == ([], [])


def test_ctrl_c_stops_everything(demo):
    """Last of those that use the demo. A terminal sends the signal to the whole group."""
    os.killpg(demo.process.pid, signal.SIGINT)
    assert_stopped(demo.process, demo.folder)
    assert not answers(f"{demo.url}/health")


def test_a_demo_that_is_stopped_as_it_starts_leaves_nothing_behind(tmp_path):
    process = start_demo(tmp_path)
    read_until(process, "Starting Label Studio")
    eventually(lambda: any(log.stat().st_size for log in tmp_path.glob("*/*/label-studio.log")))
    process.terminate()
    assert_stopped(process, tmp_path)
