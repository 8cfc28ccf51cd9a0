"""Each test breaks one thing, and reads what `labelquorum doctor` says of it."""

import pytest

from tests.support.backend import Backend
from tests.support.label_studio import CHOICES, choice

pytestmark = pytest.mark.live


def failure(done):
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("FAIL"))
    assert done.returncode == 1
    return line


def test_it_names_the_direction_that_fails(run, studio, project, access, nowhere, tmp_path):
    line = failure(run("doctor", **access | {"LABEL_STUDIO_URL": nowhere}))
    assert "labelquorum -> Label Studio" in line
    assert "container" in line

    with Backend(tmp_path, studio) as backend:
        run("connect", project, **backend.settings)
        backend.settled(project, published=2)
        (row,) = studio.api.get("/api/ml/", params={"project": project}).json()
        (webhook,) = studio.api.get("/api/webhooks/", params={"project": project}).json()
        studio.api.patch(f"/api/webhooks/{webhook['id']}/", json={"is_active": False})
        assert "No active webhook" in failure(run("doctor", **backend.settings))
    line = failure(run("doctor", **backend.settings))
    assert f"Label Studio -> backend: Label Studio gets no answer from {row['url']}" in line
    assert "container" in line


def test_it_says_which_kind_of_token_was_refused(run, studio, access):
    assert "legacy token" in failure(run("doctor", **access | {"LABEL_STUDIO_API_KEY": "0" * 40}))
    forged = studio.personal_token + "AAAA"
    assert "personal token" in failure(run("doctor", **access | {"LABEL_STUDIO_API_KEY": forged}))
    assert run("doctor", **access | {"LABEL_STUDIO_API_KEY": studio.personal_token}).returncode == 0


def test_it_finds_a_queue_without_workers_or_without_redis(run, access, redis_server):
    assert "no worker listens" in failure(run("doctor", **access, REDIS_URL=redis_server.url))
    redis_server.kill()
    assert "Cannot use Redis" in failure(run("doctor", **access, REDIS_URL=redis_server.url))


@pytest.mark.parametrize(
    ("change", "words"),
    [({"model_version": ""}, "score column is blank"), ({"show_collab_predictions": True}, "see the consensus")],
)
def test_it_finds_a_changed_setting_and_the_fix_that_it_names_works(run, studio, project, access, change, words):
    run("sync", project, **access)
    studio.api.patch(f"/api/projects/{project}/", json={"model_version": "labelquorum"} | change)
    assert words in failure(run("doctor", project, **access))
    run("sync", project, **access)
    assert run("doctor", project, **access).returncode == 0


def test_it_finds_a_prediction_that_is_not_drawn(run, studio, project, access):
    run("sync", project, **access)
    prediction = studio.predictions(project)[0]
    assert "Fish" not in CHOICES
    studio.api.patch(f"/api/predictions/{prediction['id']}/", json={"result": choice("Fish")})
    assert f"task {prediction['task']} is counted but not drawn" in failure(run("doctor", project, **access))
