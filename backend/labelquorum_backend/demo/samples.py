"""The sample projects, with the votes of a simulated team. The same on every run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from label_studio_sdk.converter.brush import mask2rle
from numpy.random import Generator

from labelquorum.settings import Reopen, Settings
from labelquorum_backend.demo import scenes
from labelquorum_backend.demo.scenes import HEIGHT, WIDTH, Cell

OVERLAP = 3
# The first tasks of each project lack a vote, so that a visitor can cast it and see the consensus appear.
UNFINISHED = 3

# From Okabe and Ito's colour-blind-safe set.
_COLOURS = ("#009e73", "#e69f00", "#0072b2", "#d55e00")

Result = dict[str, object]


@dataclass(frozen=True)
class Annotator:
    name: str
    slips: float
    """How often they miss an object or take the wrong label."""
    wobble: float
    """Of their outlines, in pixels."""
    seconds: float
    """For a task."""
    habit: bool = False
    """Calls ovals circles, and rings cells."""


TEAM = (
    Annotator("simulated-expert", slips=0.01, wobble=0.5, seconds=14),
    Annotator("simulated-careful", slips=0.02, wobble=0.6, seconds=18),
    Annotator("simulated-steady", slips=0.03, wobble=0.8, seconds=12),
    Annotator("simulated-newcomer", slips=0.03, wobble=1, seconds=20, habit=True),
    Annotator("simulated-hasty", slips=0.18, wobble=1.8, seconds=2),
)


@dataclass(frozen=True)
class Scene:
    content: bytes | str
    """A picture or a text."""
    answer: Callable[[Annotator], list[Result]]


@dataclass(frozen=True)
class Vote:
    annotator: str
    result: list[Result]
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Sample:
    title: str
    shows: str
    config: str
    size: int
    scene: Callable[[Generator], Scene]
    settings: Settings

    def tasks(self) -> Iterator[tuple[bytes | str, list[Vote]]]:
        rng = np.random.default_rng(0)
        for number in range(self.size):
            scene = self.scene(rng)
            count = self.settings.prelabel_after or OVERLAP - (number < UNFINISHED)
            team = [TEAM[index] for index in rng.choice(len(TEAM), count, replace=False)]
            yield scene.content, [Vote(a.name, scene.answer(a), a.seconds * rng.lognormal(0, 0.3)) for a in team]


def _config(tag: str, labels: Iterable[str], subject: str = "Image") -> str:
    item = '<Choice value="{}"/>' if tag == "Choices" else '<Label value="{}" background="{}"/>'
    items = "".join(f"    {item.format(*pair)}\n" for pair in zip(labels, _COLOURS, strict=False))
    return (
        f'<View>\n  <{tag} name="label" toName="subject">\n{items}  </{tag}>\n'
        f'  <{subject} name="subject" value="${subject.lower()}"/>\n</View>'
    )


def _result(rng: Generator, kind: str, label: str, **value: object) -> Result:
    result: Result = {"id": rng.bytes(5).hex(), "from_name": "label", "to_name": "subject", "type": kind}
    if kind not in ("choices", "labels"):
        result |= {"original_width": WIDTH, "original_height": HEIGHT, "image_rotation": 0}
    return result | {"value": {kind: [label], **value}}


def _shape(rng: Generator) -> Scene:
    shape, doubt = str(rng.choice(scenes.SHAPES)), rng.uniform() ** 2

    def answer(annotator: Annotator) -> list[Result]:
        label = shape
        if shape in ("Circle", "Oval") and rng.uniform() < 0.4 * doubt**2:
            label = "Oval" if shape == "Circle" else "Circle"
        if annotator.habit and shape == "Oval" and rng.uniform() < 0.7:
            label = "Circle"
        if rng.uniform() < 2.5 * annotator.slips:
            label = str(rng.choice(scenes.SHAPES))
        return [_result(rng, "choices", label)]

    return Scene(scenes.shape_picture(rng, shape, doubt), answer)


def _cells(draw: Callable[[Generator, Cell], Result]) -> Callable[[Generator], Scene]:
    def scene(rng: Generator) -> Scene:
        cells = scenes.cells(rng)

        def seen(cell: Cell, annotator: Annotator) -> Cell:
            return replace(
                cell,
                label="Cell" if annotator.habit and rng.uniform() < 0.4 else cell.label,
                centre=cell.centre + rng.normal(0, annotator.wobble, 2),
                radii=cell.radii + scenes.waves(rng, annotator.wobble),
            )

        return Scene(
            scenes.cell_picture(rng, cells),
            lambda annotator: [draw(rng, seen(cell, annotator)) for cell in cells if rng.uniform() > annotator.slips],
        )

    return scene


def _brush(rng: Generator, cell: Cell) -> Result:
    rle = mask2rle(cell.mask())  # type: ignore[no-untyped-call]
    return _result(rng, "brushlabels", cell.label, format="rle", rle=rle)


def _percent(cell: Cell) -> scenes.Points:
    return (100 * cell.outline() / (WIDTH, HEIGHT)).round(2)


def _polygon(rng: Generator, cell: Cell) -> Result:
    return _result(rng, "polygonlabels", cell.label, points=_percent(cell)[::2].tolist(), closed=True)


def _box(rng: Generator, cell: Cell) -> Result:
    points = _percent(cell)
    (x, y), (width, height) = points.min(axis=0).tolist(), np.ptp(points, axis=0).tolist()
    return _result(rng, "rectanglelabels", cell.label, x=x, y=y, width=width, height=height, rotation=0)


def _entities(rng: Generator) -> Scene:
    text, spans = scenes.sentence(rng)

    def marked(span: scenes.Span, annotator: Annotator) -> Result:
        # The habit here is to take in the "the" before a vessel's name.
        start = span.start - len("the ") * (annotator.habit and span.label == "Vessel")
        label = str(rng.choice(list(scenes.ENTITIES))) if rng.uniform() < annotator.slips else span.label
        return _result(rng, "labels", label, start=start, end=span.end, text=text[start : span.end])

    return Scene(text, lambda annotator: [marked(span, annotator) for span in spans if rng.uniform() > annotator.slips])


CLASSIFICATION = Sample(
    title="Shapes: classification (simulated)",
    shows="doubtful tasks are reopened for one more vote",
    config=_config("Choices", scenes.SHAPES),
    size=100,
    scene=_shape,
    settings=Settings(reopen=Reopen(budget=6), review_below=0.9),
)
MASKS = Sample(
    title="Cells: brush masks (simulated)",
    shows="consensus masks keep their holes; agreement columns",
    config=_config("BrushLabels", scenes.CELLS),
    size=24,
    scene=_cells(_brush),
    settings=Settings(columns=True),
)
POLYGONS = Sample(
    title="Cells: polygons (simulated)",
    shows="a polygon project gets polygons back",
    config=_config("PolygonLabels", scenes.CELLS),
    size=24,
    scene=_cells(_polygon),
    settings=Settings(),
)
BOXES = Sample(
    title="Cells: boxes (simulated)",
    shows="after two votes, the form is pre-filled for review",
    config=_config("RectangleLabels", scenes.CELLS),
    size=40,
    scene=_cells(_box),
    settings=Settings(prelabel_after=2),
)
SPANS = Sample(
    title="Shipping news: spans (simulated)",
    shows="spans are matched, then merged",
    config=_config("Labels", scenes.ENTITIES, subject="Text"),
    size=60,
    scene=_entities,
    settings=Settings(),
)
SAMPLES = (CLASSIFICATION, MASKS, POLYGONS, BOXES, SPANS)
