"""The part of the backend that runs by itself: it follows every connected project."""

import logging
import threading
import time
from typing import Self

from labelquorum.errors import InputError, LabelquorumError
from labelquorum.pipeline.analysis import Analysis
from labelquorum_worker.database import DamagedError
from labelquorum_worker.environment import Environment
from labelquorum_worker.follower import Follower
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.runner import runner_for
from labelquorum_worker.situation import BLIND_VERSION, settings_in
from labelquorum_worker.status import Snapshot, Status
from labelquorum_worker.store import Store
from labelquorum_worker.sync import analysis_of

log = logging.getLogger(__name__)

# How soon a project is noticed that `connect` added without Label Studio calling us. It costs one local query.
_DISCOVER_SECONDS = 2
# A write that takes longer is abandoned; the next start reads its task again.
_STOP_SECONDS = 8
# Each has a thread. Far above any real number of projects, so only hints for made-up ones reach it.
_MOST_PROJECTS = 2_000


class Service:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._gateway = Gateway(environment)
        self._runner = runner_for(environment.redis_url)
        self._followers: dict[int, Follower] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Label Studio and Redis need not be up yet. A store from a newer release is refused here."""
        try:
            self._discover()
        except DamagedError:
            self._discover()
        threading.Thread(target=self._watch, name="labelquorum-discovery", daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for follower in self._followers.values():
            follower.hint()
        for follower in self._followers.values():
            follower.join(max(0, deadline - time.monotonic()))
        self._gateway.close()

    def hint(self, project: int, force: bool = False) -> None:
        """Mark a project as stale, and return at once. `force` reads all of it again and refits."""
        if follower := self._follow(project):
            follower.hint(force)

    def setup_version(self, project: int, extra_params: object) -> str:
        """What /setup answers, from memory. It decides whether Label Studio pre-fills the form with our predictions."""
        follower = self._follow(project)
        try:
            prelabels = settings_in(extra_params).prelabel_after
        except InputError:
            prelabels = None
        if follower and follower.connected and str(extra_params) != follower.extra_params:
            follower.extra_params = str(extra_params)
            follower.hint()  # editing them fires no webhook
        return (prelabels and follower and follower.prelabel_version) or BLIND_VERSION

    def statuses(self) -> list[Status]:
        return [status for project in sorted(self._followers) if (status := self.status(project))]

    def status(self, project: int) -> Status | None:
        follower = self._followers.get(project)
        shown = follower and follower.is_alive() and (follower.connected or follower.status.error)
        return follower.status if follower and shown else None

    def queue_depth(self) -> int:
        return self._runner.depth()

    def analysis(self, project: int) -> Analysis:
        """Takes as long as a refit. It changes only with `Status.revision`."""
        return analysis_of(self._environment, project)

    def history(self, project: int) -> list[Snapshot]:
        return Store(self._environment.folder()).history(project)

    def _follow(self, project: int) -> Follower | None:
        with self._lock:
            follower = self._followers.get(project)
            if follower and follower.is_alive():
                follower.keep_looking()
                return follower
            alive = {number: other for number, other in self._followers.items() if other.is_alive()}
            if self._stopping.is_set() or len(alive) >= _MOST_PROJECTS or not 0 < project < 2**63:
                return None
            follower = Follower(self._environment, self._gateway, self._runner, project, self._stopping)
            follower.start()
            self._followers = alive | {project: follower}  # replaced whole, so that readers need no lock
            return follower

    def _discover(self) -> None:
        for project, record in Store(self._environment.folder()).records().items():
            if record.followed:
                self._follow(project)

    def _watch(self) -> None:
        last = ""
        while not self._stopping.wait(_DISCOVER_SECONDS):
            try:
                self._discover()
            except LabelquorumError as error:
                if str(error) != last:
                    log.error("%s", error)
                last = str(error)
