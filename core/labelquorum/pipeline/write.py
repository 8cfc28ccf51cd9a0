"""A task's consensus as Label Studio results. This is the one place that writes them."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from labelquorum.answers.protocol import Anchor, Consensus, Part
from labelquorum.pipeline.form import Form, Question
from labelquorum.pipeline.relations import as_relation
from labelquorum.pipeline.summary import AnyItem, Merged, Verdict
from labelquorum.results.model import REGION_PREFIX, Note, Result
from labelquorum.results.visibility import is_shown

Outcomes = Mapping[str, Sequence[tuple[AnyItem, Consensus]]]
"""A task's merged items, by question."""

# A note stays readable in the editor's side panel up to about this many names.
_NAMES_IN_NOTE = 10
_encoder = msgspec.json.Encoder()


def _encode(value: object) -> bytes:
    """A copy, since the encoder's bytes keep its spare room: half as much again for every mask that is held."""
    return bytes(memoryview(_encoder.encode(value)))


def assemble(task: int, outcomes: Outcomes, form: Form) -> Merged | None:
    """None if the task has no answer."""
    results: list[Result] = []
    regions: dict[Anchor, tuple[Result, Part]] = {}
    verdicts: dict[str, Verdict] = {}
    for name, merged in outcomes.items():
        question = form.questions[name]
        counted = []
        for item, consensus in merged:
            flags = consensus.tie, consensus.differs_from_majority, consensus.doubted
            verdict = Verdict(_share(consensus.score), consensus.agreement, *flags)
            if not item.anchors:
                _write_direct(question, item, consensus, verdict, results, regions)
            elif all(anchor in regions for anchor in item.anchors):
                results += _anchored(question, item, consensus, [regions[anchor] for anchor in item.anchors])
            else:
                continue  # the object did not make it into the consensus
            counted.append(verdict)
        if counted:
            verdicts[name] = _overall(counted)
    for control in form.conditional:
        if control.name in verdicts and not is_shown(control, results, form.controls):
            results = [result for result in results if result.from_name != control.name]
            del verdicts[control.name]
    return Merged(task, tuple(results), _overall([*verdicts.values()]), verdicts) if verdicts else None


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


def _write_direct(
    question: Question,
    item: AnyItem,
    consensus: Consensus,
    verdict: Verdict,
    results: list[Result],
    regions: dict[Anchor, tuple[Result, Part]],
) -> None:
    control = question.control
    for part in consensus.parts:
        # The editor gives a Pairwise result the control's own name as its target.
        target = control.name if control.tag == "pairwise" else control.to_name
        value = {**part.value, control.tag: part.labels} if control.tag.endswith("labels") else part.value
        result = Result(
            id=f"{REGION_PREFIX}{len(results)}",
            from_name=control.name,
            to_name=target,
            type=control.tag,
            value=Raw(_encode(value)),
            original_width=part.width,
            original_height=part.height,
            image_rotation=None if part.width is None else 0,
            original_length=part.length,
            item_index=item.image,
            score=verdict.score if part.score is None else _share(part.score),
            meta=Raw(_encoder.encode(Note((_note(item.voters, verdict, part),)))),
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
        replace(region, from_name=name, type="labels", value=Raw(_encode({**part.value, "labels": labels})))
        for name, labels in by_control.items()
    ]


def _anchored(
    question: Question, item: AnyItem, consensus: Consensus, regions: list[tuple[Result, Part]]
) -> list[Result]:
    if len(item.anchors) == 2:
        start, end = (str(region.id) for region, _ in regions)
        return [relation for part in consensus.parts if (relation := as_relation(part.value, start, end))]
    (region, shape), control = regions[0], question.control
    return [
        replace(region, from_name=control.name, type=control.tag, value=Raw(_encode({**shape.value, **part.value})))
        for part in consensus.parts
    ]


def _note(voters: tuple[str, ...], verdict: Verdict, part: Part) -> str:
    supporters = part.supporters
    everyone = len(supporters) == len(voters)
    named = voters if everyone else [voters[position] for position in sorted(supporters)]
    names = ", ".join(named) if len(named) <= _NAMES_IN_NOTE else ", ".join([*named[:_NAMES_IN_NOTE], "..."])
    agreement = verdict.agreement if part.agreement is None else part.agreement
    lead = "" if agreement is None else f"Agreement {round(100 * agreement)}%. "
    return f"{lead}{'A tie. ' if verdict.tie else ''}{len(named)} of {len(voters)} votes{': ' if names else ''}{names}"
