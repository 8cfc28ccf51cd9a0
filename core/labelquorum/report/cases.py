"""Single tasks as the page shows them: who answered what, on which text or image."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote, unquote

import msgspec
import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import replace

from labelquorum.answers.protocol import Consensus, Outline, Scene, Sketch
from labelquorum.pipeline.analysis import Analysis, Source
from labelquorum.pipeline.form import Question
from labelquorum.pipeline.summary import AnyItem, Merged, TaskSummary
from labelquorum.report.tasks import label_studio_address, task_link
from labelquorum.results.config import Control
from labelquorum.results.model import Result

# The most that one task shows. A reader who needs more opens it in Label Studio.
_PANELS = 12
_VOTES = 50
_FIELDS = 6
_EXCERPT = 600
_MARKED_TEXT = 12_000
_OUTLINE_POINTS = 20_000
_NOTHING = Sketch("Nothing")
_TITLES = {"gold": "Gold", "review": "Review by {}", "copy": "Copy by {}", "model": "{}"}
# Where Label Studio serves files itself. Its other paths act, or redirect to another host.
_SERVED = re.compile(r"/(data/upload/|data/local-files/\?d=|storage-data/uploaded/\?filepath=|static/)")


class Side(Struct, frozen=True, omit_defaults=True, gc=False):
    """One of the objects that a Pairwise control compares."""

    name: str
    excerpt: str
    image: str | None = None


class Panel(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """The answers to one question."""

    control: str
    about: str = ""
    """Which image or object, if the task has several."""
    excerpt: str = ""
    image: str | None = None
    sides: tuple[Side, ...] = ()
    voters: tuple[str, ...]
    votes: list[Sketch]
    consensus: Sketch | None = None
    references: tuple[tuple[str, Sketch], ...] = ()
    shortened: bool = False


class Case(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str
    link: str | None = None
    votes: int
    score: float
    agreement: float | None
    needs_review: bool = False
    reviewed: bool = False
    tie: bool = False
    differs: bool = False
    doubted: bool = False
    panels: list[Panel]
    """The weakest control first."""
    shortened: bool = False


def case_of(analysis: Analysis, task: TaskSummary, merged: Merged) -> Case:
    panels = list(islice(_panels(analysis, task, merged), _PANELS + 1))
    verdict = merged.verdict
    return Case(
        id=str(task.id),
        link=task_link(analysis.source, task),
        votes=task.votes,
        score=verdict.score,
        agreement=None if verdict.agreement is None else round(verdict.agreement, 4),
        needs_review=analysis.needs_review(task),
        reviewed=task.review is not None,
        tie=verdict.tie,
        differs=verdict.differs_from_majority,
        doubted=verdict.doubted,
        panels=panels[:_PANELS],
        shortened=len(panels) > _PANELS,
    )


def _panels(analysis: Analysis, task: TaskSummary, merged: Merged) -> Iterator[Panel]:
    """Every question about the task, then those about single objects on which the votes differ, then remarks."""
    form, scene = analysis.pipeline.form, Scene(Raw(task.data))
    consensus = analysis.pipeline.reread(merged.result, task.data)
    for name in sorted(merged.questions, key=lambda name: (name not in form.direct, merged.questions[name].score)):
        question, items = form.questions[name], task.items[name]
        if name in form.direct:
            yield from (_panel(analysis.source, question, item, consensus, scene) for item in items)
        else:
            # Rereading numbers the objects anew, so these are merged again.
            for item, outcome in zip(items, question.kind.merge(items, analysis.fit[name]), strict=True):
                if outcome.agreement is not None and outcome.agreement < 1:
                    yield _object_panel(question, item, outcome, scene)
    for name in analysis.pipeline.remarks(analysis.fit):
        for item in task.items.get(name, ()):
            remarks = form.questions[name].kind.sketch(item.summary)[:_VOTES]
            about = " on ".join(filter(None, ("remarks", _about(item))))
            yield Panel(control=name, about=about, voters=item.voters[:_VOTES], votes=remarks)
    for name in sorted({control for control, _, _ in task.notes}):
        voters, notes = zip(*[note[1:] for note in task.notes if note[0] == name][:_VOTES], strict=True)
        yield Panel(control=name, about="notes on regions", voters=voters, votes=list(map(Sketch, notes)))


def _about(item: AnyItem) -> str:
    if item.anchors:
        return " and ".join(f"object {anchor.index + 1}" for anchor in item.anchors)
    return "" if item.image is None else f"image {item.image + 1}"


def _object_panel(question: Question, item: AnyItem, outcome: Consensus, scene: Scene) -> Panel:
    kind, control = question.kind, question.control
    answer = kind.read(
        [Result(type=control.tag, value=Raw(msgspec.json.encode(p.value))) for p in outcome.parts], scene
    )
    return Panel(
        control=control.name,
        about=_about(item),
        voters=item.voters[:_VOTES],
        votes=[_brief(vote) for vote in kind.sketch(item.summary)[:_VOTES]],
        consensus=_NOTHING if answer is None else _brief(_sketch(question, answer, scene)),
    )


def _sketch(question: Question, answer: object, scene: Scene) -> Sketch:
    return question.kind.sketch(question.kind.compare([answer], scene))[0]


def _panel(source: Source, question: Question, item: AnyItem, merged: dict[str, list[AnyItem]], scene: Scene) -> Panel:
    kind, name = question.kind, question.control.name
    votes = kind.sketch(item.summary)[:_VOTES]
    own = next((found for found in merged.get(name, ()) if (found.image or 0) == (item.image or 0)), None)
    consensus = kind.sketch(own.summary)[0] if own else _NOTHING
    others = [(_TITLES[r.role].format(r.name), _sketch(question, r.answer, scene)) for r in item.references[:_VOTES]]
    points = sum(len(outline.points) for vote in votes for outline in vote.outlines) // 2
    drawn = points <= _OUTLINE_POINTS

    subject = scene.object(question.control)
    if question.control.object_tag == "image" and isinstance(subject, list):
        subject = next(iter(subject[item.image or 0 :]), None)
    marked = any(vote.in_text for vote in votes)
    sides = _sides(source, question.control, scene) if question.control.tag == "pairwise" else ()
    excerpt = "" if sides else _excerpt(subject, _MARKED_TEXT if marked else _EXCERPT)
    return Panel(
        control=name,
        about=_about(item),
        excerpt=excerpt,
        image=served_image(source, subject) if question.control.object_tag == "image" else None,
        sides=sides,
        voters=item.voters[:_VOTES],
        votes=[_brief(vote, drawn) for vote in votes],
        consensus=_brief(consensus, drawn),
        references=tuple((title, _brief(sketch, drawn)) for title, sketch in others),
        shortened=not drawn or len(item.voters) > _VOTES or len(excerpt) > _MARKED_TEXT,
    )


def _sides(source: Source, control: Control, scene: Scene) -> tuple[Side, ...]:
    """Without a config nothing says which fields were compared, so each is shown under its own name."""
    keys = dict(zip(("left", "right"), control.sides, strict=False)) or {key: key for key in scene.fields()[:_FIELDS]}
    subjects = {name: scene.object(replace(control, data_key=key)) for name, key in keys.items()}
    return tuple(
        Side(
            name, _excerpt(subject, _EXCERPT), served_image(source, subject) if control.object_tag == "image" else None
        )
        for name, subject in subjects.items()
    )


def _brief(sketch: Sketch, drawn: bool = True) -> Sketch:
    if not sketch.outlines:
        return sketch if len(sketch.text) <= _EXCERPT else replace(sketch, text=_excerpt(sketch.text, _EXCERPT))
    # A hundredth of a percent is under a pixel on any screen.
    outlines = [
        Outline(outline.label, np.round(np.asarray(outline.points, float), 2).tolist())
        for outline in sketch.outlines
        if drawn
    ]
    return replace(sketch, text=_excerpt(sketch.text, _EXCERPT), outlines=outlines)


def _excerpt(subject: object, length: int) -> str:
    if subject is None:
        return ""
    text = subject if isinstance(subject, str) else msgspec.json.encode(subject).decode()
    return text if len(text) <= length else text[:length] + "\N{HORIZONTAL ELLIPSIS}"


def served_image(source: Source, address: object) -> str | None:
    """The address at which Label Studio itself serves a task's image. Any other address is never loaded."""
    base = label_studio_address(source)
    if base is None or not isinstance(address, str):
        return None
    path = address.removeprefix(base)
    # A browser drops tabs and line breaks, and resolves dots, before it sends the request.
    steps = re.split(r"[/\\?#]", unquote(path))
    if not _SERVED.match(path) or not path.isprintable() or ".." in steps:
        return None
    return base + quote(path, safe="/?=&%+")
