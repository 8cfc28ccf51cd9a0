"""The consensus and the votes held against answers that did not vote: gold, reviews and scored models."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from labelquorum.pipeline.analysis import Analysis
from labelquorum.pipeline.summary import AnyItem, Merged, TaskSummary
from labelquorum.report.model import Gold, Reviews
from labelquorum.report.tasks import has_gold, task_by_id
from labelquorum.results.model import Result
from labelquorum.stats.figures import Statistic
from labelquorum.stats.intervals import mean_of

_Row = tuple[str, int, float]
"""Who, the task, and a similarity."""


def gold_checks(analysis: Analysis) -> dict[str, Gold]:
    """By control, for those that have gold."""
    golden = list(filter(has_gold, analysis.summaries))
    if not golden:
        return {}
    # Gold anchors the model, so the consensus that it scores comes from a second model that never saw it.
    pipeline, blind = analysis.pipeline, {task.id: _without_references(task) for task in golden}
    fit = pipeline.fit([blind.get(task.id, task) for task in analysis.summaries])
    held_out = {merged.id: merged for merged in pipeline.merge(list(blind.values()), fit)}
    checks = {}
    for name, question in pipeline.form.direct.items():
        consensus: list[_Row] = []
        votes: list[_Row] = []
        for item in (item for task in golden for item in task.items.get(name, ())):
            if gold := next((reference for reference in item.references if reference.role == "gold"), None):
                consensus.append(
                    ("", item.task, _similarity(analysis, name, item, held_out.get(item.task), gold.answer))
                )
                to_votes = question.kind.gold_to_votes(gold, item.summary, analysis.fit[name])
                votes += ((voter, item.task, s) for voter, s in zip(item.voters, to_votes, strict=True))
        if consensus:
            checks[name] = Gold(consensus=_means(consensus)[""], annotators=_means(votes))
    return checks


def _without_references(task: TaskSummary) -> TaskSummary:
    items = {name: [replace(item, references=()) for item in items] for name, items in task.items.items()}
    return replace(task, items=items)


def model_scores(analysis: Analysis, name: str, items: Sequence[AnyItem]) -> dict[str, Statistic]:
    return _means(
        (model.name, item.task, _similarity(analysis, name, item, analysis.merged.get(item.task), model.answer))
        for item in items
        for model in item.references
        if model.role == "model"
    )


def _similarity(analysis: Analysis, name: str, item: AnyItem, merged: Merged | None, answer: object) -> float:
    """Of an answer to the item's consensus. A consensus that leaves the question unanswered is unlike any answer."""
    pipeline = analysis.pipeline
    consensus = merged and pipeline.answer(name, merged.result, item.image, task_by_id(analysis, item.task).data)
    kind = pipeline.form.questions[name].kind
    return 0.0 if consensus is None else kind.fitted_similarity(consensus, answer, analysis.fit[name])


def reviews(analysis: Analysis) -> Reviews:
    annotations = 0
    accepted: list[_Row] = []
    for task in analysis.summaries:
        if task.review is None:
            continue
        ballots = [ballot for ballot in task.ballots if ballot.role == "review"]
        annotations += len(ballots)
        merged = analysis.merged.get(task.id)
        # The first test knows the pre-label that the reviewer saw, even if the consensus has moved since.
        kept = max(ballots, key=lambda ballot: ballot.time or "").kept_prefill or (
            merged is not None
            and analysis.pipeline.same_answer(
                msgspec.json.decode(task.review, type=tuple[Result, ...]), merged.result, task
            )
        )
        accepted.append(("", task.id, kept))
    acceptance = _means(accepted).get("", Statistic(reason="No annotation was made from the consensus."))
    return Reviews(annotations=annotations, tasks=len(accepted), acceptance=acceptance)


def _means(rows: Iterable[_Row]) -> dict[str, Statistic]:
    listed = list(rows)
    if not listed:
        return {}
    who, tasks, values = zip(*listed, strict=True)
    codes = {name: code for code, name in enumerate(sorted(set(who)))}
    group = np.array([codes[name] for name in who])
    return dict(zip(codes, mean_of(np.array(tasks), np.array(values, np.float64), group, len(codes)), strict=True))
