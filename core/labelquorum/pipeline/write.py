"""A task's consensus as Label Studio results. This is the one place that writes them."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from labelquorum.answers.protocol import Anchor, Consensus, Part
from labelquorum.pipeline.form import Form, Question
from labelquorum.pipeline.notes import note_on
from labelquorum.pipeline.relations import as_relations
from labelquorum.pipeline.summary import AnyItem, Link, Merged, TaskSummary, Verdict
from labelquorum.results.model import NOTHING, REGION_PREFIX, Result
from labelquorum.results.rules import FilledForm, submittable

Outcomes = Mapping[str, Sequence[tuple[AnyItem, Consensus]]]
"""A task's merged items, by question."""
_Regions = dict[Anchor, tuple[Result, Part]]
"""The objects of the consensus, as they were written."""
_Judged = tuple[str, AnyItem, Verdict]
"""A question's name, one of its items, and how that came out."""

# On these objects a span has exact ends, and none lies between two votes.
_TEXTS = ("text", "hypertext", "paragraphs")
_encoder = msgspec.json.Encoder()


def _encode(value: object) -> Raw:
    """A copy, since the encoder's bytes keep its spare room: half as much again for every mask that is held."""
    return Raw(bytes(memoryview(_encoder.encode(value))))


def assemble(task: TaskSummary, outcomes: Outcomes, form: Form) -> Merged | None:
    """None if the task has no answer."""
    results: list[Result] = []
    regions: _Regions = {}
    judged: list[_Judged] = []
    for name, merged in outcomes.items():
        if name in form.direct:
            for item, consensus in merged:
                if verdict := _verdict(item, consensus):
                    judged.append((name, item, verdict))
                _write_direct(form.direct[name], item, consensus, verdict, results, regions)
    if task.links and (moved := _join_regions(task.links, results, regions, form)):
        judged = [(name, item, replace(v, doubted=True) if name in moved else v) for name, item, v in judged]
    if regions:
        judged += _write_anchored(outcomes, form, results, regions)
    if form.conditional:
        judged = _as_asked(judged, task, results, regions, form)
        results = submittable(results, form.controls)
    if task.links:
        results = _with_parents(task.links, results, regions)
    return _merged(task.id, results, judged) if judged else None


def _verdict(item: AnyItem, consensus: Consensus) -> Verdict | None:
    """Remarks have none. An empty field is no vote, but casts doubt on an answer if most people left it so."""
    if consensus.remarks:
        return None
    flags = consensus.tie, consensus.differs_from_majority, consensus.doubted or item.blank > len(item.voters)
    return Verdict(_share(consensus.score), consensus.agreement, *flags)


def _merged(task: int, results: Sequence[Result], judged: Sequence[_Judged]) -> Merged:
    if len(judged) == 1:
        ((name, _, verdict),) = judged
        return Merged(task, tuple(results), verdict, {name: verdict})
    each: dict[str, list[Verdict]] = {}
    for name, _, verdict in judged:
        each.setdefault(name, []).append(verdict)
    verdicts = {name: _overall(own) for name, own in each.items()}
    return Merged(task, tuple(results), _overall([*verdicts.values()]), verdicts)


def _overall(each: Sequence[Verdict]) -> Verdict:
    if len(each) == 1:
        return each[0]
    agreements = [one.agreement for one in each if one.agreement is not None]
    return Verdict(
        min(one.score for one in each),
        sum(agreements) / len(agreements) if agreements else None,
        any(one.tie for one in each),
        any(one.differs_from_majority for one in each),
        any(one.doubted for one in each),
    )


def _share(score: float) -> float:
    """To four digits. Label Studio's bulk import silently drops a prediction whose score is 1.0000001."""
    return 1.0 if score >= 1 else round(score * 10_000) / 10_000 if score > 0 else 0.0


def _as_asked(
    judged: Sequence[_Judged], task: TaskSummary, results: Sequence[Result], regions: _Regions, form: Form
) -> list[_Judged]:
    """Without the questions that the consensus hides.

    Answers that each win their own vote can together lead where nobody went. So the task is in doubt if the consensus
    hides a question that most people answered, or shows a required one that nobody was asked.
    """
    filled = FilledForm(results, form.controls)
    asked, astray = [], False
    for name, item, verdict in judged:
        if _is_asked(name, item, filled, regions, form):
            asked.append((name, item, verdict))
        else:
            astray |= 2 * len(item.voters) > task.votes
    for control in (form.controls[name] for name in form.conditional & form.direct.keys() - task.items.keys()):
        astray |= control.flag("required") and filled.shows(control) and task.votes > 1
    return [(name, item, replace(verdict, doubted=True)) for name, item, verdict in asked] if astray else asked


