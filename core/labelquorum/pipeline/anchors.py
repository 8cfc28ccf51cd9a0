"""What voters say of matched objects: perRegion answers, relations, parents, and regions that two controls label."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import msgspec
from msgspec import Raw

from labelquorum.answers.protocol import Anchor, Scene
from labelquorum.pipeline.form import Form, Question
from labelquorum.pipeline.items import HIDDEN, Routed, item_of, read_answer
from labelquorum.pipeline.relations import as_choices
from labelquorum.pipeline.summary import AnyItem, Link
from labelquorum.results.ballots import Ballot
from labelquorum.results.model import Result
from labelquorum.results.rules import FilledForm

NO_REGION = "The answer belongs to no region that is merged"
NO_PARENT = "The region's parent is no region that is merged"
SEVERAL_ANSWERS = "The annotator drew one object as several regions, and gave them different answers"

_Said = dict[tuple[Anchor, ...], list[Result]]
"""One voter's results on one control, by the object that they are about, or the two of a relation."""


class Marked:
    """The matched objects of one task, and the regions with which each voter marked them."""

    def __init__(self, items: Mapping[str, Sequence[AnyItem]], routed: Routed, form: Form) -> None:
        self._items, self._form = items, form
        self._voters = [(ballot, answers) for ballot, answers in routed if ballot.role == "vote"]

    @cached_property
    def _objects(self) -> dict[str, dict[str, list[Anchor]]]:
        """By voter and region id. A region is part of one object for each control that labels it."""
        objects: dict[str, dict[str, list[Anchor]]] = {ballot.name: {} for ballot, _ in self._voters}
        for name, kind in self._form.regions.items():
            for item in self._items.get(name, ()):
                for index, members in enumerate(kind.members(item.summary)):
                    anchor = Anchor(name, -1 if item.image is None else item.image, index)
                    for position, region in members:
                        objects[item.voters[position]].setdefault(region, []).append(anchor)
        return objects

    @cached_property
    def _marks(self) -> dict[str, set[Anchor]]:
        return {name: {anchor for own in regions.values() for anchor in own} for name, regions in self._objects.items()}

    def items(self, task: int, filled: Mapping[Ballot, FilledForm], scene: Scene) -> dict[str, list[AnyItem]]:
        """Items of perRegion controls and relations. Those vote who marked the object and were asked about it."""
        found: dict[str, list[AnyItem]] = {}
        for name, question in self._form.questions.items():
            if name in self._form.direct or not any(name in answers for _, answers in self._voters):
                continue
            said = []
            for ballot, answers in self._voters:
                scene.annotator = ballot.name
                said.append((ballot, *self._said(question, ballot, answers.get(name, ()), filled.get(ballot), scene)))
            for about in sorted({about for _, by_object, _ in said for about in by_object}):
                given = [(ballot, by_object) for ballot, by_object, asked in said if asked.issuperset(about)]
                if item := item_of(task, question, given, about, scene, None, about):
                    found.setdefault(name, []).append(item)
        return found

    def _said(
        self, question: Question, ballot: Ballot, results: Sequence[Result], filled: FilledForm | None, scene: Scene
    ) -> tuple[_Said, set[Anchor]]:
        """One voter's answers, and the objects on which they vote."""
        control, objects = question.control, {r: own[0] for r, own in self._objects[ballot.name].items()}
        if question is self._form.relations:
            return as_choices(results, objects, scene), self._marks[ballot.name]
        asked = objects
        if filled and control.name in self._form.conditional:
            asked = {r: a for r, a in objects.items() if filled.shows(control, None if a.image < 0 else a.image, r)}
        said: _Said = {}
        for result in sorted(results, key=lambda result: bytes(result.value)):
            if anchor := asked.get(str(result.id)):
                said.setdefault((anchor,), []).append(result)
            else:
                scene.note(HIDDEN if str(result.id) in objects else NO_REGION, f"{control.name}, region {result.id}")
        voting = set(asked.values())
        for about in [about for about, own in said.items() if len(own) > 1]:
            first, *others = (read_answer(question, [result], Scene()) for result in said[about])
            if all(other == first for other in others):
                del said[about][1:]
            else:
                scene.note(SEVERAL_ANSWERS, f"{control.name}, regions {', '.join(str(r.id) for r in said.pop(about))}")
                voting -= set(about)
        return said, voting

    def links(self, scene: Scene) -> tuple[Link, ...]:
        """The links that half or more of those who marked an object gave it, the one with the most votes first."""
        drawn = (r for _, answers in self._voters for name in self._form.regions for r in answers.get(name, ()))
        if len(self._form.regions) < 2 and not any(result.parent for result in drawn):
            return ()
        votes: Counter[Link] = Counter()
        linkers: Counter[tuple[bool, Anchor]] = Counter()
        for ballot, answers in self._voters:
            scene.annotator = ballot.name
            own = set(self._links_of(ballot.name, answers, scene))
            votes.update(own)
            linkers.update({(link.same, link.start) for link in own})
        markers = Counter(anchor for own in self._marks.values() for anchor in own)
        backed = (link for link in votes if 2 * linkers[link.same, link.start] >= markers[link.start])
        return tuple(sorted(backed, key=lambda link: (-votes[link], link)))

    def _links_of(self, voter: str, answers: Mapping[str, Sequence[Result]], scene: Scene) -> Iterator[Link]:
        earlier: dict[str | int, Result] = {}
        for name in self._form.regions:
            for result in answers.get(name, ()):
                if result.id is None:
                    continue
                first = earlier.setdefault(result.id, result)
                if (first is result and not result.parent) or not (own := self._objects[voter].get(str(result.id))):
                    continue
                if first is not result:
                    if own[0].control != name and _geometry(first) == _geometry(result):
                        yield from (Link(True, anchor, own[0]) for anchor in own if anchor.control == name)
                elif parents := self._objects[voter].get(str(result.parent)):
                    yield Link(False, own[0], parents[0])
                else:
                    scene.note(NO_PARENT, f"{name}, region {result.id}")


def _geometry(result: Result) -> object:
    try:
        fields = msgspec.json.decode(result.value, type=dict[str, Raw])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return result  # it equals no other, and the control's own reader reports it
    return result.to_name, {key: value for key, value in fields.items() if not key.endswith("labels")}
