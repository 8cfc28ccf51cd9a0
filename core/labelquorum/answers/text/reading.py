"""Whether a TextArea holds transcripts of one source, free wording, or remarks. The votes and the form tell."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from labelquorum.answers.protocol import Reading
from labelquorum.answers.text.words import Entries
from labelquorum.results.config import Control

# Those who copy a source mishear or misspell, so most letters of a wrong word are right. Those who write freely choose
# other words. The distance in letters is then under or over this share of the distance in words; docs/text.md has the
# figures. In scripts without spaces a letter is a word, so there only the form can show a transcript.
_NEAR_MISSES = 0.7
# The tasks on the near side must be in the majority by this many standard deviations of a fair coin.
_SURE = 2
# Transcripts of a recording or an image differ by less than this share of their letters, and captions by far more.
_CLOSE = 0.35
# Texts that differ in more than this share of their words have hardly more in common than any two.
_UNRELATED = 0.7
# A text that more than this share of the tasks get is a stock phrase.
_STOCK_PHRASE = 1 / 3
_SOURCES = ("audio", "audioplus", "video", "image", "pdf")
_JUDGEMENTS = ("choices", "taxonomy", "rating", "pairwise", "number", "ranker")

_COPYING = re.compile(r"transcri|\bocr\b")
_COMPOSING = re.compile(r"translat|caption|summar|descri|rewrit")
_TELLING = re.compile(
    r"(?P<remark>[ck]omm?ent|remark|\bnotes?\b|reason|rationale|justif|expla[in]|feedback|\bwhy\b)"
    rf"|(?P<answer>{_COPYING.pattern}|{_COMPOSING.pattern}|answer|response|correct)"
)


class Spread(Struct, frozen=True, gc=False):
    """How the votes on one task differ."""

    votes: int
    blank: int
    """How many more people were asked, and wrote nothing."""
    words: float
    """The mean distance between two votes, in words."""
    letters: float
    """The same in letters."""
    text: Entries
    """The most central vote."""


def reading_of(control: Control, tasks: Sequence[Spread]) -> Reading:
    shared = [task for task in tasks if task.votes > 1]
    if reason := _why_remark(control, tasks, shared):
        return Reading("remark", reason)
    if reason := _why_transcript(control, shared):
        return Reading("transcript", reason)
    return Reading("free-text", "nothing shows them to be transcripts")


def _why_transcript(control: Control, shared: Sequence[Spread]) -> str | None:
    wording = _wording(control)
    # Two translations into an inflected language can differ just as two misspellings do.
    if _COMPOSING.search(wording) and not _COPYING.search(wording):
        return None
    differing = [task for task in shared if task.words]
    near = sum(task.letters < _NEAR_MISSES * task.words for task in differing)
    if differing and 2 * near - len(differing) >= _SURE * math.sqrt(len(differing)):
        return "they differ as copies of one source do, by misspelt words"
    copies = _COPYING.search(wording) or control.object_tag in _SOURCES
    if copies and shared and median(task.letters for task in shared) < _CLOSE:
        return "they nearly match, and the form shows a source to copy"
    return None


def _why_remark(control: Control, tasks: Sequence[Spread], shared: Sequence[Spread]) -> str | None:
    """A remark goes with an answer, so the form must ask for something else."""
    if not any(other.tag != "textarea" or not _asks_for_remark(other) for other in control.neighbours):
        return None
    # Where one person wrote something, how often a colleague did and did not. A field that only some tasks have, such
    # as an order number, is filled in by everyone or by nobody.
    also = sum(task.votes * (task.votes - 1) for task in tasks)
    alone = sum(task.votes * task.blank for task in tasks)
    if also > alone and _are_facts(shared):
        return None
    if _asks_for_remark(control):
        return "the form asks for a comment or a reason"
    if _TELLING.search(_wording(control)):
        return None  # the form asks for an answer
    if alone > also:
        return "most people leave the field empty"
    if (
        shared
        and median(task.words for task in shared) > _UNRELATED
        and any(other.tag in _JUDGEMENTS for other in control.neighbours)
    ):
        return "they stand beside a judgement, and have few words in common"
    return None


def _are_facts(shared: Sequence[Spread]) -> bool:
    """Whether people write nearly the same on one task, and not just the same on most tasks, such as "n/a"."""
    commonest = max(Counter(task.text for task in shared).values())
    return median(task.letters for task in shared) < _CLOSE and commonest <= max(1, _STOCK_PHRASE * len(shared))


def _asks_for_remark(control: Control) -> bool:
    """The last telling word of a name counts ("translation notes"), else a prompt's first ("Explain your answer")."""
    telling = [*_TELLING.finditer(_words(control.name))][-1:] or [*_TELLING.finditer(_wording(control))]
    return bool(telling) and telling[0].lastgroup == "remark"


def _wording(control: Control) -> str:
    return _words(" ".join([control.name, control.heading, control.attributes.get("placeholder", "")]))


def _words(text: str) -> str:
    """In lower case, with camelCase and snake_case names taken apart."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", text).lower()
