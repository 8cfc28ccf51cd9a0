"""The weighted vote on aligned texts: first on the words, then on their case and the punctuation between them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct

from labelquorum.answers.text.words import ENTRY_BREAK, Entries, Text

# People leave a word out far more often than they make one up, so silence is the weaker evidence.
_SILENCE = 0.7
# Sums of the same weights in another order differ by rounding.
_DIGITS = 9
# Sums further apart than this cannot round to the same value, and rounding is slow.
_NEAR = 2 * 10.0**-_DIGITS

Column = dict[int, int]
"""For each voter who has a word in the column, its position in their text."""


class Outcome(Struct, frozen=True, gc=False):
    entries: Entries
    keys: list[str]
    score: float
    """The expected share of right words."""
    tie: bool
    """On some word, the two leading readings had equally many votes."""
    differs_from_majority: bool


def vote(texts: Sequence[Text], places: Sequence[Sequence[int]], weights: Sequence[float], doubt: float) -> Outcome:
    """`places` comes from `align`. `doubt` is the weight of a reading that nobody gave."""
    columns: list[Column] = [{} for _ in range(max(own[-1] for own in places) + 1)]
    for voter, own in enumerate(places):
        for position, place in enumerate(own):
            columns[place][voter] = position

    total = sum(weights)
    kept: list[tuple[Column, str]] = []
    errors, tie, differs = 0.0, False, False
    for column in columns:
        readings = [texts[voter].keys[position] for voter, position in column.items()]
        if readings.count(readings[0]) == len(texts):
            key, error = readings[0], doubt**2 / (total**2 + doubt**2)
        else:
            support = _tally(zip(readings, column, strict=True), weights)
            counts = list(map(readings.count, support))
            if len(column) < len(texts):
                support[""] = _SILENCE * (total - sum(support.values()))
                counts.append(len(texts) - len(column))
            key = _winner(support)
            # Squared shares lie between plain shares and a posterior that takes errors for independent.
            error = 1 - support[key] ** 2 / (sum([weight**2 for weight in support.values()]) + doubt**2)
            counts.sort()
            tie |= counts[-1] == counts[-2]
            differs |= (readings.count(key) if key else len(texts) - len(column)) < counts[-1]
        errors += error
        if key:
            kept.append((column, key))
    score = max(0.0, 1 - errors / len(kept)) if kept else 0.0
    return Outcome(_spell(texts, kept, weights), [key for _, key in kept], score, tie, differs)


def _tally(votes: Iterable[tuple[str, int]], weights: Sequence[float]) -> dict[str, float]:
    support: dict[str, float] = {}
    for form, voter in votes:
        support[form] = support.get(form, 0.0) + weights[voter]
    return support


def _winner(support: dict[str, float]) -> str:
    """Between equals, the longer form and then capitals: whoever typed them took more care."""
    floor = max(support.values()) - _NEAR
    near = [form for form in support if support[form] >= floor]
    if len(near) == 1:
        return near[0]
    return min(near, key=lambda form: (-round(support[form], _DIGITS), -len(form), form))


def _choose(votes: Sequence[tuple[str, int]], weights: Sequence[float]) -> str:
    """Most spellings are unanimous, and need no weighing."""
    return votes[0][0] if len(dict(votes)) == 1 else _winner(_tally(votes, weights))


def _spell(texts: Sequence[Text], kept: Sequence[tuple[Column, str]], weights: Sequence[float]) -> Entries:
    if not kept:
        return ()
    opening = [(texts[voter].gaps[0], voter) for voter, position in kept[0][0].items() if position == 0]
    closing = [(texts[v].gaps[-1], v) for v, position in kept[-1][0].items() if position + 1 == len(texts[v].words)]
    gaps = [opening, *(_gaps_between(texts, left, right) for (left, _), (right, _) in pairwise(kept))]
    pieces: list[str] = []
    for gap, (column, key) in zip(gaps, kept, strict=True):
        forms = [(texts[v].words[position], v) for v, position in column.items() if texts[v].keys[position] == key]
        pieces += [_choose(gap, weights) if gap else " " if pieces else "", _choose(forms, weights)]
    pieces.append(_choose(closing, weights) if closing else "")
    return tuple("".join(pieces).split(ENTRY_BREAK))


def _gaps_between(texts: Sequence[Text], left: Column, right: Column) -> list[tuple[str, int]]:
    """What those with both words side by side put between them or, if there are none, before the second."""
    adjacent = [(texts[v].gaps[position], v) for v, position in right.items() if left.get(v) == position - 1]
    return adjacent or [(texts[v].gaps[position], v) for v, position in right.items() if position]
