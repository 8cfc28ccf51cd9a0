"""Faults against a real Label Studio, Redis, worker and backend. After each, the project mends with no command given.

LABELQUORUM_SOAK_FAULTS=100 runs the long form of the soak; add -s to see its figures.
"""

import os
import random
import resource
import signal
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import redis
import rq

from labelquorum.errors import LabelquorumError
from labelquorum_worker.cache import cache_file
from labelquorum_worker.commands import sync_once
from labelquorum_worker.connection import connect
from labelquorum_worker.store import FILE
from tests.support.convergence import converges, ours
from tests.support.label_studio import CHOICES, choice, eventually
from tests.support.proxy import Fault

pytestmark = [pytest.mark.live, pytest.mark.slow]

LABELS = ("Cat", "Dog", "Bird")
PEOPLE = ("ann1", "ann2", "ann3", "ann4")
SOAK_FAULTS = int(os.environ.get("LABELQUORUM_SOAK_FAULTS", 6))


class Crowd:
    """Simulated annotators, who keep their own account of what the project should hold."""

    def __init__(self, studio, project, seed):
        self.studio, self.project, self.random = studio, project, random.Random(seed)
        self.lock = threading.RLock()
        self.actions, self.failures = 0, []
        self.votes = self.in_label_studio()
        self.tasks = sorted(studio.tasks(project))

    def in_label_studio(self):
        tasks = self.studio.tasks(self.project)
        return {a["id"]: (task, a["result"]) for task in tasks for a in tasks[task]["annotations"]}

    def act(self):
        """Submit, edit or delete one annotation."""
        with self.lock:
            self.actions += 1
            action, result = self.random.random(), choice(self.random.choice(LABELS))
            vote, task = self.random.choice(sorted(self.votes)), self.random.choice(self.tasks)
            try:
                if action < 0.35:
                    self.votes[self.studio.annotate(task, self.random.choice(PEOPLE), result)] = task, result
                elif action < 0.75:
                    self.studio.api.patch(f"/api/annotations/{vote}/", json={"result": result})
                    self.votes[vote] = self.votes[vote][0], result
                else:
                    self.studio.api.delete(f"/api/annotations/{vote}/")
                    del self.votes[vote]
            except LabelquorumError as error:
                self.failures.append(str(error)[:300])

    def add_task(self):
        """One that has its votes, and so calls for a create."""
        with self.lock:
            votes = {}
            while not votes:  # an import that finds SQLite busy loses its annotations
                self.tasks += self.studio.add_choices(self.project, " ".join(self.random.choices(LABELS, k=4)))
                votes = {vote: held for vote, held in self.in_label_studio().items() if held[0] == self.tasks[-1]}
            self.votes |= votes

    def delete_task(self):
        with self.lock:
            task = self.tasks.pop(self.random.randrange(len(self.tasks)))
            self.studio.api.delete(f"/api/tasks/{task}/")
            self.votes = {vote: held for vote, held in self.votes.items() if held[0] != task}

    @contextmanager
    def at_work(self):
        done = threading.Event()

        def work():
            while not done.wait(0.3):
                self.act()

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def spoiling(direction, *fault):
    def strike(deployment, crowd):
        getattr(deployment, direction).faults.append(spoiled := Fault(*fault))
        crowd.add_task()
        eventually(lambda: not spoiled.times or crowd.act())

    return strike


def in_mid_sync(deployment, crowd, strike, method="POST", path="predictions"):
    """Strike just as such a request is on its way to Label Studio."""
    armed, struck = threading.Lock(), threading.Event()

    def on_request(seen_method, seen_path):
        if seen_method == method and path in seen_path and armed.acquire(blocking=False):
            strike()
            struck.set()

    deployment.to_studio.on_request = on_request
    crowd.add_task()
    assert struck.wait(120)


def kill_backend(deployment, crowd):
    in_mid_sync(deployment, crowd, deployment.backend.kill)
    deployment.backend.start()


def kill_redis(deployment, crowd):
    in_mid_sync(deployment, crowd, deployment.redis.kill, "GET", "/api/tasks/")
    crowd.act()
    deployment.redis.start()


def kill_worker(deployment, crowd):
    """While it holds a job: it is frozen as it waits, so Redis hands it the next one."""
    connection = redis.Redis.from_url(deployment.redis.url)
    workers = eventually(lambda: [w for w in rq.Worker.all(connection) if w.pid and is_child(w.pid, deployment.worker)])
    os.kill(workers[0].pid, signal.SIGSTOP)
    crowd.add_task()
    eventually(lambda: connection.keys("labelquorum:job:*"))
    os.kill(workers[0].pid, signal.SIGKILL)
    eventually(lambda: not is_child(workers[0].pid, deployment.worker))


def is_child(pid, server):
    with suppress(FileNotFoundError, ProcessLookupError):
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
        return state != "Z" and int(parent) == server.process.pid
    return False


def restart_label_studio(deployment, crowd):
    if server := crowd.studio.server:
        with crowd.lock:
            in_mid_sync(deployment, crowd, lambda: None)
            server.stop()
            server.start()


def fill_disk(deployment, crowd):
    """No file of the backend can grow."""
    pid = deployment.backend.process.pid
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, before[1]))
    crowd.add_task()
    eventually(lambda: "disk" in (deployment.backend.api.get(f"/api/projects/{crowd.project}").json()["error"] or ""))
    resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def delete_cache(deployment, crowd):
    in_mid_sync(deployment, crowd, lambda: cache_file(deployment.env.data_dir, crowd.project).unlink(missing_ok=True))


