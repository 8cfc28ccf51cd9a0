"""Every kind of answer through a first sync with a real Label Studio: our own CPU time, without the server's."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.timing import shown
from labelquorum_backend.demo.label_studio import launch
from labelquorum_worker.commands import sync_once
from labelquorum_worker.environment import Environment
from tests.support.label_studio import Studio
from tests.support.simulated import CASES, Case

SMALL, LARGE = 10, 200
COLUMNS = ("control", f"sync, {SMALL} tasks", f"sync, {LARGE} tasks")


def _first_sync(studio: Studio, environment: Environment, case: Case, count: int) -> float:
    project = studio.create_project(case.config)
    votes = [(t["data"], {f"ann{a['completed_by']}": a["result"] for a in t["annotations"]}) for t in case.tasks(SMALL)]
    studio.add_tasks(project, votes * (count // SMALL))
    start = time.process_time()
    assert sync_once(environment, project).published == count
    return time.process_time() - start


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as scratch, launch(Path(scratch, "studio")) as running:
        studio = Studio(*running)
        environment = Environment(
            label_studio_url=studio.url, api_key=studio.legacy_token, data_dir=Path(scratch, "data")
        )
        for name, case in CASES.items():
            # The first round loads the kind's code.
            _, *times = (_first_sync(studio, environment, case, count) for count in (SMALL, SMALL, LARGE))
            yield name, *map(shown, times)
