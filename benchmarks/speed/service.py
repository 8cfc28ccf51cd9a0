"""The service against a real Label Studio on SQLite and a real Redis, all on this machine. Times are wall times."""

import json
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.speed.masks import brush_votes, export_of
from benchmarks.speed.timing import shown
from benchmarks.speed.votes import label_votes
from labelquorum.settings import Settings
from labelquorum_backend.demo.label_studio import launch
from labelquorum_worker.jobs import Compare
from labelquorum_worker.queue import RqRunner
from labelquorum_worker.spec import Spec
from tests.support.backend import Backend, workers
from tests.support.commands import labelquorum, variables
from tests.support.label_studio import Studio, choice, eventually
from tests.support.proxy import Proxy
from tests.support.servers import RedisServer
from tests.support.simulated import CASES

COLUMNS = ("work", "labelquorum", "beside", "ratio", "target")
FEW, SYNCED, MANY = 500, 20_000, 50_000
_NAMES = ("Cat", "Dog", "Bird")
_LEANEST = "id,updated_at,overlap,annotations,result,completed_by,was_cancelled,predictions,model_version,score"
_SUBMITS = 9
# A poll reads again what changed in the minute before the last.
_QUIET_SECONDS = 90


def _fill(studio: Studio, project: int, count: int) -> list[int]:
    table = label_votes(count, annotators=12, labels=3, votes=3).reshape(count, 3, 3).tolist()
    tasks = [({"text": "A text"}, {f"ann{who}": choice(_NAMES[label]) for _, who, label in rows}) for rows in table]
    return [
        task for start in range(0, count, 5_000) for task in studio.add_tasks(project, tasks[start : start + 5_000])
    ]


