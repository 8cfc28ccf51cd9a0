import os
import socket
import subprocess
import sys

import pytest

from labelquorum_backend.cli import main
from labelquorum_backend.demo.processes import LOOPBACK
from tests.support.commands import variables


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, which saves the imports. Keywords are environment variables."""

    def run(*arguments, **env):
        with monkeypatch.context() as patch:
            for name in os.environ.keys() - variables().keys():
                patch.delenv(name)
            for name, value in ({"LABELQUORUM_DATA_DIR": tmp_path / "data", "COLUMNS": 200} | env).items():
                patch.setenv(name, str(value))
            patch.setattr(sys, "argv", ["labelquorum", *map(str, arguments)])
            with pytest.raises(SystemExit) as stopped:
                main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def project(studio):
    """Two tasks with their three votes, and one with two."""
    project = studio.create_project()
    studio.add_choices(project, "Cat Cat Dog", "Bird Bird Bird", "Dog Dog")
    yield project
    studio.api.delete(f"/api/projects/{project}/")


@pytest.fixture
def access(studio):
    return {"LABEL_STUDIO_URL": studio.url, "LABEL_STUDIO_API_KEY": studio.legacy_token}


@pytest.fixture
def nowhere():
    """An address on a port that this test holds, and at which nothing listens."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        yield f"http://{LOOPBACK}:{held.getsockname()[1]}"
