"""The work that runners spread over workers: plain functions from MessagePack to MessagePack.

A job touches neither Label Studio nor the store. So it needs no token, and running it twice does no harm.
"""

import logging
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct

from labelquorum.errors import InputError
from labelquorum.pipeline.steps import Pipeline
from labelquorum.pipeline.summary import Fit, TaskSummary
from labelquorum.report.headline import Headline, quick_headlines
from labelquorum.results.files.decode import decode_task
from labelquorum.results.model import LeftOut, Prediction, Task
from labelquorum_worker.plans import Held, Plan, has_its_votes, held_by, plan
from labelquorum_worker.spec import Spec

log = logging.getLogger(__name__)

Reply = TypeVar("Reply")

UNREADABLE = "The task could not be processed"


class Job(Struct, Generic[Reply], tag=True):
    reply_type: ClassVar[Any]
    spec: Spec

    def run(self) -> Reply:
        raise NotImplementedError


class Compared(Struct, array_like=True, gc=False):
    task: int
    digest: bytes
    summary: bytes
    held: list[Held]
    counted: int
    """Its predictions under `Spec.counted_versions`."""
    reviews: list[int]
    problem: str | None


class Compare(Job[list[Compared]]):
    """Steps 1 and 2."""

    reply_type: ClassVar[Any] = list[Compared]
    tasks: list[tuple[int, bytes, bytes]]
    """Each one's id, digest and JSON."""
    names: dict[int, str]
    known_reviews: list[int]

    def run(self) -> list[Compared]:
        pipeline, known, versions = self.spec.pipeline(self.names), set(self.known_reviews), self.spec.counted_versions
        compared = []
        for number, digest, raw in self.tasks:
            task, problem = Task(id=number), None
            try:
                task = decode_task(raw)
                summary = pipeline.compare(task, known)
            except Exception as error:
                problem = _problem(number, error)
                summary = pipeline.compare(Task(id=number, left_out=(LeftOut(UNREADABLE, problem),)))
            counted = sum(isinstance(p, Prediction) and p.model_version in versions for p in task.predictions)
            reviews = [b.annotation for b in summary.ballots if b.role == "review" and isinstance(b.annotation, int)]
            held = held_by(task, self.spec.versions)
            compared.append(Compared(number, digest, pipeline.pack_summary(summary), held, counted, reviews, problem))
        return compared


class Fitted(Struct):
    fit: bytes
    headlines: tuple[Headline, ...]


class Refit(Job[Fitted]):
    """Step 3."""

    reply_type: ClassVar[Any] = Fitted
    summaries: list[bytes]

    def run(self) -> Fitted:
        pipeline = self.spec.pipeline()
        summaries = [pipeline.unpack_summary(packed) for packed in self.summaries]
        fit = pipeline.fit(summaries)
        return Fitted(pipeline.pack_fit(fit), quick_headlines(pipeline, summaries, fit))


class Undecided(Struct, array_like=True, gc=False):
    summary: bytes
    held: list[Held]
    fresh: bool


class Decided(Struct, array_like=True, gc=False):
    task: int
    plan: Plan | None
    problem: str | None = None


class Decide(Job[list[Decided]]):
    """Step 4, and the comparison of its result with what Label Studio holds."""

    reply_type: ClassVar[Any] = list[Decided]
    fit: bytes
    tasks: list[Undecided]

    def run(self) -> list[Decided]:
        pipeline = self.spec.pipeline()
        tasks = [(pipeline.unpack_summary(task.summary), task) for task in self.tasks]
        return self._decide(pipeline, pipeline.unpack_fit(self.fit), tasks)

    def _decide(self, pipeline: Pipeline, fit: Fit, tasks: Sequence[tuple[TaskSummary, Undecided]]) -> list[Decided]:
        try:
            ready = [summary for summary, _ in tasks if has_its_votes(summary, self.spec.settings)]
            merged = {one.id: one for one in pipeline.merge(ready, fit)}
            return [Decided(s.id, plan(self.spec, pipeline, s, t.held, merged.get(s.id), t.fresh)) for s, t in tasks]
        except Exception as error:
            if len(tasks) == 1:
                return [Decided(tasks[0][0].id, None, _problem(tasks[0][0].id, error))]
        # Halve the batch until the task that breaks it stands alone.
        half = len(tasks) // 2
        return self._decide(pipeline, fit, tasks[:half]) + self._decide(pipeline, fit, tasks[half:])


_decoder = msgspec.msgpack.Decoder(Compare | Refit | Decide)


def perform(packed: bytes) -> bytes:
    return msgspec.msgpack.encode(_decoder.decode(packed).run())


def _problem(task: int, error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    log.error("Task %s could not be processed", task, exc_info=error)
    return f"{type(error).__name__}: {error}"
