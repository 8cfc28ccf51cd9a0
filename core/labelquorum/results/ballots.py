"""Who votes on a task: its annotations sorted into votes, reviews and gold."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import msgspec
from msgspec import Struct

from labelquorum.limits import MAX_RESULTS_PER_ANNOTATION, MAX_VOTES_PER_TASK
from labelquorum.results.model import GOLD, REGION_PREFIX, Annotation, LeftOut, Person, Prediction, Result, Task
from labelquorum.settings import Settings

Role = Literal["vote", "review", "gold", "model", "copy"]
"""Only votes are merged. A review was made from our prediction, and a copy from a colleague's annotation. A model is
scored against the consensus."""

UNNAMED = "unnamed "
"""Starts the name of an annotation with no author. The same name on two tasks need not be one person."""
MODEL = "model "
SKIPPED = "The annotation was skipped"
SUPERSEDED = "The same person annotated the task again; the latest annotation counts"
REJECTED = "A reviewer rejected the annotation"
COPIED = "The annotation was duplicated from a colleague's, so it is no independent vote"
_TOO_MANY_RESULTS = f"The annotation has over {MAX_RESULTS_PER_ANNOTATION:,} results"

_Author = int | str | Person | None


class Ballot(Struct, frozen=True, array_like=True, gc=False):
    """Who gave one annotation, and how."""

    name: str
    role: Role
    annotation: int | str | None = None
    seconds: float | None = None
    time: str | None = None
    prefilled: bool = False
    """The form was pre-filled by another model."""
    kept_prefill: bool = False
    """And it was submitted unchanged."""
    edited: bool = False
    """A colleague changed it last."""
    covers: tuple[str, ...] | None = None
    """The controls that it speaks for, if not all."""


Cast = tuple[Ballot, tuple[Result, ...]]


def is_ours(prediction: Prediction, model_version: str) -> bool:
    return prediction.model_version == model_version or _has_our_ids(prediction.result)


def _has_our_ids(results: tuple[Result, ...]) -> bool:
    for result in results:  # noqa: SIM110 - runs once per annotation, where a generator costs twice the time
        if isinstance(result.id, str) and result.id.startswith(REGION_PREFIX):
            return True
    return False


class Electorate:
    """Applies the rules of one vote per person, and of never counting gold, a copy or our own consensus."""

    def __init__(self, settings: Settings, model_version: str, names: Mapping[int, str]) -> None:
        self._settings = settings
        self._model_version = model_version
        self._names = names
        self._gold = (settings.gold_annotator or "").strip().casefold()
        self._people: dict[_Author, tuple[str, Role]] = {}

    def cast(self, task: Task, known_reviews: Collection[int], left_out: list[LeftOut]) -> list[Cast]:
        """The task's ballots, sorted by role and name. `known_reviews` holds ids of annotations judged before."""
        latest: dict[str, Cast] = {}
        unnamed = 0
        for annotation in _oldest_first(task.annotations):
            author, editor, results = annotation.completed_by, annotation.updated_by, annotation.result
            name, role = self._people.get(author) or self._person(author)
            if reason := _why_unused(annotation):
                left_out.append(LeftOut(reason, name))
                continue
            if not name:
                unnamed += 1
                name, role = self._person(f"{UNNAMED}{unnamed}")
            parent = _parent(annotation, task) if annotation.parent_prediction else None
            if annotation.ground_truth and self._settings.gold_flags:
                role = "gold"
            elif role == "vote" and (
                annotation.id in known_reviews
                or _has_our_ids(results)
                or (parent is not None and is_ours(parent, self._model_version))
            ):
                role = "review"
            elif role == "vote" and annotation.parent_annotation is not None and _is_copy(annotation, task):
                role = "copy"
                left_out.append(LeftOut(COPIED, name))
            prefilled = annotation.parent_prediction is not None
            kept = prefilled and _unchanged(results, parent)
            edited = editor is not None and editor != author and _edited(author, editor)
            if (key := role + name) in latest and role != "copy":
                left_out.append(LeftOut(SUPERSEDED, name))
            seconds, time, covers = annotation.lead_time, annotation.created_at, annotation.covers
            latest[key] = Ballot(name, role, annotation.id, seconds, time, prefilled, kept, edited, covers), results
        casts = [latest[key] for key in sorted(latest)]
        if self._settings.voting_models or self._settings.scored_models:
            casts += self._models(task, left_out)
        if len(casts) > MAX_VOTES_PER_TASK:
            left_out.append(LeftOut(f"The task has over {MAX_VOTES_PER_TASK:,} annotations", f"{len(casts):,}"))
            return []
        return casts

    def _person(self, author: _Author) -> tuple[str, Role]:
        """An author's name, and whether they vote or give gold."""
        name = self._name(author)
        gold = name == GOLD or (self._gold and self._gold in (name.casefold(), str(_id(author))))
        self._people[author] = name, "gold" if gold else "vote"
        return self._people[author]

    def _name(self, author: _Author) -> str:
        if isinstance(author, int):
            return self._names.get(author, f"annotator {author}")
        if isinstance(author, Person):
            return author.email or self._name(author.id)
        return author or ""

    def _models(self, task: Task, left_out: list[LeftOut]) -> list[Cast]:
        whole = [p for p in task.predictions if isinstance(p, Prediction)]
        if len(whole) < len(task.predictions):
            left_out.append(LeftOut("The export holds a prediction's id alone; `labelquorum sync` reads it whole"))
        latest = {
            p.model_version: p for p in sorted(whole, key=lambda p: p.id or 0) if not is_ours(p, self._model_version)
        }
        roles: dict[str, Role] = dict.fromkeys(self._settings.scored_models, "model")
        roles.update(dict.fromkeys(self._settings.voting_models, "vote"))
        given = [(v, role, latest[v].result) for v, role in sorted(roles.items()) if v in latest]
        return [
            (Ballot(MODEL + v, role, covers=controls_in(results) if role == "vote" else None), results)
            for v, role, results in given
        ]


