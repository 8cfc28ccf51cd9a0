"""The weighted vote on aligned texts: first on the words, then on their case and the punctuation between them."""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat

from msgspec import Struct

from labelquorum.answers.text.words import ENTRY_BREAK, Entries, Text

# People leave a word out far more often than they make one up, so silence is the weaker evidence.
_SILENCE = 0.7
# Sums of the same weights in another order differ by rounding.
_DIGITS = 9
# Sums further apart than this cannot round to the same value, and rounding is slow.
_NEAR = 2 * 10.0**-_DIGITS

_Word = tuple[int, str, str, str, int]
"""Its voter, key and spelling, the gap before it, and the column of the voter's word before it or else _START."""
_START = -1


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
    columns: list[list[_Word]] = [[] for _ in range(max(own[-1] for own in places) + 1)]
    for voter, (text, own) in enumerate(zip(texts, places, strict=True)):
        for place, word in zip(own, zip(repeat(voter), text.keys, text.words, text.gaps, [_START, *own]), strict=True):
            columns[place].append(word)

    total, everyone = sum(weights), len(texts)
    keys: list[str] = []
    pieces: list[str] = []
    errors, tie, differs, last = 0.0, False, False, _START
    for place, column in enumerate(columns):
        voters, readings, spellings, gaps, before = zip(*column, strict=True)
        if readings.count(readings[0]) == everyone:
            key, error = readings[0], doubt**2 / (total**2 + doubt**2)
        else:
            support = _tally(readings, voters, weights)
            counts = list(map(readings.count, support))
            if len(column) < everyone:
                support[""] = _SILENCE * (total - sum(support.values()))
                counts.append(everyone - len(column))
            key = _winner(support)
            # Squared shares lie between plain shares and a posterior that takes errors for independent.
            error = 1 - support[key] ** 2 / (sum([weight**2 for weight in support.values()]) + doubt**2)
            counts.sort()
            tie |= counts[-1] == counts[-2]
            differs |= (readings.count(key) if key else everyone - len(column)) < counts[-1]
        errors += error
        if key:
            pieces += _gap(gaps, before, last, voters, weights), _choose(spellings, readings, key, voters, weights)
            keys.append(key)
            last = place
    if not keys:
        return Outcome((), keys, 0.0, tie, differs)
    ends = [own[-1] for own in places]
    if last in ends:
        pieces.append(_choose([text.gaps[-1] for text in texts], ends, last, range(everyone), weights))
    return Outcome(tuple("".join(pieces).split(ENTRY_BREAK)), keys, max(0.0, 1 - errors / len(keys)), tie, differs)


def _tally(forms: Iterable[str], voters: Iterable[int], weights: Sequence[float]) -> dict[str, float]:
    support: dict[str, float] = {}
    for form, voter in zip(forms, voters, strict=True):
        support[form] = support.get(form, 0.0) + weights[voter]
    return support


def _winner(support: dict[str, float]) -> str:
    """Between equals, the longer form and then capitals: whoever typed them took more care."""
    floor = max(support.values()) - _NEAR
    near = [form for form in support if support[form] >= floor]
    if len(near) == 1:
        return near[0]
    return min(near, key=lambda form: (-round(support[form], _DIGITS), -len(form), form))


def _choose(
    forms: Sequence[str], marks: Sequence[object], wanted: object, voters: Sequence[int], weights: Sequence[float]
) -> str:
    """The winner among the forms that have the wanted mark. Most are unanimous, and need no weighing."""
    first = forms[marks.index(wanted)]
    if forms.count(first) == len(forms):
        return first
    counted = [mark == wanted for mark in marks]
    if len({*compress(forms, counted)}) == 1:
        return first
    return _winner(_tally(compress(forms, counted), compress(voters, counted), weights))


def _gap(gaps: Sequence[str], before: Sequence[int], last: int, voters: Sequence[int], weights: Sequence[float]) -> str:
    """What those with the last word and this one side by side put between them or, if there are none, before this."""
    if last in before:
        return _choose(gaps, before, last, voters, weights)
    if last == _START:
        return ""
    follows = [place != _START for place in before]
    return _choose(gaps, follows, True, voters, weights) if any(follows) else " "
