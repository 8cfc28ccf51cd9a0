"""Keeps one project in sync, on a thread of its own, so that a slow or broken project holds up no other."""

import itertools
import logging
import threading
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from labelquorum.errors import LabelquorumError
from labelquorum_worker import hooks
from labelquorum_worker.cache import cache_file
from labelquorum_worker.environment import Environment
from labelquorum_worker.gateway import Gateway, UnknownProjectError
from labelquorum_worker.runner import Runner
from labelquorum_worker.session import Session
from labelquorum_worker.status import Outcome, Status
from labelquorum_worker.store import BusyError, Store
from labelquorum_worker.sync import Request, StoppedError, sync

log = logging.getLogger(__name__)

# Lets the request that sent the webhook finish, and gathers a burst of hints into one pass.
_GATHER_SECONDS = 0.2
# Between two budgets of writes, so that they take under half of Label Studio's time.
_BACKLOG_SECONDS = 4
_LEASE_SECONDS = 0.5
_LONGEST_BACK_OFF_SECONDS = 300
# Label Studio calls /setup before it saves a new backend, so a project that is not connected gets a few more looks.
_LOOKS = 4
_LOOK_SECONDS = 1.5
# Shared, so that a project that is connected again repeats no revision under which an old report is kept.
_revisions = itertools.count(1)


class _NotConnectedError(Exception):
    pass


class Follower(threading.Thread):
    def __init__(
        self, environment: Environment, gateway: Gateway, runner: Runner, project: int, stopping: threading.Event
    ) -> None:
        super().__init__(name=f"labelquorum-project-{project}", daemon=True)
        self._environment, self._gateway, self._runner, self._project = environment, gateway, runner, project
        self._stopping = stopping
        self._wake = threading.Event()
        self._force = threading.Event()
        self._hinted_at: float | None = None
        self._next_poll = 0.0
        self._status = Status(project=project, revision=next(_revisions))
        self._reported: tuple[float, str] | None = None
        self._looks_left = _LOOKS
        self.connected = False
        self.extra_params = ""
        """As /setup last saw them."""
        self.prelabel_version: str | None = None
        """What /setup answers if the settings ask for pre-labels. None while they would not be ours to give."""

    @property
    def status(self) -> Status:
        hinted_at = self._hinted_at
        return replace(self._status, lag_seconds=time.monotonic() - hinted_at if hinted_at else 0)

    def hint(self, force: bool = False) -> None:
        if force:
            self._force.set()
        self._hinted_at = self._hinted_at or time.monotonic()
        self._wake.set()

    def keep_looking(self) -> None:
        self._looks_left = _LOOKS

    def run(self) -> None:
        failures = 0
        while not self._stopping.is_set():
            try:
                backlog = self._sync()
            except StoppedError:
                return
            except BusyError:
                self._stopping.wait(_LEASE_SECONDS)
            except _NotConnectedError:
                self.connected = False
                self._looks_left -= 1
                if self._looks_left <= 0:
                    return
                self._stopping.wait(_LOOK_SECONDS)
            except Exception as error:
                failures += 1
                self._back_off(error, failures)
            else:
                failures = 0
                until_poll = self._next_poll - time.monotonic()
                if self._wake.wait(min(until_poll, _BACKLOG_SECONDS) if backlog else until_poll):
                    self._stopping.wait(_GATHER_SECONDS)

    def _sync(self) -> int:
        """One pass. Returns the backlog."""
        store = Store(self._environment.folder())
        with store.lease(self._project, 0):
            started = time.monotonic()
            self._wake.clear()  # a hint from here on causes one more pass
            force, poll = self._force.is_set(), started >= self._next_poll
            self._force.clear()
            self._set(syncing=True)
            try:
                session = self._open(store, poll)
                request = Request(
                    poll=poll, force=force, budgeted=True, hinted=self._wake.is_set, stopping=self._stopping.is_set
                )
                outcome = sync(self._environment, session, self._runner, request)
            except BaseException:
                if force:
                    self._force.set()
                self._set(syncing=False)
                raise
        if poll:
            self._next_poll = time.monotonic() + self._environment.poll_seconds
        self._hinted_at = started if self._wake.is_set() else None
        self._succeeded(outcome, force)
        return outcome.backlog

    def _open(self, store: Store, poll: bool) -> Session:
        try:
            session = Session(self._gateway, store, self._project)
        except UnknownProjectError:
            if store.record(self._project).followed:
                log.warning("The project is gone, and is no longer followed", extra={"project": self._project})
                store.save(self._project, replace(store.record(self._project), followed=False))
                cache_file(store.folder, self._project).unlink(missing_ok=True)
            raise _NotConnectedError from None
        found = session.situation
        if poll or not (found.backend and found.record.followed):
            secret = self._environment.secret()
            address = found.backend.url if found.backend else None
            webhooks = hooks.find(self._gateway, self._project, address, secret)
            if not (found.backend or webhooks or found.record.polling):
                if found.record.followed:
                    session.remember(followed=False)
                raise _NotConnectedError
            for webhook in webhooks:
                hooks.authorize(self._gateway, webhook, secret)
            session.remember(followed=True)
        self.connected = True
        self.prelabel_version = found.version if found.backend and found.other_model is None else None
        self._set(title=found.project.title or "")
        return session

    def _succeeded(self, outcome: Outcome, force: bool) -> None:
        before = self._status
        if outcome.writes.total or outcome.writes.failed:
            log.info("Synced: %s", outcome.writes, extra={"project": self._project, "backlog": outcome.backlog})
        changed = force or self._reported != (outcome.changed_at, outcome.title)
        self._reported = outcome.changed_at, outcome.title
        self._status = Status(
            project=self._project,
            title=outcome.title,
            last_sync=datetime.now(UTC),
            notices=outcome.notices,
            headlines=outcome.headlines,
            tasks=outcome.tasks,
            published=outcome.published,
            backlog=outcome.backlog,
            revision=next(_revisions) if changed else before.revision,
            syncs=before.syncs + 1,
            failures=before.failures,
            writes=before.writes + outcome.writes,
        )

    def _back_off(self, error: Exception, failures: int) -> None:
        expected = isinstance(error, LabelquorumError | OSError)
        message = (
            str(error) if expected else f"An unexpected {type(error).__name__}. The backend's log has the details."
        )
        log.error("%s", message, exc_info=None if expected else error, extra={"project": self._project})
        longest = min(_LONGEST_BACK_OFF_SECONDS, 10 * self._environment.poll_seconds)
        seconds = min(longest, 2.0 ** min(failures - 2, 10))
        self._set(
            error=message, retry_at=datetime.now(UTC) + timedelta(seconds=seconds), failures=self._status.failures + 1
        )
        self._next_poll = 0
        # Hints do not shorten it, or annotators at work would undo the back-off; "Recompute" does.
        forced, deadline = self._force.is_set(), time.monotonic() + seconds
        while time.monotonic() < deadline and self._force.is_set() == forced:
            if self._stopping.wait(_GATHER_SECONDS):
                return

    def _set(self, **fields: Any) -> None:
        self._status = replace(self._status, **fields)
