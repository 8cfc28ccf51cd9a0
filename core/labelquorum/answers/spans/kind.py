"""Spans of text or of time as a kind of answer."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from labelquorum.answers.objects.crowding import upright_layout
from labelquorum.answers.objects.decide import Outcome
from labelquorum.answers.objects.divisions import LEAST_PIECE
from labelquorum.answers.objects.drawings import Drawing, Drawings, Matching, Regions
from labelquorum.answers.objects.kind import ShapeKind
from labelquorum.answers.objects.marks import in_words, name_of
from labelquorum.answers.objects.model import ObjectModel
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.objects.usages import within_limits
from labelquorum.answers.protocol import Consensus, Item, Scene, Sketch, Stretch
from labelquorum.answers.spans.lags import fit_lags
from labelquorum.answers.spans.places import places_of
from labelquorum.answers.spans.ranges import RangeVote
from labelquorum.answers.spans.reading import Span, SpanReader
from labelquorum.answers.spans.text import merge_text
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings

_Item = Item[Drawing[Span], Drawings[Span]]

# Any two spans of text that overlap are checked against the votes when the consensus is chosen.
_TEXT = Matching(least=0.1, firm_labels=True, overlap=0.0, excused=0.0, tiled=False)
_TIME = Matching(least=0.3, firm_labels=True, overlap=LEAST_PIECE, excused=1.0)
# An instant has no length. It is compared as a stretch of this share of the time that the task's spans cover.
_INSTANT = 0.01
# In seconds and in frames: about a person's time to react. An instant is compared as at least this long, and a shorter
# range can mark the same event as one beside it.
_BLINK = {"sound": 0.25, "frames": 8.0}


class SpanKind(ShapeKind[Span]):
    name = "spans"
    answer_type = Drawing[Span]
    summary_type = Drawings[Span]

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._reader = SpanReader(control)

    def parse(self, result: Result, scene: Scene) -> tuple[Sequence[Span], Labels, None]:
        return *self._reader.read(result, scene), None

    def arrange(self, regions: Regions[Span], scene: Scene) -> Drawings[Span]:
        lanes: dict[str, int] = {}
        rows = [(a, lanes.setdefault(lane, len(lanes)), b, lanes[lane] + 1) for lane, a, b in places_of(regions.shapes)]
        bounds = np.array(rows, np.float64).reshape(-1, 4)
        axis = "text" if _is_text(regions.shapes) else next(s.axis for s in regions.shapes if s.axis != "text")
        instant, blink = bounds[:, 0] == bounds[:, 2], _BLINK.get(axis, 0.0)
        if instant.any():
            bounds[:, ::2] -= bounds[:, 0].min()
            covered = float(bounds[:, 2].max())
            bounds[instant, ::2] += np.array([-0.5, 0.5]) * (max(_INSTANT * covered, blink) or 1)
            # A series has no known unit, so its instants are close if nobody has two.
            blink = blink or 2 * covered * bool(instant.all())
        rules = _TEXT if axis == "text" else replace(_TIME, sides=(blink, 0.0))
        drawings = regions.by_overlap(upright_layout(bounds, scene), rules, partial(_are_segments, regions))
        if axis == "frames" and (single := bounds[:, 2] - bounds[:, 0] == 1).any():
            # A single frame is the instant of a timeline, and is measured like one where that fits better.
            bounds[single, ::2] += np.array([-0.5, 0.5]) * (blink - 1)
            marks = drawings.marks
            wide = regions.marks(marks.object, upright_layout(bounds, scene).links)
            overlap, agreement = np.maximum(marks.overlap, wide.overlap), np.maximum(marks.agreement, wide.agreement)
            return replace(drawings, marks=replace(marks, overlap=overlap, agreement=agreement))
        return drawings

    def fit(self, items: Sequence[_Item]) -> ObjectModel:
        return replace(super().fit(items), lags=fit_lags([one for one in items if not _is_text(one.summary.shapes)]))

    def conclude(self, item: _Item, outcome: Outcome, model: ObjectModel) -> Consensus:
        drawings = item.summary
        if not _is_text(drawings.shapes):
            lags = [model.lags.get(name, (0.0, 0.0)) for name in item.voters]
            by_costs = bool(self.settings.costs.get(self.control.name))
            return RangeVote(drawings, outcome, lags, by_costs).consensus(self.control.tag, self.max_usages)
        if self.max_usages:
            outcome = within_limits(outcome, self.max_usages, drawings.marks.labels)
        return merge_text(drawings, outcome, self.control.tag)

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


def _are_segments(regions: Regions[Span], tangle: list[int]) -> bool:
    """Instants divide nothing, and where one label gives way to another with no pause, the vote on moments decides."""
    spans, labels, voter = regions.shapes, regions.labels, regions.voter
    return all(spans[region].start < spans[region].end for region in tangle) and not any(
        voter[one] == voter[other] and labels[one] != labels[other] and spans[other].start <= spans[one].end
        for one, other in pairwise(sorted(tangle, key=voter.__getitem__))
    )


def _is_text(spans: Sequence[Span]) -> bool:
    """Without a config, a range of sound that starts and ends on whole seconds looks like a span of text."""
    return all(span.axis in ("text", "markup") for span in spans)
