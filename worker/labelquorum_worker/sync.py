"""One pass over a project: read what changed, refit if it is time, merge, and write what differs."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from labelquorum.errors import LabelquorumError
from labelquorum.pipeline.analysis import Analysis, Progress, Source, conclude, no_progress
from labelquorum.report.wording import counted
from labelquorum.settings import Settings
from labelquorum_worker import description
from labelquorum_worker.cache import Cache, open_cache
from labelquorum_worker.environment import Environment, without_login
from labelquorum_worker.jobs import Decide, Refit, Undecided
from labelquorum_worker.plans import Urgency
from labelquorum_worker.publishing import Publisher
from labelquorum_worker.reading import Reader
from labelquorum_worker.runner import Runner
from labelquorum_worker.session import Session
from labelquorum_worker.spec import Spec, code_version
from labelquorum_worker.status import Outcome, Snapshot

# Reliabilities move little until this share of the tasks has changed. Less waits for a poll.
_REFIT_SHARE = 0.05
# And a poll refits only if that keeps refitting under a twentieth of the time.
_REFIT_REST = 20
# Single writes that a refit may cause in one pass of the service: about 2.5 s of Label Studio's time.
WRITE_BUDGET = 100
# Small enough to spread over workers and to give way to a hint soon, large enough for vectorised kinds.
_BATCH_TASKS = 2_000
_BATCH_BYTES = 2_000_000
# A reopening, a column or a partial import leads to another read and write, and that can happen twice over.
_ROUNDS = 4


class StoppedError(Exception):
    """The service is shutting down."""


def _never() -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Request:
    """How thorough a pass is. The defaults are those of the command line."""

    poll: bool = True
    """Also look for what dates no task."""
    force: bool = False
    """Read every task, and refit."""
    budgeted: bool = False
    """Leave to later passes what no change in a task calls for."""
    dry_run: bool = False
    settings: Settings | None = None
    progress: Progress = no_progress
    hinted: Callable[[], bool] = _never
    """Whether newer changes are waiting."""
    stopping: Callable[[], bool] = _never


def sync(environment: Environment, session: Session, runner: Runner, request: Request) -> Outcome:
    if not request.dry_run:
        session.remember_backend()
        session.step_aside(environment.secret())
    found = session.situation
    spec = Spec(
        label_studio=session.gateway.url,
        created_at=found.project.created_at,
        config=found.project.label_config,
        overlap=found.project.maximum_annotations,
        cohort=found.project.overlap_cohort_percentage,
        settings=request.settings or found.settings(),
        version=found.version,
        versions=found.versions,
        code=code_version(),
    )
    if not request.dry_run:
        session.make_safe(spec.settings, published=found.has_published)
    spec.pipeline()  # a config or settings that cannot be used fail here, and not in a job
    with open_cache(session.store.folder, session.project) as cache:
        cache.adopt(spec)
        return _Pass(environment, session, runner, request, cache, spec).run()


class _Pass:
    def __init__(
        self, environment: Environment, session: Session, runner: Runner, request: Request, cache: Cache, spec: Spec
    ) -> None:
        self._environment, self._session, self._runner, self._request = environment, session, runner, request
        self._cache, self._spec = cache, spec
        self._reader = Reader(session, cache, spec, runner, request.progress, self._check)
        self._publisher = Publisher(session, cache, spec, request.progress, self._check)

    def run(self) -> Outcome:
        request, cache, marks = self._request, self._cache, self._cache.marks
        marks.title = self._session.situation.project.title or f"Project {self._session.project}"
        self._reader.catch_up(request.poll, request.force)
        changed = request.force or marks.changes >= max(1, _REFIT_SHARE * cache.counts().tasks)
        if changed or marks.fitted_at is None or (marks.changes and not request.budgeted):
            self._refit()
        if request.dry_run:
            self._decide(fresh=True)
            self._decide(fresh=False)
            self._publisher.rehearse()
        else:
            self._write()
        counts = cache.counts()
        return Outcome(
            title=marks.title,
            tasks=counts.tasks,
            published=counts.published,
            backlog=cache.backlog(),
            changed_at=marks.changed_at,
            writes=self._publisher.writes,
            notices=(*self._session.situation.notices(self._spec.settings), *self._problems()),
            headlines=marks.headlines,
        )

    def _write(self) -> None:
        request, marks = self._request, self._cache.marks
        self._write_fresh()
        rested = time.time() - (marks.fitted_at or 0) >= _REFIT_REST * marks.fit_seconds
        if request.poll and marks.changes and rested and not request.hinted():
            self._refit()
        self._decide(fresh=False)
        self._publisher.publish(
            Urgency.SCORE, lambda done: request.budgeted and done >= (1 if request.hinted() else WRITE_BUDGET)
        )
        if self._reader.reread_doubts():
            self._write_fresh()
        self._furnish()

    def _write_fresh(self) -> None:
        for _ in range(_ROUNDS):
            self._decide(fresh=True)
            # Only a long run of writes gives way to a hint, or a busy project would never write at all.
            self._publisher.publish(Urgency.FRESH, lambda done: done >= WRITE_BUDGET and self._request.hinted())
            if not self._reader.reread_doubts():
                return

    def _check(self) -> None:
        if self._request.stopping():
            raise StoppedError

    def _refit(self) -> None:
        self._request.progress("Fitting", 0, None)
        marks, started = self._cache.marks, time.time()
        summaries = self._cache.summaries()
        fitted = self._runner.run(Refit(self._spec, summaries))
        marks.changes, marks.headlines, marks.fitted_at = 0, fitted.headlines, time.time()
        marks.fit_seconds = marks.fitted_at - started
        self._cache.set_fit(fitted.fit)
        if not self._request.dry_run:
            snapshot = Snapshot(datetime.now(UTC), len(summaries), fitted.headlines)
            self._session.store.add_snapshot(self._session.project, snapshot)

    def _decide(self, fresh: bool) -> None:
        total, done = self._cache.backlog(), 0
        if not total:
            return
        fit = self._cache.fit()
        assert fit is not None

        def jobs() -> Iterator[Decide]:
            batch: list[Undecided] = []
            size = 0
            for task in self._cache.undecided(fresh):
                batch.append(task)
                size += len(task.summary)
                if len(batch) == _BATCH_TASKS or size > _BATCH_BYTES:
                    yield Decide(self._spec, fit, batch)
                    self._check()
                    if not fresh and self._request.hinted():
                        return
                    batch, size = [], 0
            if batch:
                yield Decide(self._spec, fit, batch)

        for decided in self._runner.map(jobs()):
            self._cache.decide(decided)
            done += len(decided)
            self._request.progress("Merging", done, total)

    def _furnish(self) -> None:
        """The score column, the tab and the line in the description."""
        session, settings = self._session, self._spec.settings
        session.make_safe(settings, published=self._cache.counts().published > 0)
        session.put_tab(settings)
        found = session.situation
        session.remember(public_url=self._environment.public_url or found.record.public_url)
        address = session.situation.record.public_url or found.record.backend_url
        report = address and f"{without_login(address)}/projects/{session.project}"
        description.put(session.gateway, found.project, description.line(self._cache.marks.headlines, report))

    def _problems(self) -> list[str]:
        if not (problems := self._cache.problems()):
            return []
        task, problem = problems[0]
        return [
            f"{counted(len(problems), 'task')} could not be brought up to date. The first is task {task}: {problem}."
        ]


def analysis_of(environment: Environment, project: int, progress: Progress = no_progress) -> Analysis:
    """The whole analysis of a project as the last sync read it."""
    with open_cache(environment.folder(), project) as cache:
        spec, marks = cache.spec, cache.marks
        if spec is None or spec.code != code_version() or marks.scanned_at is None:
            raise LabelquorumError(f"Project {project} has not been read yet. Its report follows its first sync.")
        packed = cache.summaries()
    pipeline = spec.pipeline()
    address = without_login(environment.label_studio_public_url or spec.label_studio)
    source = Source(title=marks.title, label_studio_url=address, project=project)
    return conclude(source, pipeline, map(pipeline.unpack_summary, packed), progress)
