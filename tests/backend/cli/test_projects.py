"""The commands against a real Label Studio and a running `labelquorum serve`."""

import json
import signal

import pytest

from labelquorum_backend.demo.label_studio import launch
from tests.support.backend import Backend
from tests.support.commands import labelquorum, variables
from tests.support.label_studio import Studio, choice, eventually

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def backend(studio, tmp_path_factory):
    """It polls too seldom to matter, so whatever happens is the work of Label Studio's calls."""
    with Backend(tmp_path_factory.mktemp("backend"), studio, LABELQUORUM_POLL_SECONDS=3600) as running:
        yield running


def cast_the_last_vote(studio, project):
    studio.annotate(max(studio.tasks(project)), "ann3", choice("Dog"))
    eventually(lambda: len(studio.predictions(project)) == 3)


def test_connect_doctor_and_disconnect(run, studio, backend, project):
    connected = run("connect", project, "--overlap", 3, **backend.settings)
    assert (connected.returncode, connected.stderr) == (0, "")
    assert "Connected Test project as an ML backend" in connected.stdout
    backend.settled(project, published=2)
    cast_the_last_vote(studio, project)

    checked = run("doctor", **backend.settings)
    assert checked.returncode == 0, checked.stdout
    assert f"ok   Project {project}, Label Studio -> backend" in checked.stdout

    assert "removed 3 predictions" in run("disconnect", project, **backend.settings).stdout
    assert studio.predictions(project) == []
    assert studio.api.get("/api/ml/", params={"project": project}).json() == []


def test_a_backend_added_by_hand_works(studio, backend, project):
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "anyone", "basic_auth_pass": backend.secret}
    studio.api.post("/api/ml/", json={"project": project, "title": "My consensus", "url": backend.url} | login)
    backend.settled(project, published=2)
    cast_the_last_vote(studio, project)
    assert {prediction["model_version"] for prediction in studio.predictions(project)} == {"My consensus"}


def test_sync_counts_its_writes_writes_the_report_and_obeys_the_gate(run, studio, project, access, tmp_path):
    dry = run("sync", project, "--dry-run", "--out", tmp_path / "dry", **access)
    assert "would make: predictions created: 2." in dry.stdout
    assert (tmp_path / "dry/report.html").exists()
    assert studio.predictions(project) == []

    done = run("sync", project, "--out", tmp_path / "out", "--min-agreement", 0.5, **access)
    assert done.returncode == 0
    assert "Label Studio: predictions created: 2." in done.stdout
    assert len(json.loads((tmp_path / "out/consensus.json").read_text())) == 3

    again = run("sync", project, "--min-agreement", 0.99, **access)
    assert again.returncode == 3
    assert "none were needed" in again.stdout


@pytest.mark.parametrize("command", ["connect", "sync", "disconnect"])
def test_each_mistake_gives_one_message(run, access, nowhere, command):
    mistakes = {
        "LABEL_STUDIO_URL": {"LABEL_STUDIO_URL": ""},
        nowhere: {"LABEL_STUDIO_URL": nowhere},
        "token": {"LABEL_STUDIO_API_KEY": "0123456789"},
        "999999": {},
    }
    for named, changed in mistakes.items():
        done = run(command, 999999, **access | changed)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert named in done.stderr
        assert "0123456789" not in done.stderr


def test_a_project_without_overlap_is_told_how_to_get_one(run, studio, backend):
    project = studio.create_project(overlap=1)
    studio.add_choices(project, "Cat")
    for command in ("connect", "sync", "doctor"):
        done = run(command, project, **backend.settings)
        assert done.returncode == 1
        assert "--overlap" in done.stdout + done.stderr


def test_connect_names_a_backend_that_does_not_answer(run, project, access, nowhere):
    done = run("connect", project, "--backend-url", nowhere, **access)
    assert done.returncode == 1
    assert nowhere in done.stderr


def test_connect_says_how_to_open_label_studios_address_guards(run, backend, tmp_path):
    with launch(tmp_path / "studio", settings={"USE_DEFAULT_BANNED_SUBNETS": "true"}) as (label_studio, _):
        guarded = Studio(label_studio)
        access = {"LABEL_STUDIO_URL": guarded.url, "LABEL_STUDIO_API_KEY": guarded.legacy_token}
        done = run("connect", guarded.create_project(), "--backend-url", backend.url, **access)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert "ML_BLOCK_LOCAL_IP=false" in done.stderr
        assert "Label Studio refused the backend's address" in run("doctor", **access).stdout


def test_serve_names_a_port_that_is_taken(backend):
    done = labelquorum("serve", "--port", backend.url.rpartition(":")[2], env=variables(**backend.settings))
    assert done.returncode == 1
    assert "Give another --port" in done.stderr


def test_serve_stops_gracefully_and_logs_json_without_secrets(studio, backend):
    """Last of those that use the backend, so that the log covers them all."""
    backend.api.get(f"/{backend.secret}?secret={backend.secret}", auth=("anyone", "wrong"))
    backend.process.send_signal(signal.SIGTERM)
    assert backend.process.wait(60) == 0
    log = backend.log.read_text()
    assert [json.loads(line)["message"] for line in log.splitlines()][-1] == "Stopped"
    assert not any(secret in log for secret in (backend.secret, studio.personal_token, studio.legacy_token))
