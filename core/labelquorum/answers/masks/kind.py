"""Masks as a kind of answer."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from msgspec.structs import replace

from labelquorum.answers.masks import matching
from labelquorum.answers.masks.drawing import OTHER_SHAPE, Drawing, Reader, tool_of, values_of
from labelquorum.answers.masks.evidence import evidence, label_name
from labelquorum.answers.masks.runs import unpack
from labelquorum.answers.masks.skill import fit_skills
from labelquorum.answers.masks.summary import Summary, Survey, summarise
from labelquorum.answers.masks.survey import main_objects, objects_of, pieces_of, take_survey
from labelquorum.answers.masks.vote import Model, vote
from labelquorum.answers.protocol import Consensus, Item, Outline, Part, RegionKind, Scene, Sketch
from labelquorum.limits import MAX_MASK_PIECES
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.evidence import Evidence

MaskItem = Item[Drawing, Summary]

TOO_MANY_PIECES = f"The masks have over {MAX_MASK_PIECES:,} pieces, so each region is matched as a whole"

# The share of an annotator's squared error that colleagues make too, and that no number of votes removes.
_SHARED_ERROR = 0.5


class MaskKind(RegionKind[Drawing, Summary, Model]):
    name = "masks"
    answer_type = Drawing
    summary_type = Summary
    model_type = Model

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._tool = tool_of(control)
        self._polygons = self._tool == "polygon"
        self._known = frozenset(control.labels)

    @property
    def method(self) -> str:
        return self.settings.mask_method

    def read(self, results: Sequence[Result], scene: Scene) -> Drawing:
        return Reader(self._tool).read(results, self._known, scene)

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
        return replace(summary, survey=survey)

    def _survey(self, summary: Summary) -> Survey:
        return summary.survey or take_survey(summary, self._polygons)

    def fit(self, items: Sequence[MaskItem]) -> Model:
        """The hybrid learns from matched objects. The other methods need skills only to settle ties."""
        first: list[str] = []
        second: list[str] = []
        similarity: list[float] = []
        objects = []
        for item in items:
            names, survey = seated(item), item.summary.survey
            if survey is None:
                pairs = list(combinations(names, 2))
                similarity += item.summary.similarities
            else:
                found = pieces_of(survey)
                pairs = [(names[found[int(i)].seat], names[found[int(j)].seat]) for i, j, _ in survey.pairs.tolist()]
                similarity += survey.pairs[:, 2].tolist()
                objects += [(names, [found[piece].seat for piece in members]) for members in objects_of(found)]
            first += [pair[0] for pair in pairs]
            second += [pair[1] for pair in pairs]
        return Model(fit_skills(first, second, similarity), matching.fit(objects))

    def merge(self, items: Sequence[MaskItem], model: Model) -> list[Consensus]:
        return [self._merge(item, model) for item in items]

    def _merge(self, item: MaskItem, model: Model) -> Consensus:
        summary = item.summary
        outcome = vote(summary, seated(item), model, self.settings.mask_method, self._polygons)
        width, height = summary.size if summary.stated else (None, None)
        parts = [
            Part(
                value,
                tuple([summary.seats[seat] for seat in shape.seats]),
                shape.labels,
                agreement=shape.agreement,
                index=None if place else shape.member,
                width=width,
                height=height,
            )
            for shape in outcome.shapes
            for place, value in enumerate(values_of(shape.mask, summary.size, self._tool, shape.points))
        ]
        agreement = summary.agreement
        score = _expected_similarity(agreement, len(summary.seats), model.skills.distance)
        return Consensus(tuple(parts), score, agreement, outcome.tie, outcome.differs_from_majority)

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
        return evidence(items, [self._survey(item.summary) for item in items], self.control.labels, model)

    def sketch(self, summary: Summary) -> list[Sketch]:
        from labelquorum.answers.masks.polygons import rings

        sketches = [Sketch("Drawn on an image of other proportions")] * summary.voters
        for position, drawing in zip(summary.seats, summary.drawings, strict=True):
            names = [label_name(region.labels) for region in drawing]
            masks = unpack([region.runs for region in drawing]).masks()
            outlines = [
                Outline(name, ring.ravel().tolist())
                for name, mask in zip(names, masks, strict=True)
                for ring in rings(mask, summary.size)
            ]
            text = ", ".join(f"{count} x {name}" for name, count in Counter(names).items()) or "Nothing"
            sketches[position] = Sketch(text, outlines, summary.size if summary.stated else None)
        return sketches


def seated(item: MaskItem) -> list[str]:
    return [item.voters[position] for position in item.summary.seats]


def _expected_similarity(agreement: float | None, votes: int, usual_distance: float) -> float:
    """The IoU to expect between the consensus and the truth."""
    pairs = votes * (votes - 1) / 2
    distance = (pairs * (1 - (agreement or 0)) + usual_distance) / (pairs + 1)
    return float(1 - distance * (_SHARED_ERROR + (1 - _SHARED_ERROR) / votes) ** 0.5)
