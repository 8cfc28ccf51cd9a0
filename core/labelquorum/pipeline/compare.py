"""Steps 1 and 2: a task's ballots become items, each with a summary of its votes."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

import msgspec

from labelquorum.answers.protocol import Scene
from labelquorum.pipeline.anchors import Marked
from labelquorum.pipeline.final import gold_answer
from labelquorum.pipeline.form import Form, Question
from labelquorum.pipeline.items import HIDDEN, Routed, item_of
from labelquorum.pipeline.notes import noted_by_hand
from labelquorum.pipeline.summary import AnyItem, Link, TaskSummary
from labelquorum.results.ballots import Ballot, Cast
from labelquorum.results.model import Result, Task
from labelquorum.results.rules import FilledForm


def summarise(task: Task, casts: Sequence[Cast], form: Form, scene: Scene) -> TaskSummary:
    routed: Routed = []
    ballots, votes, reviews, gold = [], 0, [], None
    for ballot, results in casts:
        scene.annotator = ballot.name
        routed.append((ballot, form.route(results, scene)))
        ballots.append(ballot)
        if ballot.role == "vote":
            votes += 1
        elif ballot.role == "review":
            reviews.append((ballot.time or "", results))
        elif ballot.role == "gold" and gold is None:
            gold = gold_answer(ballot, results, form, task.data)
    filled = {ballot: FilledForm(results, form.controls) for ballot, results in casts} if form.conditional else {}

    items: dict[str, list[AnyItem]] = {}
    for name, question in form.direct.items():
        if scene.has_images or name in form.conditional:
            if found := list(_items_by_image(task.id, question, routed, filled, scene)):
                items[name] = found
        elif item := item_of(task.id, question, routed, name, scene):
            items[name] = [item]
    links: tuple[Link, ...] = ()
    notes: tuple[tuple[str, str, str], ...] = ()
    if form.regions or form.per_region:
        marked = Marked(items, routed, form)
        items |= marked.items(task.id, filled, scene)
        links = marked.links(scene)
        people = ((ballot, results) for ballot, results in casts if ballot.role == "vote")
        notes = tuple([(name, b.name, text) for b, results in people for name, text in noted_by_hand(results)])

    review = msgspec.json.encode(max(reviews, key=itemgetter(0))[1]) if reviews else None
    left_out = task.left_out
    if scene.left_out:
        left_out += tuple(sorted(scene.left_out, key=msgspec.structs.astuple))
    return TaskSummary(
        task.id,
        bytes(task.data),
        task.project,
        task.overlap,
        tuple(ballots),
        votes,
        items,
        left_out,
        review,
        gold,
        links,
        notes,
    )


def _items_by_image(
    task: int, question: Question, routed: Routed, filled: Mapping[Ballot, FilledForm], scene: Scene
) -> Iterator[AnyItem]:
    """An item for each image of the task, from the ballots whose form showed the question there."""
    control = question.control
    by_image: list[tuple[Ballot, dict[int, list[Result]]]] = []
    indexes = set()
    for ballot, answers in routed:
        own: dict[int, list[Result]] = {}
        by_image.append((ballot, own))
        for result in answers.get(control.name, ()):
            indexes.add(result.item_index)
            # The editor shows a result with no index on the first image.
            own.setdefault(result.item_index or 0, []).append(result)
    images = sorted({index or 0 for index in indexes}) if len(indexes) > 1 else [indexes.pop() if indexes else None]
    for image in images:
        asked = []
        for ballot, own in by_image:
            if not control.conditions or filled[ballot].shows(control, image):
                asked.append((ballot, own))
            elif (image or 0) in own:
                scene.annotator = ballot.name
                scene.note(HIDDEN, control.name)
        if item := item_of(task, question, asked, image or 0, scene, image):
            yield item
