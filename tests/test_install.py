"""The package works when it is installed away from this checkout.

LABELQUORUM_TEST_PYTHONS="3.11 3.13" runs the long form: a wheel and a git URL on each of them, and the demo from each.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.backend import Backend
from tests.support.commands import variables
from tests.support.simulated import CASES

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")
PYTHONS = os.environ.get("LABELQUORUM_TEST_PYTHONS", "").split()
INSTALLS = [(form, python) for python in PYTHONS for form in ("wheel", "git")] or [("wheel", sys.executable)]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=INSTALLS, ids=lambda install: f"{install[0]}-{Path(install[1]).name}")
def command(request, tmp_path_factory):
    (form, python), folder = request.param, tmp_path_factory.mktemp("install")

    def uv(*arguments):
        subprocess.run([UV, "--quiet", *arguments], cwd=folder, check=True)

    package = f"labelquorum @ git+{ROOT.as_uri()}"
    if form == "wheel":
        uv("build", "--wheel", "--out-dir", folder, ROOT)
        (package,) = folder.glob("*.whl")
    uv("venv", "--python", python, "env")
    uv("pip", "install", "--python", "env", "--constraint", ROOT / "constraints.txt", package)
    return folder / "env" / "bin" / "labelquorum"


def test_analyze_writes_a_report_with_its_charts(command, tmp_path):
    (tmp_path / "export.json").write_text(json.dumps(CASES["choice"].tasks(30)))
    subprocess.run([command, "analyze", "export.json", "--out", "results"], cwd=tmp_path, env=variables(), check=True)
    assert "Chart.js" in (tmp_path / "results" / "report.html").read_text()
    assert len(json.loads((tmp_path / "results" / "consensus.json").read_text())) == 30


@pytest.mark.live
def test_serve_shows_its_pages(command, studio, tmp_path):
    with Backend(tmp_path, studio, command=(command, "serve")) as backend:
        assert [backend.api.get(route).status_code for route in ("/health", "/", "/docs")] == [200] * 3


@pytest.mark.live
@pytest.mark.skipif(not PYTHONS, reason="part of the long form; the demo has tests of its own")
def test_the_demo_starts_and_stops(command, tmp_path):
    arguments = [command, "demo", "--port", "0", "--label-studio-port", "0"]
    with subprocess.Popen(arguments, cwd=tmp_path, env=variables(), stdout=subprocess.PIPE, text=True) as demo:
        ready = any("Ctrl-C" in line for line in demo.stdout)
        demo.send_signal(signal.SIGINT)
        demo.communicate()
    assert (ready, demo.returncode) == (True, 0)