def controls_in(prediction: Iterable[Result]) -> tuple[str, ...] | None:
    """A model votes only on the controls that it answers. An empty prediction says "nothing here" on all."""
    return tuple(sorted({result.from_name for result in prediction})) or None


def _why_unused(annotation: Annotation) -> str | None:
    if annotation.was_cancelled:
        return SKIPPED
    if len(annotation.result) > MAX_RESULTS_PER_ANNOTATION:
        return _TOO_MANY_RESULTS
    # The last action also knows if the annotator has mended it since. Some exports have only the reviews.
    if annotation.last_action is None and annotation.reviews:
        latest = max(reversed(annotation.reviews), key=lambda review: review.created_at or "")
        return REJECTED if latest.accepted is False else None
    return REJECTED if annotation.last_action == "rejected" else None


def _is_copy(annotation: Annotation, task: Task) -> bool:
    """Whether it descends from anyone else's annotation. People also duplicate their own, to revise them."""
    own = {a.id: a for a in task.annotations if _id(a.completed_by) == _id(annotation.completed_by)}
    source: Annotation | None = annotation
    while source is not None and source.parent_annotation is not None:
        source = own.pop(source.parent_annotation, None)
    return source is None or annotation.completed_by is None


def _id(person: _Author) -> int | str | None:
    return person.id if isinstance(person, Person) else person


def _edited(author: _Author, editor: int | Person) -> bool:
    return not isinstance(author, str | None) and _id(editor) != _id(author)


def _oldest_first(annotations: tuple[Annotation, ...]) -> Collection[Annotation]:
    """Order matters only between annotations of one author, or of none."""
    authors = {annotation.completed_by for annotation in annotations}
    if len(authors) == len(annotations):
        return annotations
    return sorted(
        annotations,
        key=lambda a: (
            a.updated_at or a.created_at or "",
            a.id if isinstance(a.id, int) else 0,
            sorted(bytes(result.value) for result in a.result),
        ),
    )


def _parent(annotation: Annotation, task: Task) -> Prediction | None:
    candidates = (*task.predictions, annotation.prediction)
    return next((p for p in candidates if isinstance(p, Prediction) and p.id == annotation.parent_prediction), None)


def _unchanged(results: tuple[Result, ...], parent: Prediction | None) -> bool:
    if parent is None:
        return all(result.origin == "prediction" for result in results)

    def contents(side: tuple[Result, ...]) -> list[bytes]:
        return sorted(msgspec.json.encode(msgspec.json.decode(r.value), order="sorted") for r in side)

    try:
        return contents(results) == contents(parent.result)
    except (msgspec.DecodeError, UnicodeError):
        return False
