"""A running backend, driven by webhooks alone: its poll is too slow to help these tests."""

import json
from dataclasses import replace

import pytest

from labelquorum.errors import LabelquorumError
from labelquorum.settings import Settings
from labelquorum_worker.commands import sync_once
from labelquorum_worker.connection import connect, disconnect
from tests.support.convergence import answers, converges, ours, prefill, users_work
from tests.support.label_studio import choice, eventually
from tests.support.proxy import Fault

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def local(deploy):
    return deploy(poll_seconds=3600)


@pytest.mark.parametrize("runner", ["local", "rq"])
def test_adding_editing_and_deleting_an_annotation_updates_its_task(studio, local, deploy, new_project, runner):
    deployment = local if runner == "local" else deploy(queued=True, poll_seconds=3600)
    project, (task, *_) = new_project("Cat Dog", *["Cat Cat Cat", "Dog Dog Dog"] * 3, "Bird")
    assert connect(deployment.env, project).mode == "backend"
    converges(studio, project)

    vote = studio.annotate(task, "ann3", choice("Cat"))
    eventually(lambda: answers(studio, project)[task] == ["Cat"])
    studio.api.patch(f"/api/annotations/{vote}/", json={"result": choice("Dog")})
    eventually(lambda: answers(studio, project)[task] == ["Dog"])
    studio.api.delete(f"/api/annotations/{vote}/")
    eventually(lambda: answers(studio, project)[task] == [])
    assert deployment.backend.settled(project, 6)["failures"] == 0
    assert f"Report: {deployment.to_backend.url}/projects/{project}" in studio.project(project)["description"]


def test_a_backend_added_by_hand_works_under_any_title_and_follows_its_extra_params(studio, local, new_project):
    project, (task, _) = new_project("Cat Cat", "Dog Dog Dog")
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "me", "basic_auth_pass": local.backend.secret}
    fields = {"project": project, "url": local.backend.url, "title": "Our consensus", **login}
    backend = studio.api.post("/api/ml/", json=fields).json()["id"]
    local.backend.settled(project, 1)
    studio.annotate(task, "ann3", choice("Cat"))
    eventually(lambda: answers(studio, project, "Our consensus")[task] == ["Cat"])
    before = [prediction["id"] for prediction in studio.predictions(project)]

    studio.api.patch(f"/api/ml/{backend}", json=fields | {"title": "Renamed", "extra_params": '{"columns": true}'})
    eventually(lambda: "labelquorum_score" in studio.tasks(project)[task]["data"])
    eventually(lambda: [p["id"] for p in studio.predictions(project) if p["model_version"] == "Renamed"] == before)

    studio.api.patch(f"/api/ml/{backend}", json=fields | {"extra_params": '{"colums": true}'})
    assert "colums" in eventually(lambda: local.backend.api.get(f"/api/projects/{project}").json()["error"])


def test_prelabels_fill_the_form_only_after_enough_votes(studio, local, new_project):
    project, (task,) = new_project("Cat", overlap=1)
    connect(local.env, project, overlap=3, prelabel_after=2)
    local.backend.settled(project, 0)
    assert prefill(studio, project) == []
    studio.annotate(task, "ann2", choice("Cat"))
    eventually(lambda: prefill(studio, project) == ["Cat"])

    connect(local.env, project, settings=Settings())
    assert prefill(studio, project) == []
    eventually(lambda: ours(studio.tasks(project)[task]) == [])


def test_the_live_report_shows_what_a_sync_beside_the_backend_has_read(studio, local, new_project):
    project, _ = new_project("Cat Cat Cat", "Dog Dog Cat")
    connect(local.env, project)
    local.backend.settled(project, 2)

    def tasks_in_report():
        return local.backend.api.get(f"/api/projects/{project}/report").json()["counts"]["tasks"]

    assert tasks_in_report() == 2
    local.to_backend.faults.append(dropped := Fault(503, 100, "POST", "/webhook"))
    studio.add_tasks(project, [({"text": "It moves no headline figure"}, {})])
    sync_once(local.env, project)
    dropped.times = 0
    local.backend.api.post("/webhook", json={"action": "ANNOTATION_CREATED", "project": {"id": project}})
    eventually(lambda: tasks_in_report() == 3)


def test_disconnect_leaves_the_project_as_it_was(studio, local, new_project):
    project, _ = new_project("Cat Cat", "Dog Dog", overlap=1, description="Mine")
    names = ("description", "model_version", "show_collab_predictions", "maximum_annotations")
    before = users_work(studio, project), [studio.project(project)[name] for name in names]
    for _ in range(2):
        connect(local.env, project, overlap=2)
    local.backend.settled(project, 2)
    assert len(studio.api.get("/api/webhooks/", params={"project": project}).json()) == 1

    assert disconnect(local.env, project).predictions == 2
    local.backend.api.post("/webhook", json={"action": "ANNOTATION_CREATED", "project": {"id": project}})
    eventually(lambda: local.backend.api.get(f"/api/projects/{project}").status_code == 404)
    assert (users_work(studio, project), [studio.project(project)[name] for name in names]) == before
    for path in ("ml", "webhooks", "predictions"):
        assert studio.api.get(f"/api/{path}/", params={"project": project}).json() == []


def test_connecting_with_another_secret_names_the_fix(local, new_project):
    project, _ = new_project("Cat Cat Cat")
    with pytest.raises(LabelquorumError, match=r"refused the secret.*LABELQUORUM_SECRET"):
        connect(replace(local.env, given_secret="x" * 20), project)


def test_a_broken_project_stops_no_other(studio, local, new_project):
    broken, _ = new_project("Cat Cat Cat")
    sound, (task,) = new_project("Cat Cat")
    for project in (broken, sound):
        connect(local.env, project)
    (backend,) = studio.api.get("/api/ml/", params={"project": broken}).json()
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "me", "basic_auth_pass": local.backend.secret}
    fields = {"project": broken, "url": backend["url"], "extra_params": json.dumps([1]), **login}
    studio.api.patch(f"/api/ml/{backend['id']}", json=fields)
    eventually(lambda: local.backend.api.get(f"/api/projects/{broken}").json().get("retry_at"))
    studio.annotate(task, "ann3", choice("Cat"))
    local.backend.settled(sound, 1)