def _floor(studio: Studio, project: int) -> float:
    """The leanest read, and one bulk import."""
    start, ids = time.perf_counter(), []
    for page in range(1, -(-SYNCED // 1_000) + 1):
        query = {"project": project, "page": page, "page_size": 1_000, "fields": "all", "resolve_uri": "false"}
        ids += [
            task["id"] for task in studio.api.get("/api/tasks/", params=query | {"include": _LEANEST}).json()["tasks"]
        ]
    body = [{"task": task, "model_version": "floor", "score": 0.5, "result": choice("Cat")} for task in ids]
    assert studio.api.post(f"/api/projects/{project}/import/predictions", json=body).json()["created"] == SYNCED
    return time.perf_counter() - start


def _remove_predictions(studio: Studio, project: int) -> None:
    query = {"id": "delete_tasks_predictions", "project": project}
    studio.api.post("/api/dm/actions", params=query, json={}).raise_for_status()


def _command(backend: Backend, *arguments: object) -> float:
    start = time.perf_counter()
    done = labelquorum(*arguments, env=variables(**backend.settings))
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start


def _settle(backend: Backend, project: int, published: int) -> None:
    def settled() -> bool:
        found = backend.api.get(f"/api/projects/{project}").json()
        return found.get("published") == published and not found["syncing"] and not found["backlog"]

    eventually(settled, seconds=1_800)


def _latency(studio: Studio, proxy: Proxy, tasks: list[int]) -> tuple[float, float]:
    """The median seconds from a submit to the changed prediction, and the median number of our requests for it."""
    times, requests = [], []
    for task in tasks[:_SUBMITS]:
        time.sleep(3)

        def prediction(task: int = task) -> object:
            return studio.api.get("/api/predictions/", params={"task": task}).json()[0]["result"]

        before, sent = prediction(), len(proxy.requests)
        studio.annotate(task, "late", choice("Dog"))
        start = time.perf_counter()
        while prediction() == before:
            time.sleep(0.05)
        times.append(time.perf_counter() - start)
        time.sleep(1)
        requests.append(len(proxy.requests) - sent)
    return statistics.median(times), statistics.median(requests)


def _idle_poll(backend: Backend, proxy: Proxy, project: int) -> str:
    """The requests of one poll, and Label Studio's time for them."""

    def polls() -> int:
        return backend.api.get(f"/api/projects/{project}").json()["syncs"]

    def after_next_poll() -> tuple[int, float]:
        before = polls()
        eventually(lambda: polls() > before, seconds=120)
        return len(proxy.requests), proxy.seconds

    time.sleep(_QUIET_SECONDS)
    (sent, spent), (sent_after, spent_after) = after_next_poll(), after_next_poll()
    return f"{shown(spent_after - spent)}, {sent_after - sent} requests"


def _route_times(backend: Backend, project: int, done: threading.Event, times: list[float]) -> None:
    name = f"{project}.1"
    calls = (
        ("GET", "/health", None),
        ("POST", "/setup", {"project": name}),
        ("POST", "/predict", {"project": name, "tasks": [{"id": 1}]}),
        ("POST", "/webhook", {"action": "ANNOTATION_CREATED", "project": {"id": project}}),
    )
    while not done.wait(0.1):
        for method, route, body in calls:
            start = time.perf_counter()
            backend.api.request(method, route, json=body).raise_for_status()
            times.append(time.perf_counter() - start)


def _worker_scaling(folder: Path) -> tuple[str, ...]:
    tasks = json.loads(export_of([brush_votes(1024, 1024, False, seed) for seed in range(20)]))
    page = [(task["id"], b"", json.dumps(task, separators=(",", ":")).encode()) for task in tasks] * 10
    spec = Spec(
        label_studio="",
        created_at="",
        config=CASES["brush"].config,
        overlap=5,
        settings=Settings(),
        version="v",
        versions=(),
        code="",
    )
    times = []
    with RedisServer(folder) as redis, ExitStack() as running:
        runner = RqRunner(redis.url)
        for count in (1, 2):
            running.enter_context(workers(folder, redis.url))
            eventually(lambda count=count: runner.workers() == count)
            for jobs in (8, 100):  # the first round loads the kernels
                start = time.perf_counter()
                list(runner.map(Compare(spec, page, {}, []) for _ in range(jobs)))
            times.append(time.perf_counter() - start)
    return (
        "20,000 mask tasks on 2 RQ workers",
        shown(times[1]),
        f"1 worker: {shown(times[0])}",
        f"{times[0] / times[1]:.2f}x",
        "1.7x",
    )


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        yield _worker_scaling(folder)
        (folder / "studio").mkdir()
        studio = Studio(*stack.enter_context(launch(folder / "studio", say=lambda _: None)))
        studio.api.timeout = 1_800
        proxy = stack.enter_context(Proxy(studio.url))
        backend = Backend(folder, studio, LABEL_STUDIO_URL=proxy.url)
        small, large, twin = (studio.create_project() for _ in range(3))
        few, many, _ = _fill(studio, small, FEW), _fill(studio, large, SYNCED), _fill(studio, twin, SYNCED)

        floor, ours = _floor(studio, twin), _command(backend, "sync", large)
        yield (
            f"first `sync`, {SYNCED:,} tasks",
            shown(ours),
            f"read and import: {shown(floor)}",
            f"{ours / floor:.2f}x",
            "1.25x at most",
        )

        _remove_predictions(studio, large)
        _fill(studio, large, MANY - SYNCED)
        stack.enter_context(backend)
        _command(backend, "connect", small)
        _settle(backend, small, FEW)
        quick, quick_requests = _latency(studio, proxy, few)

        _command(backend, "connect", large)
        done, times = threading.Event(), []
        caller = threading.Thread(target=_route_times, args=(backend, small, done, times), daemon=True)
        caller.start()
        _settle(backend, large, MANY)
        done.set()
        caller.join()
        work = f"the four routes during a full sync of {MANY:,} tasks, 99th percentile"
        yield work, shown(np.percentile(times, 99)), f"slowest of {len(times):,}: {shown(max(times))}", "", "50 ms"

        slow, slow_requests = _latency(studio, proxy, many)
        yield (
            f"from a submit to its prediction, {MANY:,} tasks",
            f"{shown(slow)}, {slow_requests} requests",
            f"{FEW} tasks: {shown(quick)}, {quick_requests} requests",
            f"{slow / quick:.2f}x",
            "1.5x at most; 2 s",
        )

        _command(backend, "disconnect", small)
        _settle(backend, large, MANY)
        yield f"a poll of an idle project, {MANY:,} tasks", _idle_poll(backend, proxy, large), "", "", "a few requests"
