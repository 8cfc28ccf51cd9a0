"""Steps 1 and 2: a task's ballots become items, each with a summary of its votes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from labelquorum.answers.protocol import Anchor, Item, Reference, Scene
from labelquorum.answers.registry import AnyKind
from labelquorum.pipeline.form import Form, Question
from labelquorum.pipeline.relations import as_choices
from labelquorum.pipeline.summary import AnyItem, TaskSummary
from labelquorum.results.ballots import Ballot, Cast
from labelquorum.results.model import Result, Task
from labelquorum.results.visibility import is_shown

_Votes = list[tuple[Ballot, dict[str, list[Result]]]]
"""Each ballot with its results by question."""
_Key = TypeVar("_Key")

# A perRegion value holds its region's geometry and never comes again, so the values that are remembered are bounded.
_MOST_VALUES, _LONGEST_VALUE = 20_000, 500


def summarise(task: Task, casts: Sequence[Cast], form: Form, scene: Scene) -> TaskSummary:
    routed: _Votes = []
    ballots, votes, reviews = [], 0, []
    for ballot, results in casts:
        scene.annotator = ballot.name
        routed.append((ballot, form.route(results, scene)))
        ballots.append(ballot)
        if ballot.role == "vote":
            votes += 1
        elif ballot.role == "review":
            reviews.append((ballot.time or "", results))

    items: dict[str, list[AnyItem]] = {}
    for name, question in form.direct.items():
        given = _to_whom_shown(question, routed, casts, form) if question.control.conditions else routed
        if scene.has_images:
            if found := _items_by_image(task.id, question, given, scene):
                items[name] = found
        elif item := _item(task.id, question, given, name, scene):
            items[name] = [item]
    if form.regions and any(name not in form.direct for _, answers in routed for name in answers):
        items |= _anchored_items(task.id, items, routed, form, scene)

    review = msgspec.json.encode(max(reviews, key=itemgetter(0))[1]) if reviews else None
    left_out = task.left_out
    if scene.left_out:
        left_out += tuple(sorted(scene.left_out, key=msgspec.structs.astuple))
    return TaskSummary(
        task.id, bytes(task.data), task.project, task.overlap, tuple(ballots), votes, items, left_out, review
    )


def _to_whom_shown(question: Question, routed: _Votes, casts: Sequence[Cast], form: Form) -> _Votes:
    shown = (is_shown(question.control, results, form.controls) for _, results in casts)
    return list(compress(routed, shown))


def _items_by_image(task: int, question: Question, given: _Votes, scene: Scene) -> list[AnyItem]:
    name = question.control.name
    by_image: list[tuple[Ballot, dict[int, list[Result]]]] = []
    indexes = set()
    for ballot, answers in given:
        own: dict[int, list[Result]] = {}
        by_image.append((ballot, own))
        for result in answers.get(name, ()):
            indexes.add(result.item_index)
            # The editor shows a result with no index on the first image.
            own.setdefault(result.item_index or 0, []).append(result)
    images = sorted({index or 0 for index in indexes}) if len(indexes) > 1 else [indexes.pop() if indexes else None]
    return [item for image in images if (item := _item(task, question, by_image, image or 0, scene, image))]


def _item(
    task: int,
    question: Question,
    given: Iterable[tuple[Ballot, Mapping[_Key, Sequence[Result]]]],
    key: _Key,
    scene: Scene,
    image: int | None = None,
    anchors: tuple[Anchor, ...] = (),
) -> AnyItem | None:
    """From the results that each ballot holds under `key`."""
    kind, known = question.kind, question.known
    voters, answers, references = [], [], []
    for ballot, grouped in given:
        results = grouped.get(key, ())
        answer = known.get(bytes(results[0].value)) if known and len(results) == 1 else None
        if answer is None:
            scene.annotator = ballot.name
            if (answer := _read(question, results, scene)) is None:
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
    return Item(task, tuple(voters), kind.compare(answers, scene), scored, image, anchors)


def _read(question: Question, results: Sequence[Result], scene: Scene) -> object:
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


def _anchored_items(
    task: int, items: dict[str, list[AnyItem]], routed: _Votes, form: Form, scene: Scene
) -> dict[str, list[AnyItem]]:
    """Items of perRegion controls and relations. Only those who marked an object vote on what is said of it."""
    voters = [(ballot, answers) for ballot, answers in routed if ballot.role == "vote"]
    anchors: dict[str, dict[str, Anchor]] = {ballot.name: {} for ballot, _ in voters}
    for name, kind in form.regions.items():
        for item in items.get(name, ()):
            for index, members in enumerate(kind.members(item.summary)):
                for position, region in members:
                    anchors[item.voters[position]][region] = Anchor(
                        name, -1 if item.image is None else item.image, index
                    )
    marked = {name: set(regions.values()) for name, regions in anchors.items()}

    found: dict[str, list[AnyItem]] = {}
    for name, question in form.questions.items():
        if name in form.direct:
            continue
        group = as_choices if question is form.relations else _by_object
        said = []
        for ballot, answers in voters:
            scene.annotator = ballot.name
            said.append((ballot, group(answers.get(name, ()), anchors[ballot.name], scene)))
        for about in sorted({about for _, by_object in said for about in by_object}):
            given = [(ballot, by_object) for ballot, by_object in said if marked[ballot.name].issuperset(about)]
            if anchored := _item(task, question, given, about, scene, None, about):
                found.setdefault(name, []).append(anchored)
    return found


def _by_object(
    results: Sequence[Result], anchors: dict[str, Anchor], scene: Scene
) -> dict[tuple[Anchor, ...], list[Result]]:
    grouped: dict[tuple[Anchor, ...], list[Result]] = {}
    # An object may hold several regions of one annotator; the choice among their answers goes by content.
    for result in sorted(results, key=lambda result: bytes(result.value)):
        if anchor := anchors.get(str(result.id)):
            grouped.setdefault((anchor,), [result])
        else:
            scene.note("The answer belongs to no region that is merged", f"{result.from_name}, region {result.id}")
    return grouped
