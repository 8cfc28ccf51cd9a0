"""A sync that needs no running backend."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from labelquorum.pipeline.analysis import Progress, no_progress
from labelquorum.settings import Settings
from labelquorum_worker.database import DamagedError
from labelquorum_worker.environment import Environment
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.runner import runner_for
from labelquorum_worker.session import Session
from labelquorum_worker.situation import require_overlap
from labelquorum_worker.status import Outcome
from labelquorum_worker.store import Store
from labelquorum_worker.sync import Request, analysis_of, sync

__all__ = ["analysis_of", "sync_once"]

# A running service may be in the first sync of a large project.
_LEASE_WAIT_SECONDS = 1_800


@contextmanager
def session_of(environment: Environment, project: int) -> Iterator[Session]:
    """Waits for a service that is syncing the project."""
    with Gateway(environment) as gateway:
        store = Store(environment.folder())
        with store.lease(project, _LEASE_WAIT_SECONDS):
            yield Session(gateway, store, project)


def sync_once(
    environment: Environment,
    project: int,
    *,
    settings: Settings | None = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Outcome:
    """Bring a project wholly up to date. `settings` take the place of its own for this run."""

    def attempt() -> Outcome:
        with session_of(environment, project) as session:
            found = session.situation
            if not found.count(set(found.versions)):  # else there may be predictions to withdraw
                require_overlap(session.gateway, found.project)
            request = Request(settings=settings, dry_run=dry_run, progress=progress)
            return sync(environment, session, runner_for(environment.redis_url), request)

    for _ in ("the store", "the cache"):
        with suppress(DamagedError):
            return attempt()
    return attempt()