def _is_asked(name: str, item: AnyItem, filled: FilledForm, regions: _Regions, form: Form) -> bool:
    """Whether the form asks this question, given the rest of the consensus."""
    if name not in form.conditional:
        return True
    if not item.anchors:
        return filled.shows(form.controls[name], item.image)
    region, _ = regions[item.anchors[0]]
    return filled.shows(form.controls[name], region.item_index, str(region.id))


def _write_direct(
    question: Question,
    item: AnyItem,
    consensus: Consensus,
    verdict: Verdict | None,
    results: list[Result],
    regions: _Regions,
) -> None:
    control = question.control
    for part in consensus.parts:
        value = {**part.value, control.tag: part.labels} if control.tag.endswith("labels") else part.value
        result = Result(
            id=f"{REGION_PREFIX}{len(results)}",
            from_name=control.name,
            to_name=control.target,
            type=control.tag,
            value=_encode(value),
            original_width=part.width,
            original_height=part.height,
            image_rotation=None if part.width is None else 0,
            original_length=part.length,
            item_index=item.image,
            score=None if verdict is None else verdict.score if part.score is None else _share(part.score),
            meta=NOTHING if verdict is None else Raw(_encoder.encode(note_on(part, len(item.voters), verdict))),
        )
        results.append(result)
        if part.index is not None:
            regions[Anchor(control.name, -1 if item.image is None else item.image, part.index)] = result, part
        if question.labellers:
            results += _labels(question, result, part)


def _labels(question: Question, region: Result, part: Part) -> list[Result]:
    """A split form's second results. A label that no control lists goes to the first."""
    by_control: dict[str, list[str]] = {}
    for label in part.labels:
        owner = next((c for c in question.labellers if label in c.labels), question.labellers[0])
        by_control.setdefault(owner.name, []).append(label)
    return [
        replace(region, from_name=name, type="labels", value=_encode({**part.value, "labels": labels}))
        for name, labels in by_control.items()
    ]


def _write_anchored(outcomes: Outcomes, form: Form, results: list[Result], regions: _Regions) -> list[_Judged]:
    """Add the perRegion answers and relations of the objects that made it into the consensus."""
    judged = []
    for name, merged in outcomes.items():
        control = form.questions[name].control
        for item, consensus in () if name in form.direct else merged:
            if not all(anchor in regions for anchor in item.anchors):
                continue
            (region, shape), (other, _) = regions[item.anchors[0]], regions[item.anchors[-1]]
            for part in consensus.parts:
                if len(item.anchors) == 1:
                    value = _encode({**shape.value, **part.value})
                    results.append(replace(region, from_name=name, type=control.tag, value=value))
                else:
                    results += as_relations(part.value, str(region.id), str(other.id))
            if verdict := _verdict(item, consensus):
                judged.append((name, item, verdict))
    return judged


def _join_regions(links: Sequence[Link], results: list[Result], regions: _Regions, form: Form) -> set[str]:
    """Give the objects that two controls found in one region its id and shape.

    Returns the controls whose labels thereby moved to other words.
    """
    joined: dict[object, Result] = {}
    taken, moved = set(), set()
    for link in links:
        if not link.same or link.start not in regions or link.end not in regions:
            continue
        (own, part), (host, shape), name = regions[link.start], regions[link.end], link.start.control
        if link.start in taken or (host.id, name) in taken or not own.type.endswith("labels"):
            continue
        taken |= {link.start, (host.id, name)}
        joined[own.id] = replace(own, id=host.id, value=_encode({**shape.value, own.type: part.labels}))
        regions[link.start] = joined[own.id], shape
        if form.controls[name].object_tag in _TEXTS and part.value != shape.value:
            moved.add(name)
    results[:] = [joined.get(result.id, result) for result in results]
    return moved


def _with_parents(links: Sequence[Link], results: Sequence[Result], regions: _Regions) -> list[Result]:
    parents: dict[str | int | None, str | int | None] = {}
    for link in links:
        if not link.same and link.start in regions and link.end in regions:
            child, parent = regions[link.start][0].id, regions[link.end][0].id
            # People may nest two regions in opposite ways, and a region cannot be its own ancestor.
            ancestor = parent
            while ancestor != child and ancestor in parents:
                ancestor = parents[ancestor]
            if ancestor != child:
                parents.setdefault(child, parent)
    return [replace(result, parent=parents[result.id]) if result.id in parents else result for result in results]
