"""Every form of span as a stretch of one axis. The form is told from the value, since a config may be missing."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from labelquorum.answers.objects.reading import Labelled, Labels, RegionReader
from labelquorum.answers.protocol import Scene
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_NUMBER
from labelquorum.results.config import Control
from labelquorum.results.model import Result

Position = Annotated[float, Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Axis = Literal["text", "markup", "sound", "frames", "series"]
"""Code points of a text; characters of HTML or a dialogue; seconds; the frames of a video; the times of a series."""


# No dialogue has a paragraph whose number is longer.
_MOST_DIGITS = 9


class Span(Struct, frozen=True, array_like=True, order=True, gc=False):
    lane: str
    """Spans in different lanes never match: a channel, a paragraph, or a node of HTML."""
    start: float
    end: float
    padding: int
    """The spaces at its ends, which `start` and `end` leave out."""
    axis: Axis
    value: bytes
    """As it was submitted."""
    in_page: tuple[float, ...] = ()
    """Start and end in the whole of an HTML page, which imported results may lack."""
    length: float = 0
    """Of the whole recording."""
    spelled: tuple[str, ...] = ()
    """Start and end as a series writes them, if that is not as numbers."""
    ends_in: tuple[int, float] | None = None
    """The paragraph and the offset at which it ends, if that is not the paragraph in which it starts."""


class _Range(Struct):
    start: Position
    end: Position


class _Value(Labelled):
    start: Position | str | None = None
    end: Position | str | None = None
    text: str | list[str] | None = None
    channel: int | None = None
    ranges: tuple[_Range, ...] = ()
    start_offset: Position | None = msgspec.field(default=None, name="startOffset")
    end_offset: Position | None = msgspec.field(default=None, name="endOffset")
    in_page: _Range | None = msgspec.field(default=None, name="globalOffsets")


class SpanReader:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._reader = RegionReader(control, _Value)
        self._series = control.tag == "timeserieslabels" or control.object_tag == "timeseries"
        self._sound = control.object_tag.startswith("audio")

    def read(self, result: Result, scene: Scene) -> tuple[list[Span], Labels]:
        """One span, or one for each range of a region of a timeline."""
        value, labels = self._reader.read(result, scene)
        if value.ranges:
            frames = (sorted((one.start, one.end)) for one in value.ranges)
            # The last frame is included.
            return [Span("", first, last + 1, 0, "frames", bytes(result.value)) for first, last in frames], labels
        return [self._span(value, result, scene)], labels

    def _span(self, value: _Value, result: Result, scene: Scene) -> Span:
        raw, start, end = bytes(result.value), value.start, value.end
        if start is None or end is None:
            raise MalformedResultError("a span needs a start and an end")
        if value.start_offset is not None and value.end_offset is not None:
            return _in_markup(value, value.start_offset, value.end_offset, raw)
        if self._series:
            early, late = sorted((start, end), key=self._time)
            spelled = (early, late) if isinstance(early, str) and isinstance(late, str) else ()
            return Span("", self._time(early), self._time(late), 0, "series", raw, spelled=spelled)
        if isinstance(start, str) or isinstance(end, str):
            raise MalformedResultError("a span's start and end must be numbers")
        if end < start:
            raise MalformedResultError("the span ends before it starts")
        if self._sound or result.original_length or value.channel is not None or start % 1 or end % 1:
            length = max(0.0, result.original_length or 0.0)
            return Span(str(value.channel or 0), max(0.0, start), max(0.0, end), 0, "sound", raw, (), length)
        if start < 0:
            raise MalformedResultError("the span starts before the text does")
        text = value.text
        # The editor may leave the text out, and writes a line break in it as two characters.
        if not isinstance(text, str) or len(text) != end - start:
            whole = scene.object(self._control)
            text = whole[int(start) : int(end)] if isinstance(whole, str) else ""
        before, after = _spaces(text)
        return Span("", start + before, end - after, before + after, "text", raw)

    def _time(self, given: float | str) -> float:
        if not isinstance(given, str):
            return given
        # The editor's formats are d3's, which has %L for milliseconds.
        pattern = (self._control.time_format or "").replace("%L", "%f").replace("%Z", "%z")
        try:
            if pattern in ("%s", "%Q"):
                if abs(int(given)) > MAX_NUMBER:
                    raise OverflowError
                return float(int(given))
            time = datetime.strptime(given, pattern) if pattern else datetime.fromisoformat(given)
        except (ValueError, OverflowError, re.error):
            raise MalformedResultError("a time does not fit the timeFormat of the labeling config") from None
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _in_markup(value: _Value, start: float, end: float, raw: bytes) -> Span:
    """`value.start` and `value.end` name the paragraphs or nodes that the offsets count from."""
    text = value.text if isinstance(value.text, str) else ""
    ends_in = None
    if value.start != value.end:
        first, last = _paragraph(value.start), _paragraph(value.end)
        ends_in = (last, end) if 0 <= first < last and end >= 0 else None
        end = start + (len(text) or abs(end) + 1)
    if not 0 <= start <= end:
        raise MalformedResultError("the span ends before it starts")
    before, after = _spaces(text) if len(text) == end - start else (0, 0)
    in_page = tuple(sorted((value.in_page.start + before, value.in_page.end - after))) if value.in_page else ()
    lane = value.start if isinstance(value.start, str) else f"{value.start:.0f}"
    return Span(lane, start + before, end - after, before + after, "markup", raw, in_page, ends_in=ends_in)


def _paragraph(name: float | str | None) -> int:
    """Its number, or -1 for a node of HTML."""
    digits = f"{name:.0f}" if isinstance(name, float) else name or ""
    return int(digits) if is_paragraph(digits) else -1


def is_paragraph(lane: str) -> bool:
    return lane.isdecimal() and len(lane) <= _MOST_DIGITS


def _spaces(text: str) -> tuple[int, int]:
    """At the start and at the end. A span of spaces alone is meant as it is."""
    inner = len(text.strip())
    if inner in (0, len(text)):
        return 0, 0
    before = len(text) - len(text.lstrip())
    return before, len(text) - inner - before
