"""Spans of any form: how they overlap, and which ends the consensus takes."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec import Raw

from labelquorum.answers.objects.average import medians
from labelquorum.answers.objects.decide import Found, Outcome
from labelquorum.answers.objects.kind import Drawing, Drawings, ShapeKind, part_of
from labelquorum.answers.objects.marks import in_words, name_of
from labelquorum.answers.objects.match import Links
from labelquorum.answers.objects.overlaps import overlaps
from labelquorum.answers.objects.reading import Labels, Size
from labelquorum.answers.protocol import Consensus, Scene, Sketch, Stretch
from labelquorum.answers.spans.reading import Span, SpanReader
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Ints

_decode = msgspec.json.Decoder(dict[str, Raw]).decode
# An instant has no length. It is compared as a stretch of this share of the time that the task's spans cover.
_INSTANT = 0.01
# Sums in another order differ by far less than this many digits.
_DIGITS = 9


class SpanKind(ShapeKind[Span]):
    name = "spans"
    answer_type = Drawing[Span]
    summary_type = Drawings[Span]
    least_similarity = 0.1

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._reader = SpanReader(control)

    def parse(self, result: Result, scene: Scene) -> tuple[Span, Labels, None]:
        return *self._reader.read(result, scene), None

    def links(self, shapes: Sequence[Span], voter: Ints, size: Size | None, scene: Scene) -> Links:
        lanes: dict[str, int] = {}
        rows = [(a, lanes.setdefault(lane, len(lanes)), b, lanes[lane] + 1) for lane, a, b in _places(shapes)]
        bounds = np.array(rows, np.float64).reshape(-1, 4)
        instant = bounds[:, 0] == bounds[:, 2]
        if instant.any():
            bounds[:, ::2] -= bounds[:, 0].min()
            bounds[instant, ::2] += np.array([-0.5, 0.5]) * (_INSTANT * bounds[:, 2].max() or 1)
        return overlaps(bounds, voter, scene)

    def conclude(self, drawings: Drawings[Span], outcome: Outcome) -> Consensus:
        spans, overlap, places = drawings.shapes, drawings.marks.overlap.tolist(), _places(drawings.shapes)
        chosen = [(found, *_best(found, outcome, places, overlap)) for found in outcome.found]
        if spans and spans[0].axis in ("text", "markup") and not _nested(places, drawings.marks.voter.tolist()):
            chosen = _apart(chosen, places)
        parts, tie = [], outcome.tie
        for found, region, level in chosen:
            span = spans[region]
            value: dict[str, object] = {k: v for k, v in _decode(span.value).items() if k != self.control.tag}
            if span.axis == "sound":
                ends = [(spans[r].start, spans[r].end) for r in found.regions]
                value["start"], value["end"] = medians(ends, outcome.weights_of(found))
            tie = tie or (level and span.axis in ("text", "markup"))
            parts.append(part_of(found, value, None, span.length or None))
        differs = outcome.differs_from_majority or len(chosen) < len(outcome.found)
        return Consensus(tuple(parts), outcome.score, outcome.agreement, tie, differs, outcome.doubted)

    def sketch(self, summary: Drawings[Span]) -> list[Sketch]:
        in_text = all(span.axis == "text" for span in summary.shapes)
        return [
            Sketch(
                in_words(labels for _, labels in regions),
                stretches=[Stretch(name_of(labels), *(s.in_page or (s.start, s.end))) for s, labels in regions],
                in_text=in_text,
            )
            for regions in summary.by_voter()
        ]


Place = tuple[str, float, float]
Choice = tuple[Found, int, bool]


def _places(spans: Sequence[Span]) -> list[Place]:
    if all(span.in_page for span in spans):
        return [("", span.in_page[0], span.in_page[1]) for span in spans]
    return [(span.lane, span.start, span.end) for span in spans]


def _best(found: Found, outcome: Outcome, places: Sequence[Place], overlap: Sequence[float]) -> tuple[int, bool]:
    """The submitted span whose ends have the most weight behind them, and whether another had as much."""
    if len({places[region] for region in found.regions}) == 1:
        return found.regions[0], False
    starts: dict[float, float] = {}
    ends: dict[float, float] = {}
    for region, voter in zip(found.regions, found.supporters, strict=True):
        _, start, end = places[region]
        starts[start] = starts.get(start, 0) + outcome.weights[voter]
        ends[end] = ends.get(end, 0) + outcome.weights[voter]
    backing = {r: round(starts[places[r][1]] + ends[places[r][2]], _DIGITS) for r in found.regions}
    # The last resort is the longer span, which loses nothing that was marked.
    best = max(found.regions, key=lambda r: (backing[r], round(overlap[r], _DIGITS), places[r][2] - places[r][1]))
    return best, any(backing[r] == backing[best] and places[r] != places[best] for r in found.regions)


def _nested(places: Sequence[Place], voter: Sequence[int]) -> bool:
    """Whether anyone marked spans that overlap."""
    reached: dict[tuple[int, str], float] = {}
    for (lane, start, end), who in sorted(zip(places, voter, strict=True)):
        if start < reached.get((who, lane), start):
            return True
        reached[who, lane] = end
    return False


def _apart(chosen: list[Choice], places: Sequence[Place]) -> list[Choice]:
    """Of spans that overlap, the surer one stays."""
    kept: list[Choice] = []
    for choice in sorted(chosen, key=lambda one: places[one[1]]):
        lane, start, _ = places[choice[1]]
        if not kept or places[kept[-1][1]][0] != lane or places[kept[-1][1]][2] <= start:
            kept.append(choice)
        elif round(choice[0].score, _DIGITS) > round(kept[-1][0].score, _DIGITS):
            kept[-1] = choice
    return kept
