"""One question's results, from every ballot, as an item."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from labelquorum.answers.protocol import Anchor, Item, Reference, Scene
from labelquorum.answers.registry import AnyKind
from labelquorum.pipeline.form import Question
from labelquorum.pipeline.summary import AnyItem
from labelquorum.results.ballots import Ballot
from labelquorum.results.model import Result

Routed = list[tuple[Ballot, dict[str, list[Result]]]]
"""Each ballot with its results by question."""
_Key = TypeVar("_Key")

HIDDEN = "The annotator's other answers hide this control"

# A perRegion value holds its region's geometry and never comes again, so the values that are remembered are bounded.
_MOST_VALUES, _LONGEST_VALUE = 20_000, 500


def item_of(
    task: int,
    question: Question,
    given: Iterable[tuple[Ballot, Mapping[_Key, Sequence[Result]]]],
    key: _Key,
    scene: Scene,
    image: int | None = None,
    anchors: tuple[Anchor, ...] = (),
) -> AnyItem | None:
    """From the results that each ballot holds under `key`. None if nobody voted."""
    kind, known = question.kind, question.known
    voters, answers, references, blank = [], [], [], 0
    for ballot, grouped in given:
        results = grouped.get(key, ())
        if not results and ballot.covers is not None and question.control.name not in ballot.covers:
            continue
        answer = known.get(bytes(results[0].value)) if known and len(results) == 1 else None
        if answer is None:
            scene.annotator = ballot.name
            if (answer := read_answer(question, results, scene)) is None:
                blank += ballot.role == "vote" and not results
                continue
        if ballot.role == "vote":
            voters.append(ballot.name)
            answers.append(answer)
        else:
            references.append(Reference(ballot.role, ballot.name, answer))
    if not answers:
        return None
    scene.annotator = ""
    scored = _with_similarities(references, answers, kind) if references else ()
    return Item(task, tuple(voters), kind.compare(answers, scene), scored, image, anchors, blank)


def read_answer(question: Question, results: Sequence[Result], scene: Scene) -> object:
    """One ballot's answer, or None if it gave none."""
    scene.refused, noted = 0, len(scene.left_out)
    answer = question.kind.read(results, scene)
    # An answer with nothing readable in it must not pass for "nothing here".
    if 0 < len(results) <= scene.refused:
        return None
    if question.kind.recurs and len(results) == 1 and len(scene.left_out) == noted:
        value = results[0].value
        if len(question.known) < _MOST_VALUES and len(value) <= _LONGEST_VALUE:
            question.known[bytes(value)] = answer
    return answer


def _with_similarities(
    references: Sequence[Reference[Any]], answers: Sequence[Any], kind: AnyKind
) -> tuple[Reference[Any], ...]:
    return tuple(
        replace(one, to_votes=tuple([float(kind.similarity(one.answer, answer)) for answer in answers]))
        if one.role == "gold"
        else one
        for one in references
    )
