"""Bringing a project's cache up to date."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec import Raw, Struct

from labelquorum.pipeline.analysis import Progress
from labelquorum_worker.cache import Cache
from labelquorum_worker.jobs import Compare
from labelquorum_worker.runner import Runner
from labelquorum_worker.session import Session
from labelquorum_worker.spec import Spec

# A change is dated before it is committed, so a read reaches back past the start of the last. A hinted read does so
# briefly, to stay quick in a busy project; the poll is the one that must miss nothing.
_HINT_MARGIN_SECONDS = 2
_POLL_MARGIN_SECONDS = 60
# For whatever neither dates a task nor changes a count, such as an edit in the database.
_SCAN_EVERY_SECONDS = 24 * 3600


class _Annotation(Struct, gc=False):
    completed_by: object = None


class _Authors(Struct, gc=False):
    annotations: list[_Annotation] = []


_authors = msgspec.json.Decoder(_Authors).decode


class Reader:
    def __init__(
        self, session: Session, cache: Cache, spec: Spec, runner: Runner, progress: Progress, check: Callable[[], None]
    ) -> None:
        """`check` raises when the sync should stop."""
        self._session, self._cache, self._spec, self._runner = session, cache, spec, runner
        self._gateway, self._project = session.gateway, session.project
        self._progress, self._check = progress, check

    def catch_up(self, poll: bool, force: bool) -> None:
        marks, now = self._cache.marks, self._session.situation.time
        overdue = marks.scanned_at is None or not 0 <= now - marks.scanned_at < _SCAN_EVERY_SECONDS
        if force or marks.scan_started is not None or (overdue and (poll or marks.scanned_at is None)):
            self._scan()
            if marks.read_at >= now:
                return
        self._since(marks.polled_at - _POLL_MARGIN_SECONDS if poll else marks.read_at - _HINT_MARGIN_SECONDS)
        self.reread_doubts()
        marks.read_at = now
        if poll:
            marks.polled_at = now
            if self._surplus() != marks.surplus:
                # The counts may only have moved on since the read.
                self._since(now - _HINT_MARGIN_SECONDS)
                self._session.look_again()
                if self._surplus() != marks.surplus:
                    self._scan()
        self._cache.save_marks()

    def reread_doubts(self) -> bool:
        """Read the tasks whose last write has no known outcome, and say if there were any."""
        doubts = self._cache.in_doubt()
        missing = set(doubts)

        def pages() -> Iterator[tuple[dict[int, Raw], int]]:
            for tasks in self._gateway.tasks_by_id(self._project, doubts):
                missing.difference_update(tasks)
                yield tasks, len(missing)

        if doubts:
            self._take(pages())
            self._cache.remove(missing)
        return bool(doubts)

    def _since(self, moment: float) -> None:
        self._take(self._gateway.pages(self._project, since=moment))

    def _surplus(self) -> tuple[int, int]:
        """Deleting tasks, and importing or deleting predictions in bulk, shows only in the counts."""
        ours = self._cache.counts()
        predictions = self._session.situation.count(self._spec.counted_versions)
        return self._gateway.count_tasks(self._project) - ours.tasks, predictions - ours.counted

    def _scan(self) -> None:
        """Read every task. After an interruption it goes on where it was."""
        cache, marks = self._cache, self._cache.marks
        if marks.scan_started is None:
            marks.scan_started, marks.scan_after = self._session.situation.time, 0
        started = marks.scan_started

        def stored(ids: list[int]) -> None:
            cache.remove(set(cache.ids_between(marks.scan_after, ids[-1])).difference(ids))
            marks.scan_after = ids[-1]

        self._take(self._gateway.pages(self._project, after=marks.scan_after), stored)
        cache.remove(cache.ids_between(marks.scan_after, None))
        marks.scan_started, marks.scanned_at, marks.polled_at, marks.read_at = None, started, started, started
        # A difference that is there after two scans in a row is Label Studio's own, and calls for no third.
        surplus = self._surplus()
        marks.surplus, marks.last_surplus = surplus if surplus == marks.last_surplus else (0, 0), surplus
        cache.save_marks()

    def _take(
        self, pages: Iterable[tuple[dict[int, Raw], int]], stored: Callable[[list[int]], None] = lambda _: None
    ) -> None:
        """Compare the tasks that differ from the cache. `stored` is called with each page's ids once it is in."""
        under_way: deque[list[int]] = deque()

        def jobs() -> Iterator[Compare]:
            done, ids = 0, list[int]()
            for tasks, remaining in pages:
                self._check()
                done += len(tasks)
                self._progress("Reading", done, done + remaining)
                ids += tasks
                if job := self._job(tasks):
                    under_way.append(ids)
                    ids = []
                    yield job
            under_way.append(ids)

        for compared in self._runner.map(jobs()):
            self._session.store.add_reviews(self._project, ((c.task, a) for c in compared for a in c.reviews))
            self._cache.put(compared)
            stored(under_way.popleft())
        if rest := under_way.popleft():
            stored(rest)

    def _job(self, tasks: dict[int, Raw]) -> Compare | None:
        known = self._cache.digests(tasks)
        digests = {task: hashlib.sha256(raw).digest()[:16] for task, raw in tasks.items()}
        changed = [(task, digest, bytes(tasks[task])) for task, digest in digests.items() if digest != known.get(task)]
        if not changed:
            return None
        authors = (annotation.completed_by for _, _, raw in changed for annotation in _authors(raw).annotations)
        names = self._gateway.names({author for author in authors if isinstance(author, int)})
        return Compare(self._spec, changed, names, self._session.store.reviews(self._project, min(tasks), max(tasks)))
