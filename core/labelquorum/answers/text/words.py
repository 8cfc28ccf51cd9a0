"""A text as words and the gaps between them, and the distance between two texts."""

import re
import unicodedata
from collections.abc import Sequence

from msgspec import Struct
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

Entries = tuple[str, ...]
"""One answer to a TextArea, which may take several entries."""

ENTRY_BREAK = "\ud800"
"""Stands between entries. It is half a surrogate pair, so no text that came from JSON holds it."""

# Scripts written without spaces vote character by character: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Listed, since \W would also cut at vowel signs and drop symbols that carry meaning, such as $ and %.
_PUNCTUATION = (
    r"""!"'(),\-./:;?\[\]_{}\u00a1\u00ab\u00bb\u00bf\u060c\u061b\u061f\u0964\u0965\u2010-\u2027"""
    r"\u3001-\u3003\u3008-\u3011\u30fb\uff01\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f"
)
_LETTERS = rf"[^\s{_PUNCTUATION}{_UNSPACED}\ud800]+"
# An apostrophe inside a word, and the sign and separators of a number, belong to the word.
_WORD = re.compile(rf"((?:-(?=\d))?{_LETTERS}(?:(?:['\u2019]|(?<=\d)[.,:/-](?=\d)){_LETTERS})*|[{_UNSPACED}])")
_ANY_MARKS = re.compile(r"([^\s\ud800]+)")

# More entries than this are the lines of a document, which come in order. Matching them would cost their square.
_MAX_REORDERED = 200
# RapidFuzz first tries a narrow band that holds this distance, which saves time on long texts.
_USUAL_DISTANCE = 0.1


class Text(Struct, frozen=True, gc=False):
    entries: Entries
    words: list[str]
    """As they were typed."""
    keys: list[str]
    """As they are compared: without case, and in one Unicode form."""
    gaps: list[str]
    """The spaces and punctuation before each word, and after the last."""


def split(entries: Entries) -> Text:
    joined = ENTRY_BREAK.join(entries)
    pieces = _WORD.split(joined)
    if len(pieces) == 1:
        pieces = _ANY_MARKS.split(joined)  # "?" is an answer too
    words = pieces[1::2]
    folded = unicodedata.normalize("NFKC", "\n".join(words)).casefold().replace("\u2019", "'")
    return Text(entries, words, folded.split("\n") if words else [], pieces[::2])


def in_order_of(text: Text, model: Text) -> Text:
    """`text` with its entries in the order of the model's, where that brings the two closer."""
    if not (1 < len(text.entries) <= _MAX_REORDERED and 1 < len(model.entries) <= _MAX_REORDERED):
        return text
    own, others = ([entry.casefold() for entry in side.entries] for side in (text, model))
    nearest = process.cdist(own, others, scorer=Levenshtein.normalized_distance).argmin(axis=1)
    moved = split(tuple(text.entries[index] for index in nearest.argsort(kind="stable")))
    closer = Levenshtein.distance(moved.keys, model.keys) < Levenshtein.distance(text.keys, model.keys)
    return moved if closer else text


def distance(first: Text, second: Text) -> float:
    """Word edits over the length of the longer text. Case, punctuation and the order of entries do not count."""
    if len(first.entries) > 1 and len(second.entries) > 1:
        first, second = sorted((first, second), key=lambda text: text.entries)
        second = in_order_of(second, first)
    return Levenshtein.normalized_distance(first.keys, second.keys)


def letter_distance(first: Text, second: Text) -> float:
    """As `distance`, by the letters of the words. The entries are taken in the order given."""
    return Levenshtein.normalized_distance("".join(first.keys), "".join(second.keys), score_hint=_USUAL_DISTANCE)


def align(texts: Sequence[Text], centre: Text) -> list[list[int]]:
    """For each word of each text, its column in a common alignment (Gusfield's centre star method).

    Words that the centre lacks get columns before the next word of the centre.
    """
    # The centre's words are numbered this far apart, which leaves room for any insertion.
    step = max([len(text.keys) for text in texts], default=0) + 1
    slots: list[list[int]] = []
    for text in texts:
        own: list[int] = []
        for tag, start, _, first, last in Levenshtein.opcodes(centre.keys, text.keys).as_list():
            if tag == "insert":
                own += range(start * step + first - last, start * step)
            else:
                own += range(start * step, (start + last - first) * step, step)
        slots.append(own)
    column = {slot: index for index, slot in enumerate(sorted(set().union(*slots)))}
    return [[column[slot] for slot in own] for own in slots]