def corrupt_cache(deployment, crowd):
    cache_file(deployment.env.data_dir, crowd.project).write_bytes(crowd.random.randbytes(20_000))


def corrupt_store(deployment, crowd):
    (deployment.env.data_dir / FILE).write_bytes(crowd.random.randbytes(20_000))


def sync_beside_serve(deployment, crowd):
    crowd.add_task()
    sync_once(deployment.env, crowd.project)


def change_config(deployment, crowd):
    config = CHOICES.replace("</Choices>", f'<Choice value="Extra {crowd.random.random()}"/></Choices>')
    with crowd.lock:
        crowd.studio.api.patch(f"/api/projects/{crowd.project}/", json={"label_config": config})


def change_overlap(deployment, crowd):
    with crowd.lock:
        overlap = 5 - crowd.studio.project(crowd.project)["maximum_annotations"]
        crowd.studio.api.patch(f"/api/projects/{crowd.project}/", json={"maximum_annotations": overlap})


def delete_task(deployment, crowd):
    crowd.add_task()
    crowd.delete_task()


def delete_and_duplicate_predictions(deployment, crowd):
    with crowd.lock:
        held = [prediction for task in crowd.studio.tasks(crowd.project).values() for prediction in ours(task)]
        copies = [{name: p[name] for name in ("task", "result", "score", "model_version")} for p in held[:2]]
        crowd.studio.api.post(f"/api/projects/{crowd.project}/import/predictions", json=copies)
        with suppress(LabelquorumError):  # we may have withdrawn it just now
            crowd.studio.api.delete(f"/api/predictions/{held[-1]['id']}/")


FAULTS = {
    "401": spoiling("to_studio", 401, 3),
    "429": spoiling("to_studio", 429, 4),
    "500 on reads": spoiling("to_studio", 500, 4, "GET", "/api/tasks/"),
    "500 on a write": spoiling("to_studio", 500, 1, "POST", "predictions"),
    "lost reply": spoiling("to_studio", "lose reply", 1, "POST", "predictions"),
    "repeated create": spoiling("to_studio", "repeat", 1, "POST", "predictions"),
    "dropped webhooks": spoiling("to_backend", 503, 3, "POST", "/webhook"),
    "repeated webhooks": spoiling("to_backend", "repeat", 2, "POST", "/webhook"),
    "reordered webhooks": spoiling("to_backend", "delay", 2, "POST", "/webhook"),
} | {
    strike.__name__.replace("_", " "): strike
    for strike in (
        *(kill_backend, kill_redis, kill_worker, restart_label_studio, fill_disk, delete_cache, corrupt_cache),
        *(corrupt_store, sync_beside_serve, change_config, change_overlap, delete_task),
        delete_and_duplicate_predictions,
    )
}


@pytest.fixture(scope="module")
def deployment(deploy):
    return deploy(queued=True)


@pytest.fixture(scope="module")
def crowd(studio, deployment):
    project = studio.create_project()
    rows = [" ".join(random.Random(n).choices(LABELS, [6, 2, 1], k=3)) for n in range(12)]
    task, *_ = studio.add_choices(project, *rows)
    studio.api.post("/api/predictions/", json={"task": task, "result": choice("Bird"), "model_version": "theirs"})
    crowd = Crowd(studio, project, seed=7)
    crowd.tasks.remove(task)  # so that it is never deleted
    crowd.theirs = foreign_predictions(crowd)
    connect(deployment.env, project)
    converges(studio, project)
    yield crowd
    studio.api.delete(f"/api/projects/{project}/")


def foreign_predictions(crowd):
    theirs = [p for p in crowd.studio.predictions(crowd.project) if p["model_version"] != "labelquorum"]
    return [(p["id"], p["result"], p["updated_at"]) for p in theirs]


def assert_unharmed(crowd):
    converges(crowd.studio, crowd.project)
    assert crowd.failures == []
    assert crowd.in_label_studio() == crowd.votes
    assert foreign_predictions(crowd) == crowd.theirs


@pytest.mark.parametrize("fault", FAULTS)
def test_the_project_mends_itself_after(fault, deployment, crowd):
    FAULTS[fault](deployment, crowd)
    crowd.act()
    assert_unharmed(crowd)


def test_a_deleted_project_is_dropped(studio, deployment):
    project = studio.create_project()
    connect(deployment.env, project)
    deployment.backend.settled(project, 0)
    studio.api.delete(f"/api/projects/{project}/")
    eventually(lambda: deployment.backend.api.get(f"/api/projects/{project}").status_code == 404)
    assert not cache_file(deployment.env.data_dir, project).exists()


@pytest.mark.timeout(600 + 60 * SOAK_FAULTS)
def test_soak(deployment, crowd):
    started, actions = time.monotonic(), crowd.actions
    faults = random.Random(1).choices(sorted(FAULTS), k=SOAK_FAULTS)
    with crowd.at_work():
        for fault in faults:
            FAULTS[fault](deployment, crowd)
    calm = time.monotonic()
    assert_unharmed(crowd)
    print(
        f"\n{len(faults)} faults of {len(set(faults))} kinds in {calm - started:.0f} s; "
        f"{crowd.actions - actions} submits, edits and deletions; {len(crowd.tasks) + 1} tasks; "
        f"converged {time.monotonic() - calm:.1f} s after the last"
    )
