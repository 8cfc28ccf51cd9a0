import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.commands import LABELQUORUM
from tests.support.label_studio import CHOICES, choice


@pytest.fixture
def export(tmp_path):
    """Three annotators, who disagree on one task in four: agreement 5/6, error floor 1/12."""
    rows = ["Cat Cat Cat", "Dog Dog Dog", "Bird Bird Bird", "Cat Cat Dog"] * 5
    tasks = [
        {
            "id": number,
            "project": 7,
            "data": {"text": f"Text {number}"},
            "annotations": [
                {"id": 10 * number + who, "completed_by": who, "result": choice(label)}
                for who, label in enumerate(row.split(), 1)
            ],
        }
        for number, row in enumerate(rows, 1)
    ]
    (tmp_path / "config.xml").write_text(CHOICES)
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    return tmp_path / "export.json"


def test_it_writes_the_files_and_prints_the_figures(run, export, tmp_path):
    out = tmp_path / "out"
    done = run("analyze", export, "--config", tmp_path / "config.xml", "--out", out)
    assert (done.returncode, done.stderr) == (0, "")
    assert "20 tasks, 60 votes, 3 annotators" in done.stdout
    assert ["animal", "83%", "0.75", "8%"] in [line.split() for line in done.stdout.splitlines()]
    assert str(out / "report.html") in done.stdout
    assert {"consensus.json", "report.json", "report.html", "tasks.csv"} <= {file.name for file in out.iterdir()}


def test_settings_gold_and_the_address_reach_the_report(run, export, tmp_path):
    (tmp_path / "settings.json").write_text('{"label_method": "majority"}', "utf-8-sig")
    gold = json.loads(export.read_text())[:4]
    (tmp_path / "gold.json").write_text(json.dumps([t | {"annotations": t["annotations"][:1]} for t in gold]))
    options = ["--settings", tmp_path / "settings.json", "--gold", tmp_path / "gold.json", "--join-key", "text"]
    done = run("analyze", export, *options, "--label-studio-url", "http://127.0.0.1:8080", "--out", tmp_path / "out")
    assert "inferred" in done.stdout
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["settings"], report["counts"]["with_gold"]) == ({"label_method": "majority"}, 4)
    assert "http://127.0.0.1:8080/projects/7/data" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("gate", "status", "message"),
    [
        ("--min-agreement 0.8 --min-alpha 0.7 --max-error-floor 0.1 --gate-control animal", 0, "gate passed"),
        ("--min-agreement 0.9", 3, "agreement is 0.8333, below 0.9"),
        ("--min-alpha 0.9", 3, "alpha is 0.7"),
        ("--max-error-floor 0.05", 3, "error floor is 0.0833, above 0.05"),
        ("--min-alpha 0.5 --gate-control colour", 1, "Use one of: animal"),
    ],
)
def test_the_gate_sets_the_exit_status_and_the_report_is_still_written(run, export, tmp_path, gate, status, message):
    done = run("analyze", export, "--out", tmp_path / "out", *gate.split())
    assert done.returncode == status
    assert message in done.stdout + done.stderr
    assert (tmp_path / "out/report.html").exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("missing.json", "missing.json"),
        ("broken.json", "broken.json"),
        ("export.json --config broken.json", "broken.json"),
        ("export.json --settings broken.json", "broken.json"),
        ("export.json --settings missing.json", "missing.json"),
        ("export.json --min-agreement 80", "from 0 to 1"),
        ("export.json --out export.json", "Cannot write"),
    ],
)
def test_bad_input_gives_one_message(run, export, monkeypatch, arguments, named):
    monkeypatch.chdir(export.parent)
    export.with_name("broken.json").write_text('[{"id": 1, "data"')
    done = run("analyze", "--out", "out", *arguments.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: ")
    assert done.stderr.count("\n") == 1
    assert named in done.stderr


def test_a_users_text_cannot_drive_the_terminal(run, export, tmp_path):
    export.write_text(export.read_text().replace("animal", r"[red]\u001b[2J\u009b\u202e:smile:"))
    done = run("analyze", export, "--out", tmp_path / "out", "--min-alpha", 1)
    for output in (done.stdout, done.stderr):
        assert r"[red]\x1b[2J\x9b\u202e:smile:" in output
        assert not {"\x1b", "\x9b", "\u202e"} & set(output)


def test_a_terminal_gets_a_progress_bar(run, export, tmp_path):
    done = run("analyze", export, "--out", tmp_path / "out", TTY_COMPATIBLE=1, TERM="xterm")
    assert "Merging" in done.stderr


def modules_after(*arguments):
    script = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); "
    script += "runpy.run_module('labelquorum_backend', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    assert not modules_after("--help") & {"numpy", "httpx", "fastapi", "labelquorum_worker", "label_studio_sdk"}


def test_analyze_imports_nothing_of_the_service(export, tmp_path):
    modules = modules_after("analyze", export, "--out", tmp_path / "out")
    assert "labelquorum.api" in modules
    assert not modules & {"label_studio_sdk", "labelquorum_worker", "fastapi", "pandas", "scipy.stats"}


def test_ctrl_c_is_no_error(tmp_path):
    os.mkfifo(pipe := tmp_path / "export.json")
    command = [LABELQUORUM, "analyze", pipe, "--out", tmp_path / "out"]

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    # The pipe opens once the command reads it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal) as process, pipe.open("w"):
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
