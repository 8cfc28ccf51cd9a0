"""The spans of one item on common axes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from labelquorum.answers.spans.reading import Span, is_paragraph

Place = tuple[str, float, float]
"""A lane, and a start and an end in it."""


def places_of(spans: Sequence[Span]) -> list[Place]:
    """A page of HTML is one lane if every span says where in it it lies, and so is a dialogue that a span runs over."""
    if all(span.in_page for span in spans):
        return [("", span.in_page[0], span.in_page[1]) for span in spans]
    if any(span.ends_in for span in spans) and all(is_paragraph(span.lane) for span in spans):
        return _in_dialogue(spans)
    return [(span.lane, span.start, span.end) for span in spans]


def _in_dialogue(spans: Sequence[Span]) -> list[Place]:
    """Paragraphs are laid end to end, each just longer than the furthest that anyone marked in it."""
    ends = [((int(span.lane), span.start), span.ends_in or (int(span.lane), span.end)) for span in spans]
    length: dict[int, float] = defaultdict(float)
    for both in ends:
        for paragraph, offset in both:
            length[paragraph] = max(length[paragraph], offset + 1)
    order = sorted(length)
    before = dict(zip(order, accumulate((length[paragraph] for paragraph in order), initial=0.0), strict=False))
    return [("", before[first] + start, before[last] + end) for (first, start), (last, end) in ends]
