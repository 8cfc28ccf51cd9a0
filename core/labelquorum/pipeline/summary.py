"""What the steps hand on."""

import zlib
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from labelquorum.answers.protocol import Anchor, Item
from labelquorum.results.ballots import Ballot
from labelquorum.results.model import LeftOut, Result

AnyItem = Item[Any, Any]

Fit = dict[str, Any]
"""Each question's model, by name."""

# Bytes of a value, such as a box, that compression would hardly shorten.
_SHORT = 500


class Link(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A tie between two matched objects that voters made."""

    same: bool
    """They are one region that two controls label. If not, the end is the start's parent."""
    start: Anchor
    end: Anchor


class GoldAnswer(Struct, frozen=True, array_like=True, gc=False):
    controls: tuple[str, ...]
    """Those that it settles, if only by leaving them empty."""
    results: bytes
    """As JSON."""


class TaskSummary(Struct, frozen=True, array_like=True, gc=False):
    """A task after steps 1 and 2. It shares no memory with the page or file that it came from."""

    id: int
    data: bytes
    """The task's data, as JSON."""
    project: int | None
    overlap: int | None
    ballots: tuple[Ballot, ...]
    votes: int
    """How many of the ballots are votes."""
    items: dict[str, list[AnyItem]]
    """By question. A question that nobody answered is missing."""
    left_out: tuple[LeftOut, ...]
    review: bytes | None
    """The results of the latest review, as JSON."""
    gold: GoldAnswer | None
    links: tuple[Link, ...]
    notes: tuple[tuple[str, str, str], ...]
    """What voters noted on their regions: the control, the voter and the text."""


class Verdict(Struct, frozen=True, gc=False):
    """How one question came out on one task: the lowest score and the mean agreement of its items."""

    score: float
    agreement: float | None
    tie: bool
    differs_from_majority: bool
    doubted: bool


class Merged(Struct, frozen=True, gc=False):
    """A task after step 4."""

    id: int
    held: tuple[Result, ...]
    verdict: Verdict
    """Over all questions."""
    questions: dict[str, Verdict]
    deflated: bool = False
    """The long values in `held` are compressed."""

    @property
    def result(self) -> tuple[Result, ...]:
        return tuple(map(_inflated, self.held)) if self.deflated else self.held

    def deflate(self) -> "Merged":
        """The same, with masks in under a third of the memory."""
        return replace(self, held=tuple(map(_deflated, self.result)), deflated=True)


def _deflated(result: Result) -> Result:
    return replace(result, value=Raw(zlib.compress(result.value, 1))) if len(result.value) > _SHORT else result


def _inflated(result: Result) -> Result:
    is_json = bytes(result.value).startswith(b"{")
    return result if is_json else replace(result, value=Raw(zlib.decompress(result.value)))
