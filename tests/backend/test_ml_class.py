"""The steps of docs/deploying.md, under label-studio-ml's own server and in an environment of its own."""

import hashlib
import subprocess
from pathlib import Path

import httpx
import pytest

from labelquorum_backend.demo.environments import environment
from tests.support.backend import Backend
from tests.support.label_studio import choice, eventually

ROOT = Path(__file__).parents[2]


@pytest.mark.live
@pytest.mark.slow
def test_the_class_keeps_a_project_up_to_date_and_its_annotators_blind(studio, run, tmp_path):
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    # label-studio-ml pins an older Jinja.
    (tmp_path / "pins.txt").write_text("\n".join(pin for pin in pins if not pin.startswith("jinja2")))
    key = hashlib.sha256(f"{ROOT}{pins}".encode()).hexdigest()[:8]
    requirements = ["label-studio-ml==1.0.9", f"--editable={ROOT}", f"--constraint={tmp_path / 'pins.txt'}"]
    programs = environment(f"label-studio-ml-{key}", requirements, print)
    (tmp_path / "model.py").write_text("from labelquorum_backend.ml_class import LabelQuorum\n")
    initialise = [programs / "label-studio-ml", "init", "consensus", "--script", "model.py:LabelQuorum"]
    subprocess.run(initialise, cwd=tmp_path, check=True)

    project = studio.create_project()
    finished, unfinished = studio.add_choices(project, "Cat Cat Dog", "Dog Dog")
    # This is what `label-studio-ml start` runs, through a shell that would outlive the test.
    command = (programs / "python", "consensus/_wsgi.py")
    with Backend(tmp_path, studio, command, LABELQUORUM_POLL_SECONDS=3600) as backend:
        assert run("connect", project, **backend.settings).returncode == 0
        eventually(lambda: [found["task"] for found in studio.predictions(project)] == [finished], seconds=240)
        studio.annotate(unfinished, "ann3", choice("Dog"))
        eventually(lambda: len(studio.predictions(project)) == 2)

        version = backend.api.post("/setup", json={"project": f"{project}.1"}).json()["model_version"]
        assert version not in ("INITIAL", studio.project(project)["model_version"])
        assert backend.api.post("/predict", json={"tasks": [{"project": project}]}).json()["results"] == [[]]
        assert "Test project" in backend.api.get(f"/projects/{project}").text
        for route in ("/setup", "/predict", "/webhook", "/train", f"/projects/{project}"):
            assert httpx.post(backend.url + route, json={}, trust_env=False).status_code == 401
    assert backend.secret not in backend.log.read_text()
    assert not list(tmp_path.glob("**/event.json"))
