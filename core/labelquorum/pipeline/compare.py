"""Steps 1 and 2: a task's ballots become items, each with a summary of its votes."""

from collections.abc import Iterable, Sequence

import msgspec

from labelquorum.answers.protocol import Anchor, Item, Reference, Scene
from labelquorum.pipeline.form import Form, Question
from labelquorum.pipeline.relations import as_choices
from labelquorum.pipeline.summary import AnyItem, TaskSummary
from labelquorum.results.ballots import Ballot, Cast
from labelquorum.results.model import Result, Task
from labelquorum.results.visibility import is_shown

_Routed = dict[str, list[Result]]


def summarise(task: Task, casts: Sequence[Cast], form: Form, scene: Scene) -> TaskSummary:
    routed: list[tuple[Ballot, _Routed]] = []
    for ballot, results in casts:
        scene.annotator = ballot.name
        routed.append((ballot, form.route(results, scene)))

    items: dict[str, list[AnyItem]] = {}
    for name, question in form.direct.items():
        given = [(ballot, answers.get(name, ())) for ballot, answers in routed]
        if question.control.conditions:
            shown = (is_shown(question.control, results, form.controls) for _, results in casts)
            given = [vote for vote, visible in zip(given, shown, strict=True) if visible]
        if found := _direct_items(task.id, question, given, scene):
            items[name] = found
    if form.regions and any(name not in form.direct for _, answers in routed for name in answers):
        items |= _anchored_items(task.id, items, routed, form, scene)

    reviews = [cast for cast in casts if cast[0].role == "review"]
    review = msgspec.json.encode(max(reviews, key=lambda cast: cast[0].time or "")[1]) if reviews else None
    ballots = tuple([ballot for ballot, _ in casts])
    left_out = (*task.left_out, *sorted(scene.left_out, key=msgspec.structs.astuple))
    return TaskSummary(task.id, bytes(task.data), task.project, task.overlap, ballots, items, left_out, review)


def _direct_items(
    task: int, question: Question, given: Sequence[tuple[Ballot, Sequence[Result]]], scene: Scene
) -> list[AnyItem]:
    images = {result.item_index for _, results in given for result in results}
    if len(images) <= 1:
        item = _item(task, question, given, scene, images.pop() if images else None)
        return [item] if item else []
    # The editor shows a result with no index on the first image.
    found = (
        _item(task, question, [(b, [r for r in rs if (r.item_index or 0) == image]) for b, rs in given], scene, image)
        for image in sorted({image or 0 for image in images})
    )
    return [item for item in found if item]


def _item(
    task: int,
    question: Question,
    given: Iterable[tuple[Ballot, Sequence[Result]]],
    scene: Scene,
    image: int | None,
    anchors: tuple[Anchor, ...] = (),
) -> AnyItem | None:
    kind = question.kind
    voters, answers, references = [], [], []
    for ballot, results in given:
        scene.annotator = ballot.name
        scene.refused = 0
        answer = kind.read(results, scene)
        # An answer with nothing readable in it must not pass for "nothing here".
        if answer is None or 0 < len(results) <= scene.refused:
            continue
        if ballot.role == "vote":
            voters.append(ballot.name)
            answers.append(answer)
        else:
            references.append(Reference(ballot.role, ballot.name, answer))
    if not answers:
        return None
    scene.annotator = ""
    for place, reference in enumerate(references):
        if reference.role == "gold":
            to_votes = tuple([float(kind.similarity(reference.answer, answer)) for answer in answers])
            references[place] = msgspec.structs.replace(reference, to_votes=to_votes)
    return Item(task, tuple(voters), kind.compare(answers, scene), tuple(references), image, anchors)


def _anchored_items(
    task: int, items: dict[str, list[AnyItem]], routed: list[tuple[Ballot, _Routed]], form: Form, scene: Scene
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
            given = [(b, by_object.get(about, ())) for b, by_object in said if marked[b.name].issuperset(about)]
            if anchored := _item(task, question, given, scene, None, about):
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
