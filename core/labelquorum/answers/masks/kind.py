"""Masks as a kind of answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from labelquorum.answers.masks.doubt import without_fragments
from labelquorum.answers.masks.drawing import OTHER_SHAPE, Drawing, Reader, values_of
from labelquorum.answers.masks.evidence import with_pixels
from labelquorum.answers.masks.runs import unpack
from labelquorum.answers.masks.summary import Summary, Survey, summarise
from labelquorum.answers.masks.survey import main_objects, objects_of, pieces_of, take_survey
from labelquorum.answers.masks.vote import Choice, by_layers, by_objects
from labelquorum.answers.objects.decide import Outcome, decide
from labelquorum.answers.objects.evidence import evidence_of
from labelquorum.answers.objects.marks import Marks, in_words, name_of
from labelquorum.answers.objects.model import ObjectModel, fit_objects
from labelquorum.answers.protocol import Consensus, Item, Outline, Part, RegionKind, Scene, Sketch
from labelquorum.limits import MAX_MASK_PAIRS, MAX_MASK_PIECES
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.evidence import Evidence

MaskItem = Item[Drawing, Summary]

TOO_MANY_PIECES = f"The masks have over {MAX_MASK_PIECES:,} pieces, so each region is matched as a whole"
TOO_MANY_PAIRS = f"Over {MAX_MASK_PAIRS:,} pairs of pieces lie close together, so not all are matched"

# The share of an annotator's squared error that colleagues make too, and that no number of votes removes.
_SHARED_ERROR = 0.5
# With no pair of votes to go by: about the IoU that crowd workers reach on plain objects.
_ASSUMED_AGREEMENT = 0.75
# Everyone starts with as much evidence of being average as this many comparisons give.
_PRIOR_PAIRS = 3


class Model(Struct, frozen=True):
    agreement: float
    """Of two votes, on average."""
    skills: dict[str, float]
    """Each annotator's agreement with the others, where it is needed to settle ties."""
    objects: ObjectModel | None
    """For the hybrid method."""


