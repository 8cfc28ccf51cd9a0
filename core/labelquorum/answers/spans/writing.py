"""A span of the consensus as a result's value."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Raw

from labelquorum.answers.spans.reading import Span

_decode = msgspec.json.Decoder(dict[str, Raw]).decode


def value_of(span: Span, tag: str) -> dict[str, object]:
    """As it was submitted, less its labels, whose key is `tag`."""
    return {key: entry for key, entry in _decode(span.value).items() if key != tag}


def spellings(spans: Sequence[Span]) -> dict[float, str]:
    """How the votes write each time of a series that has dates."""
    return {time: text for span in spans for time, text in zip((span.start, span.end), span.spelled, strict=False)}


def moved(span: Span, start: float, end: float, spelled: Mapping[float, str]) -> dict[str, object]:
    """The entries of a value that give a range of time these ends."""
    if span.axis == "frames":
        return {"ranges": [{"start": _plain(start), "end": _plain(end - 1)}]}
    return {"start": spelled.get(start, _plain(start)), "end": spelled.get(end, _plain(end))}


def _plain(time: float) -> float:
    """A whole number is written without a fraction, as the editor does."""
    return int(time) if time % 1 == 0 and abs(time) < 2**53 else time
