"""Carrying out plans. No write is ever repeated: a task whose write has no known outcome is read again."""

import logging
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping
from http import HTTPStatus

from msgspec import Raw

from labelquorum.pipeline.analysis import Progress
from labelquorum_worker.cache import Cache
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.plans import COLUMNS, Held, Plan, Urgency
from labelquorum_worker.session import Session
from labelquorum_worker.spec import Spec, is_our_own
from labelquorum_worker.status import Writes
from labelquorum_worker.transport import RefusedError

log = logging.getLogger(__name__)

# A bulk import recounts all tasks, which costs Label Studio as much as single writes to this share of them.
_BULK_SHARE = 0.03
_FEWEST_IN_BULK = 5
# Under the 250 MB that Label Studio takes, and the 200 MB of its own nginx.
_BULK_BYTES = 100_000_000
_IMPORT_ATTEMPTS = 2
# So many server errors in a row are not the tasks' fault.
_ERRORS_IN_A_ROW = 3


class Publisher:
    def __init__(
        self, session: Session, cache: Cache, spec: Spec, progress: Progress, check: Callable[[], None]
    ) -> None:
        """`check` raises when the sync should stop."""
        self._session, self._cache, self._spec = session, cache, spec
        self._gateway, self._project = session.gateway, session.project
        self._progress, self._check = progress, check
        self._done: Counter[str] = Counter()
        self._reopened = set(session.store.reopenings(self._project)) if spec.settings.reopen else set()

    @property
    def writes(self) -> Writes:
        return Writes(**self._done)

    def rehearse(self) -> None:
        """Count what `publish` would write."""
        for plan in self._cache.plans(Urgency.SCORE):
            if plan.reopen and self._may_reopen(plan):
                self._reopened.add((plan.task, plan.reopen[1]))
                self._done.update(reopened=1, withdrawn=len(plan.withdraw) + bool(plan.kept))
            else:
                self._done["updated" if plan.kept else "created"] += bool(plan.write)
                self._done.update(withdrawn=len(plan.withdraw), columns=plan.columns is not None)

    def publish(self, up_to: Urgency, enough: Callable[[int], bool]) -> None:
        """`enough` is asked before each single write, with the number made so far."""
        if self._spec.settings.reopen:
            self._each("Reopening", filter(self._may_reopen, self._cache.plans(up_to)), self._reopen, enough)
        self._import(up_to)
        self._each("Writing", self._cache.plans(up_to), self._write, enough)

    def _each(
        self, stage: str, plans: Iterable[Plan], act: Callable[[Plan], None], enough: Callable[[int], bool]
    ) -> None:
        total, errors = self._cache.backlog(), 0
        for done, plan in enumerate(plans):
            self._check()
            if enough(done):
                return
            self._cache.doubt([plan.task])
            try:
                act(plan)
                errors = 0
            except RefusedError as error:
                log.warning("%s", error, extra={"project": self._project, "task": plan.task})
                self._done["failed"] += 1
                self._cache.fail(plan.task, str(error))
                errors = errors + 1 if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR else 0
                if errors == _ERRORS_IN_A_ROW:
                    raise
            self._progress(stage, done + 1, total)

    def _may_reopen(self, plan: Plan) -> bool:
        rule = self._spec.settings.reopen
        if rule is None or plan.reopen is None:
            return False
        return (plan.task, plan.reopen[1]) in self._reopened or len(self._reopened) < rule.budget

    def _reopen(self, plan: Plan) -> None:
        """The task stays in doubt: read again, it lacks a vote, and so loses its prediction."""
        assert plan.reopen
        before, overlap = plan.reopen
        self._session.store.add_reopening(self._project, plan.task, overlap, before)
        self._reopened.add((plan.task, overlap))
        self._gateway.update("tasks", plan.task, {"overlap": overlap, "is_labeled": False})
        self._done["reopened"] += 1

    def _import(self, up_to: Urgency) -> None:
        fewest = max(_FEWEST_IN_BULK, _BULK_SHARE * self._cache.counts().tasks)
        batch: dict[int, bytes] = {}
        unfinished: set[int] = set()
        size = 0
        for plan in self._cache.plans(up_to):
            if self._cache.marks.failed_imports >= _IMPORT_ATTEMPTS:
                return
            if plan.write and not plan.kept and not self._may_reopen(plan):
                batch[plan.task] = plan.write
                size += len(plan.write)
                if plan.columns is not None:
                    unfinished.add(plan.task)
            if size > _BULK_BYTES:
                self._send(batch, unfinished)
                batch, size = {}, 0
        if len(batch) >= fewest:
            self._send(batch, unfinished)

    def _send(self, batch: Mapping[int, bytes], unfinished: Container[int]) -> None:
        """The `unfinished` tasks stay in doubt: read again, they get their columns."""
        self._check()
        self._progress("Importing predictions", 0, None)
        self._cache.doubt(batch)
        refused = False
        try:
            created = self._gateway.import_predictions(self._project, [Raw(body) for body in batch.values()])
        except RefusedError as error:
            if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
            created, refused = 0, True  # a task was deleted meanwhile, or the request is too large for a proxy
        self._done["created"] += created
        if created == len(batch):
            self._cache.settle((task, [Held(None, body)], 1) for task, body in batch.items() if task not in unfinished)
        else:  # its validator drops some results that its own editor makes; single writes take them
            self._cache.marks.failed_imports += 1 if refused else _IMPORT_ATTEMPTS
            self._cache.save_marks()

    def _write(self, plan: Plan) -> None:
        kept = plan.kept
        for held in plan.withdraw:
            if (number := held.id or self._look_up(plan.task)) is not None:
                self._gateway.delete("predictions", number)
                self._done["withdrawn"] += 1
        if plan.write and kept:
            if (number := kept.id or self._look_up(plan.task)) is None:
                return  # somebody deleted it, so the task stays in doubt
            self._gateway.update("predictions", number, Raw(plan.write))
            self._done["updated"] += 1
            kept = Held(number, plan.write, kept.reviewed)
        elif plan.write:
            kept = Held(self._gateway.create("predictions", Raw(plan.write)), plan.write)
            self._done["created"] += 1
        if plan.columns is not None:
            write_columns(self._gateway, self._project, plan.task, plan.columns)
            self._done["columns"] += 1
            return  # its summary holds the old data, so the task stays in doubt
        change = bool(kept) - bool(plan.kept) - len(plan.withdraw)
        self._cache.settle([(plan.task, [kept] if kept else [], change)])

    def _look_up(self, task: int) -> int | None:
        return next((p.id for p in self._gateway.predictions(task) if is_our_own(p, self._spec.versions)), None)


def write_columns(gateway: Gateway, project: int, task: int, columns: Mapping[str, float]) -> None:
    """Label Studio replaces a task's data whole, so it is read just before, and the rest goes back as it came."""
    if (data := gateway.task_data(project, task)) is not None:
        theirs = {name: value for name, value in data.items() if name not in COLUMNS}
        gateway.update("tasks", task, {"data": {**theirs, **columns}})