class MaskKind(RegionKind[Drawing, Summary, Model]):
    name = "masks"
    answer_type = Drawing
    summary_type = Summary
    model_type = Model

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._reader = Reader(control)
        self._polygons = self._reader.tool == "polygon"

    @property
    def method(self) -> str:
        return self.settings.mask_method

    def read(self, results: Sequence[Result], scene: Scene) -> Drawing:
        return self._reader.read(results, scene)

    def compare(self, answers: Sequence[Drawing], scene: Scene) -> Summary:
        summary = summarise(answers)
        if len(summary.seats) < len(answers):
            for position, answer in enumerate(answers):
                if answer.size and position not in summary.seats:
                    sizes = (" x ".join(map(str, size)) for size in (answer.size, summary.size))
                    scene.note(
                        OTHER_SHAPE, f"{self.control.name}, region {answer.regions[0].id}: {', not '.join(sizes)}"
                    )
        if self.method != "hybrid":
            return summary
        survey = self._survey(summary)
        if survey.whole and not self._polygons:
            scene.note(TOO_MANY_PIECES, self.control.name)
        if not survey.complete:
            scene.note(TOO_MANY_PAIRS, self.control.name)
        return replace(summary, survey=survey)

    def _survey(self, summary: Summary) -> Survey:
        return summary.survey or take_survey(summary, self._polygons)

    def _surveyed(self, summary: Summary) -> Summary:
        return replace(summary, survey=self._survey(summary))

    def _marks(self, items: Sequence[MaskItem]) -> tuple[list[MaskItem], list[Marks]]:
        """What the shared code on objects takes: items whose voters are the seats, and their marks."""
        return [replace(i, voters=_seated(i)) for i in items], [self._survey(item.summary).marks for item in items]

    def fit(self, items: Sequence[MaskItem]) -> Model:
        similarities = [value for item in items for value in item.summary.similarities]
        usual = (sum(similarities) + _ASSUMED_AGREEMENT) / (len(similarities) + 1)
        if self.method == "hybrid":
            return Model(usual, {}, fit_objects(*self._marks(items), self.control, self.settings))
        own: dict[str, list[float]] = defaultdict(lambda: [usual] * _PRIOR_PAIRS)
        for item in items if self.method.endswith("topological") else ():
            for (first, second), value in zip(combinations(_seated(item), 2), item.summary.similarities, strict=True):
                own[first].append(value)
                own[second].append(value)
        return Model(usual, {name: fmean(values) for name, values in own.items()}, None)

    def choose(self, items: Sequence[MaskItem], model: Model) -> Iterator[Choice]:
        """Each item's consensus as masks."""
        if model.objects is not None:
            for item, outcome in zip(items, self._outcomes(items, model.objects), strict=True):
                yield by_objects(item.summary, outcome, self._polygons)
            return
        for item in items:
            skills = [model.skills.get(name, model.agreement) for name in _seated(item)]
            yield by_layers(item.summary, self.settings.mask_method, skills, self._polygons)

    def _outcomes(self, items: Sequence[MaskItem], model: ObjectModel) -> list[Outcome]:
        """The shared model's verdicts. An item stays doubted only if it is so without the fragments of its splits."""
        seated, marks = self._marks(items)
        outcomes = decide(seated, marks, model, self.control, self.settings)
        if doubted := [index for index, outcome in enumerate(outcomes) if outcome.doubted]:
            whole = [without_fragments(self._survey(items[index].summary)) for index in doubted]
            again = decide([seated[index] for index in doubted], whole, model, self.control, self.settings)
            for index, outcome in zip(doubted, again, strict=True):
                outcomes[index] = replace(outcomes[index], doubted=outcome.doubted)
        return outcomes

    def merge(self, items: Sequence[MaskItem], model: Model) -> list[Consensus]:
        choices = zip(items, self.choose(items, model), strict=True)
        return [self._write(item.summary, choice, model) for item, choice in choices]

    def _write(self, summary: Summary, choice: Choice, model: Model) -> Consensus:
        width, height = summary.size if summary.stated else (None, None)
        tool = self._reader.tool
        parts = [
            Part(
                value,
                tuple([summary.seats[seat] for seat in shape.seats]),
                shape.labels,
                score=shape.score,
                agreement=shape.agreement,
                index=None if place else shape.member,
                width=width,
                height=height,
            )
            for shape in choice.shapes
            for place, value in enumerate(values_of(shape.mask, summary.size, tool, shape.points, shape.exact))
        ]
        agreement = summary.agreement
        score = _score(choice, _expected_similarity(agreement, len(summary.seats), model.agreement))
        return Consensus(tuple(parts), score, agreement, choice.tie, choice.differs_from_majority, choice.doubted)

    def similarity(self, first: Drawing, second: Drawing) -> float:
        return summarise([first, second]).agreement or 0.0

    def members(self, summary: Summary) -> list[list[tuple[int, str]]]:
        drawn = [(p, region) for p, drawing in zip(summary.seats, summary.drawings, strict=True) for region in drawing]
        if self.method != "hybrid" and summary.layered:
            return [[(p, region.id) for p, region in drawn if region.labels == labels] for labels in summary.labels]
        found = pieces_of(self._survey(summary))
        members: list[list[tuple[int, str]]] = [[] for _ in objects_of(found)]
        for region, main in sorted(main_objects(found).items()):
            members[main].append((drawn[region][0], drawn[region][1].id))
        return members

    def evidence(self, items: Sequence[MaskItem], model: Model) -> Evidence:
        items = [i if i.summary.survey else replace(i, summary=self._surveyed(i.summary)) for i in items]
        seated, marks = self._marks(items)
        objects = model.objects or fit_objects(seated, marks, self.control, self.settings)
        return with_pixels(evidence_of(seated, marks, objects, self.control, self.settings, "object_iou"), seated)

    def sketch(self, summary: Summary) -> list[Sketch]:
        from labelquorum.answers.masks.tracing import rings

        sketches = [Sketch("Drawn on an image of other proportions")] * summary.voters
        for position, drawing in zip(summary.seats, summary.drawings, strict=True):
            names = [name_of(region.labels) for region in drawing]
            masks = unpack([region.runs for region in drawing]).masks()
            outlines = [
                Outline(name, ring.ravel().tolist())
                for name, mask in zip(names, masks, strict=True)
                for ring in rings(mask, summary.size)
            ]
            text = in_words(region.labels for region in drawing)
            sketches[position] = Sketch(text, outlines, summary.size if summary.stated else None)
        return sketches


def _seated(item: MaskItem) -> tuple[str, ...]:
    return tuple([item.voters[position] for position in item.summary.seats])


def _score(choice: Choice, by_pixels: float) -> float:
    """The task's score, from the overlap of the whole votes and from the objects' scores, if the method has any.

    Pixels alone hold every dispute against the consensus, even one that a clear majority settled. Objects alone
    overrate outlines, and count each fragment of a split as a missed object. So they can only raise it, by half.
    """
    if choice.score is None:
        return by_pixels
    return max(by_pixels, (by_pixels + choice.score) / 2) if choice.shapes else choice.score


def _expected_similarity(agreement: float | None, votes: int, usual: float) -> float:
    """The IoU to expect between the consensus and the truth."""
    pairs = votes * (votes - 1) / 2
    distance = (pairs * (1 - (agreement or 0)) + 1 - usual) / (pairs + 1)
    return float(1 - distance * (_SHARED_ERROR + (1 - _SHARED_ERROR) / votes) ** 0.5)
