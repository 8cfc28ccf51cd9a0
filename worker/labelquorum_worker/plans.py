"""What one task should carry in Label Studio, and the writes that lead there. The rules of publishing are here."""

from collections.abc import Sequence
from enum import IntEnum

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from labelquorum.errors import InputError
from labelquorum.pipeline.final import needs_review
from labelquorum.pipeline.steps import Pipeline
from labelquorum.pipeline.summary import Merged, TaskSummary
from labelquorum.results.model import NOTHING, REVIEW_MARK, Note, Prediction, Result, Task
from labelquorum.settings import Settings
from labelquorum_worker.spec import Spec, is_our_own

# A smaller move of the score is not worth 25 ms of Label Studio's time.
SCORE_STEP = 0.05
COLUMNS = ("labelquorum_agreement", "labelquorum_score", "labelquorum_votes")


class Urgency(IntEnum):
    FRESH = 0
    """The task itself changed. All others follow from a refit, and are written under a budget."""
    ANSWER = 1
    SCORE = 2


class Held(Struct, frozen=True, array_like=True, gc=False):
    """One of our predictions as Label Studio holds it."""

    id: int | None
    """None after a bulk import, which returns no ids."""
    prediction: bytes
    """As JSON."""
    reviewed: bool = False
    """An annotation points to it, and deleting it would change that annotation."""


class Plan(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    task: int
    urgency: Urgency
    score: float = 1
    kept: Held | None = None
    """The prediction that stays, or that `write` replaces in place."""
    write: bytes | None = None
    """The new prediction, as JSON."""
    withdraw: tuple[Held, ...] = ()
    reopen: tuple[int, int] | None = None
    """The task's overlap now, and the one to ask for. It takes the place of the rest while the budget lasts."""
    columns: dict[str, float] | None = None
    """What the task's data should hold under our keys, if that is not what it holds."""


class _Body(Struct):
    task: int
    model_version: str
    score: float
    result: Sequence[Result]


def held_by(task: Task, versions: tuple[str, ...]) -> list[Held]:
    """Our predictions on a task. The one to keep comes first."""
    parents = {annotation.parent_prediction for annotation in task.annotations}
    ours = [p for p in task.predictions if isinstance(p, Prediction) and is_our_own(p, versions)]
    ours.sort(key=lambda p: (p.id not in parents, p.id or 0))
    return [Held(p.id, msgspec.json.encode(p), p.id in parents) for p in ours]


def has_its_votes(summary: TaskSummary, settings: Settings) -> bool:
    """Until it has, someone's independent vote is still wanted, and they must not see a consensus."""
    wanted = max(2, summary.overlap or 0)
    if settings.prelabel_after:
        wanted = min(wanted, settings.prelabel_after)
    return summary.votes >= 2 and _people(summary) >= wanted


def plan(
    spec: Spec, pipeline: Pipeline, summary: TaskSummary, held: Sequence[Held], merged: Merged | None, fresh: bool
) -> Plan | None:
    """None if all is as it should be. `merged` is None for a task that lacks its votes."""
    if merged and merged.verdict.agreement is None:
        merged = None  # no question has two votes, so this is one person's answer
    kept = held[0] if held and (merged or held[0].reviewed) else None
    withdraw = tuple(one for one in held if one is not kept and not one.reviewed)
    columns = _columns(summary, merged, spec.settings)
    write = reopen = change = None
    if merged:
        result = _marked(merged.result) if needs_review(summary, merged, spec.settings.review_below) else merged.result
        body = _Body(summary.id, spec.version, merged.verdict.score, result)
        change = _change(pipeline, kept, body, summary) if kept else Urgency.ANSWER
        write = None if change is None else msgspec.json.encode(body)
        reopen = _reopening(summary, merged, spec.settings)
    if not (write or withdraw or reopen or columns is not None):
        return None
    return Plan(
        task=summary.id,
        urgency=Urgency.FRESH if fresh else change or Urgency.SCORE,
        score=merged.verdict.score if merged else 1,
        kept=kept,
        write=write,
        withdraw=withdraw,
        reopen=reopen,
        columns=columns,
    )


def _people(summary: TaskSummary) -> int:
    """Reviews, copies and gold fill a place in the overlap too; models do not."""
    return len({ballot.name for ballot in summary.ballots if ballot.annotation is not None})


def _marked(results: tuple[Result, ...]) -> tuple[Result, ...]:
    if not results:
        return results
    note = Note((*_note(results[0]), REVIEW_MARK))
    return (replace(results[0], meta=Raw(msgspec.json.encode(note))), *results[1:])


def _note(result: Result) -> tuple[str, ...]:
    try:
        return () if result.meta == NOTHING else msgspec.json.decode(result.meta, type=Note).text
    except msgspec.DecodeError:
        return ()


def _change(pipeline: Pipeline, kept: Held, new: _Body, summary: TaskSummary) -> Urgency | None:
    old = msgspec.json.decode(kept.prediction, type=Prediction)
    if [(r.from_name, r.value) for r in old.result] != [(r.from_name, r.value) for r in new.result]:
        try:
            if not pipeline.same_answer(old.result, new.result, summary):
                return Urgency.ANSWER
        except InputError:  # somebody edited our prediction into something unreadable
            return Urgency.ANSWER
    threshold = pipeline.settings.review_below
    if (
        old.model_version != new.model_version
        or old.score is None
        or abs(old.score - new.score) > SCORE_STEP
        or (old.score < threshold) != (new.score < threshold)
        or sorted(map(_note, old.result)) != sorted(map(_note, new.result))
    ):
        return Urgency.SCORE
    return None


def _reopening(summary: TaskSummary, merged: Merged, settings: Settings) -> tuple[int, int] | None:
    rule = settings.reopen
    # With pre-labels the next person would review the consensus, and add no vote.
    if rule is None or settings.prelabel_after or any(ballot.role in ("review", "gold") for ballot in summary.ballots):
        return None
    people = _people(summary)
    wanted = merged.verdict.score < rule.below and people < rule.max_votes
    return (summary.overlap or 1, people + 1) if wanted else None


def columns_in(data: bytes) -> dict[str, object]:
    if b"labelquorum_" not in data:
        return {}
    decoded = msgspec.json.decode(data, type=dict[str, Raw])
    return {name: msgspec.json.decode(decoded[name]) for name in COLUMNS if name in decoded}


def _columns(summary: TaskSummary, merged: Merged | None, settings: Settings) -> dict[str, float] | None:
    present = columns_in(summary.data)
    wanted: dict[str, float] = {}
    if settings.columns and merged:
        figures = merged.verdict.agreement or 0, merged.verdict.score, summary.votes
        wanted = {name: round(value, 3) for name, value in zip(COLUMNS, figures, strict=True)}

    def close(name: str) -> bool:
        value = present[name]
        return isinstance(value, int | float) and abs(value - wanted[name]) <= SCORE_STEP

    return None if present.keys() == wanted.keys() and all(map(close, wanted)) else wanted
