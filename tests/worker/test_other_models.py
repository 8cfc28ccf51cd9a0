"""Another model's pre-labels keep working, and ours never reach someone whose vote is wanted.

In each project the one task carries our consensus, "Cat". The other model says "Bird".
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from labelquorum.settings import Settings
from labelquorum_backend.demo.processes import LOOPBACK
from labelquorum_worker.commands import sync_once
from labelquorum_worker.connection import connect, disconnect
from labelquorum_worker.store import Store
from tests.support.convergence import answers, prefill, users_work
from tests.support.label_studio import choice, eventually

pytestmark = pytest.mark.live


class OtherModel(BaseHTTPRequestHandler):
    def do_GET(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        results = [{"result": choice("Bird"), "score": 0.99} for _ in request.get("tasks", ())]
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"status": "UP", "model_version": "theirs", "results": results}).encode())

    do_POST = do_GET


@pytest.fixture(scope="module")
def add_their_backend(studio):
    with ThreadingHTTPServer((LOOPBACK, 0), OtherModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://{LOOPBACK}:{server.server_port}"
        yield lambda project: studio.api.post("/api/ml/", json={"project": project, "url": url, "title": "theirs"})
        server.shutdown()


@pytest.fixture(scope="module")
def running(deploy):
    return deploy()


@pytest.fixture
def project(new_project):
    project, _ = new_project("Cat Cat Dog")
    return project


def stream(studio, project, env):
    """What pre-fills the form just after the overlap is raised. Holding the lease keeps the service from reacting."""
    (task,) = studio.tasks(project)
    with Store(env.folder()).lease(project, 60):
        studio.api.patch(f"/api/tasks/{task}/", json={"overlap": 9, "is_labeled": False})
        shown = prefill(studio, project)
        studio.api.patch(f"/api/tasks/{task}/", json={"overlap": 3, "is_labeled": True})
    return shown


def published(studio, project):
    eventually(lambda: list(answers(studio, project).values()) == [["Cat"]])


def import_prelabels(studio, project):
    (task,) = studio.tasks(project)
    body = [{"task": task, "result": choice("Bird"), "score": 0.99, "model_version": "imported"}]
    studio.api.post(f"/api/projects/{project}/import/predictions", json=body)


def set_fields(studio, project, **fields):
    studio.api.patch(f"/api/projects/{project}/", json=fields)


def score_column(studio, project):
    (task,) = studio.tasks(project).values()
    return task["predictions_score"]


def test_alone_we_fill_the_score_column_and_not_the_form(studio, running, project):
    connect(running.env, project)
    published(studio, project)
    assert stream(studio, project, running.env) == []
    assert score_column(studio, project) is not None


def test_another_backend_that_came_first_gets_a_webhook_beside_it(studio, running, project, add_their_backend):
    add_their_backend(project)
    assert connect(running.env, project).mode == "webhook"
    published(studio, project)
    assert stream(studio, project, running.env) == ["Bird"]


def test_another_backend_that_comes_later_is_called(studio, running, project, add_their_backend):
    connect(running.env, project)
    published(studio, project)
    add_their_backend(project)
    eventually(lambda: stream(studio, project, running.env) == ["Bird"])
    (task,) = studio.tasks(project)
    for name in ("ann4", "ann5"):
        studio.annotate(task, name, choice("Dog"))
    eventually(lambda: answers(studio, project)[task] == ["Dog"])


def test_prelabels_that_came_first_stay_and_the_tab_finds_our_doubts(studio, running, project):
    import_prelabels(studio, project)
    set_fields(studio, project, model_version="imported")
    before = users_work(studio, project)
    connect(running.env, project, settings=Settings(review_below=1))
    published(studio, project)
    assert stream(studio, project, running.env) == ["Bird"]
    tab = studio.api.get("/api/dm/views/", params={"project": project}).json()[-1]
    assert studio.api.get("/api/tasks/", params={"view": tab["id"]}).json()["total"] == 1
    disconnect(running.env, project)
    assert users_work(studio, project) == before
    assert stream(studio, project, running.env) == ["Bird"]


def test_prelabels_that_come_later_are_shown(studio, running, project):
    connect(running.env, project)
    published(studio, project)
    import_prelabels(studio, project)
    eventually(lambda: stream(studio, project, running.env) == ["Bird"])
    set_fields(studio, project, model_version="labelquorum")
    eventually(lambda: stream(studio, project, running.env) == ["Bird"])


def test_without_a_backend_the_form_stays_blank_whatever_the_settings(studio, env, project):
    sync_once(env, project)
    assert stream(studio, project, env) == []
    assert score_column(studio, project) is not None

    set_fields(studio, project, show_collab_predictions=True)
    assert stream(studio, project, env) == ["Cat"]  # the trap, which also shows that these tests can fail
    sync_once(env, project)
    assert stream(studio, project, env) == []

    set_fields(studio, project, show_collab_predictions=False)  # as Save does under Settings > Annotation
    assert score_column(studio, project) is None
    sync_once(env, project)
    assert score_column(studio, project) is not None

    import_prelabels(studio, project)
    sync_once(env, project)
    assert stream(studio, project, env) == ["Bird"]


def test_a_backend_without_a_title_does_not_let_the_consensus_through(studio, running, project):
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "me", "basic_auth_pass": running.backend.secret}
    studio.api.post("/api/ml/", json={"project": project, "url": running.backend.url, "title": "", **login})
    running.backend.settled(project, 1)
    assert stream(studio, project, running.env) == []
    assert score_column(studio, project) is not None


def test_a_sync_with_another_secret_leaves_the_services_webhook_alone(studio, env, running, project, add_their_backend):
    connect(running.env, project)
    with Store(running.env.folder()).lease(project, 60):
        add_their_backend(project)
        sync_once(env, project)
        webhooks = studio.api.get("/api/webhooks/", params={"project": project}).json()
    assert {"Authorization": f"Bearer {running.backend.secret}"} in [webhook["headers"] for webhook in webhooks]
