"""A task's final answer, and whether it still needs a review."""

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from labelquorum.answers.protocol import Scene
from labelquorum.pipeline.form import Form
from labelquorum.pipeline.notes import without_our_notes
from labelquorum.pipeline.relations import RELATIONS
from labelquorum.pipeline.summary import GoldAnswer, Merged, TaskSummary
from labelquorum.results.ballots import Ballot
from labelquorum.results.model import Result
from labelquorum.results.rules import submittable

_decode = msgspec.json.Decoder(tuple[Result, ...]).decode


def is_single_vote(merged: Merged) -> bool:
    """Whether no question of the task has two votes to compare."""
    return merged.verdict.agreement is None


def needs_review(task: TaskSummary, merged: Merged, threshold: float) -> bool:
    """A reviewed task has had its review. A lone vote needs a second one instead, unless the model doubts it."""
    if task.review is not None:
        return False
    unsure = merged.verdict.score < threshold or (task.votes == 2 and _is_deadlocked(merged, threshold))
    return merged.verdict.doubted or (unsure and not is_single_vote(merged))


def _is_deadlocked(merged: Merged, threshold: float) -> bool:
    """A score over many objects or words stays high though the two votes clash on some, and no third settles it."""
    return any(v.tie and v.agreement is not None and v.agreement < threshold for v in merged.questions.values())


def gold_answer(ballot: Ballot, results: tuple[Result, ...], form: Form, data: Raw) -> GoldAnswer:
    """The gold's results, on the controls that it answers in a way that the form could have submitted."""
    covered = set(form.controls if ballot.covers is None else ballot.covers)
    routed = form.route(results, Scene(data))
    for name, question in form.direct.items():
        given = routed.get(name, [])
        for image in {result.item_index for result in given} or {None}:
            scene = Scene(data)
            answer = question.kind.read([result for result in given if result.item_index == image], scene)
            if answer is None or scene.left_out:
                covered -= {name, *(control.name for control in question.labellers)}
    answered = covered & form.controls.keys()
    kept = [
        # A table's cell names no object.
        replace(result, to_name=result.to_name or form.controls[result.from_name].target)
        if result.from_name
        else result
        for result in results
        if result.from_name in answered or result.type == RELATIONS
    ]
    return GoldAnswer(tuple(sorted(covered)), msgspec.json.encode(kept))


def final_answer(task: TaskSummary, merged: Merged | None, form: Form) -> tuple[Result, ...] | None:
    """For each control the first that there is of gold, the latest review and the consensus. None if there is none."""
    results = merged.result if merged else None
    if task.review is not None:
        results = without_our_notes(_decode(task.review))
    if task.gold is None or not task.gold.controls:
        return results
    gold = without_our_notes(_decode(task.gold.results))
    rest = [result for result in results or () if result.from_name not in task.gold.controls]
    # What was said of a region goes when gold replaces that region.
    drawn = {result.id for result in rest if result.from_name in form.regions}
    gone = {result.id for result in results or () if result.from_name in form.regions} - drawn - {None}
    kept = [replace(r, parent=None) if r.parent in gone else r for r in rest if not {r.id, r.from_id, r.to_id} & gone]
    return (*gold, *(result for result in submittable([*gold, *kept], form.controls) if result not in gold))
