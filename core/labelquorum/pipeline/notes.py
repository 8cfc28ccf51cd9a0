"""The notes that the editor shows beside our results. They name nobody, since exports and data sets carry them."""

import re
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from labelquorum.answers.protocol import Part
from labelquorum.pipeline.summary import Verdict
from labelquorum.results.model import NOTHING, REVIEW_MARK, Note, Result

# A review keeps the notes of the prediction that it was made from, and one of ours may go on to name the voters.
_OURS = re.compile(rf"(Agreement \d+%\. )?(A tie\. )?\d+ of \d+ votes(: .*)?|{REVIEW_MARK}")


def note_on(part: Part, votes: int, verdict: Verdict) -> Note:
    agreement = verdict.agreement if part.agreement is None else part.agreement
    lead = "" if agreement is None else f"Agreement {round(100 * agreement)}%. "
    tie = "A tie. " if verdict.tie and len(part.supporters) < votes else ""
    return Note((f"{lead}{tie}{len(part.supporters)} of {votes} votes",))


def without_our_notes(results: Iterable[Result]) -> tuple[Result, ...]:
    """A person's results, with only what people noted on them."""
    return tuple(
        result if result.meta == NOTHING else replace(result, meta=_cleaned(result.meta)) for result in results
    )


def noted_by_hand(results: Iterable[Result]) -> list[tuple[str, str]]:
    """The control and the text of each note that a person typed on a region. A region's results all repeat it."""
    found: dict[tuple[object, str], str] = {}
    for result in results:
        if result.meta != NOTHING:
            with suppress(msgspec.DecodeError, UnicodeError):
                for line in filter(str.strip, msgspec.json.decode(result.meta, type=Note).text):
                    found.setdefault((result.id, line), result.from_name)
    return sorted((control, line) for (_, line), control in found.items())


def _cleaned(meta: Raw) -> Raw:
    try:
        fields = msgspec.json.decode(meta, type=dict[str, object])
        lines = msgspec.convert(fields.pop("text"), list[str])
    except (msgspec.DecodeError, UnicodeError, KeyError):
        return meta
    if kept := [line for entry in lines for line in entry.split("\n") if not _OURS.fullmatch(line)]:
        fields["text"] = lines if "\n".join(kept) == "\n".join(lines) else kept
    return Raw(msgspec.json.encode(fields))
