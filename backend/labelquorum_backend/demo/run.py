"""The `demo` command."""

import os
import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import msgspec

from labelquorum.errors import LabelquorumError
from labelquorum_backend.demo import projects
from labelquorum_backend.demo.label_studio import REQUEST_SECONDS, LabelStudio, launch
from labelquorum_backend.demo.processes import LOOPBACK, START_SECONDS, Server, answers, free_port
from labelquorum_backend.demo.samples import SAMPLES, Sample
from labelquorum_backend.terminal import progress_bar, say
from labelquorum_worker.connection import connect
from labelquorum_worker.environment import Environment
from labelquorum_worker.status import Status

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_WATCH_SECONDS = 0.5


def run(port: int, label_studio_port: int) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    with suppress(KeyboardInterrupt), ExitStack() as started:
        folder = Path(started.enter_context(TemporaryDirectory(prefix="labelquorum-demo-")))
        studio, studio_server = started.enter_context(launch(folder / "label-studio", label_studio_port, say=say))
        port = free_port(port)
        url = f"http://{LOOPBACK}:{port}"
        say("Starting the backend")
        env = Environment(
            label_studio_url=studio.url,
            api_key=studio.personal_token,
            data_dir=folder / "labelquorum",
            backend_url=url,
            # One password opens both.
            given_secret=studio.owner.password,
        )
        backend = started.enter_context(_backend(env, port, folder / "backend.log"))
        samples = _fill(studio, env, url)
        _welcome(studio, url, samples)
        while True:
            time.sleep(_WATCH_SECONDS)
            studio_server.check()
            backend.check()
    say("\nStopped the demo, and deleted its data.")


def _stop(*_: object) -> None:
    """Once only: a second Ctrl-C would cut the clean-up short, and leave a server running."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _backend(env: Environment, port: int, log: Path) -> Server:
    # The user's own variables describe their real deployment.
    theirs = ("LABELQUORUM_", "LABEL_STUDIO_", "REDIS_URL")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(theirs)} | {
        "LABEL_STUDIO_URL": env.label_studio_url,
        "LABEL_STUDIO_API_KEY": env.api_key,
        "LABELQUORUM_DATA_DIR": str(env.data_dir),
        "LABELQUORUM_SECRET": env.secret(),
        "LABELQUORUM_BACKEND_URL": str(env.backend_url),
    }
    command = [sys.executable, "-m", "labelquorum_backend", "serve", "--port", str(port)]
    return Server(command, log, lambda: answers(f"{env.backend_url}/health"), variables)


def _fill(studio: LabelStudio, env: Environment, url: str) -> dict[int, Sample]:
    say("Creating the sample projects. On the first run, the backend also compiles its kernels.")
    headers = {"Authorization": f"Bearer {env.secret()}"}
    with (
        studio.api() as api,
        httpx.Client(base_url=url, headers=headers, timeout=REQUEST_SECONDS, trust_env=False) as backend,
        progress_bar() as progress,
    ):
        samples: dict[int, Sample] = {}
        for sample in SAMPLES:
            progress("Creating projects", len(samples), len(SAMPLES))
            samples[projects.create(api, sample)] = sample
        for done, (project, sample) in enumerate(samples.items()):
            progress("Syncing projects", done, len(samples))
            connect(env, project, settings=sample.settings)
            _await_sync(backend, project)
            if sample.settings.prelabel_after:
                projects.review(api, project)
    return samples


def _await_sync(backend: httpx.Client, project: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    problem = "it was still running"
    while time.monotonic() < deadline:
        if (reply := backend.get(f"/api/projects/{project}")).is_success:
            status = msgspec.json.decode(reply.content, type=Status)
            if status.published and not status.syncing and not status.backlog:
                return
            problem = status.error or problem
        time.sleep(_WATCH_SECONDS)
    raise LabelquorumError(f"The first sync of sample project {project} did not finish: {problem}")


def _welcome(studio: LabelStudio, url: str, samples: dict[int, Sample]) -> None:
    say("\nThe demo is ready. Its data is generated, and its annotators are simulated.\n", "bold green")
    say(f"  Label Studio  {studio.url}\n  Reports       {url}", "bold")
    say(f"  E-mail        {studio.owner.email}\n  Password      {studio.owner.password}   (for both)\n", "bold")
    for project, sample in samples.items():
        say(f"  {url}/projects/{project}  {sample.title}: {sample.shows}")
    say(
        "\nLog in to Label Studio first, since it serves the reports' images. Then, in a project:\n"
        '  - open the "Needs review" tab, and a task in it, to see the consensus beside the votes;\n'
        '  - press "Label All Tasks" and answer one. Its consensus appears a moment later.\n\n'
        "Ctrl-C stops everything and deletes the demo's data."
    )
