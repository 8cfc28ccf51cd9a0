"""Number: a weighted mean of the votes."""

import math
from collections.abc import Sequence
from itertools import chain
from statistics import median

import msgspec
import numpy as np
from msgspec import Struct

from labelquorum.answers.protocol import Consensus, Item, Kind, Part, Scene, Sketch
from labelquorum.answers.rows import only_answer, pairs_of, rows_of, tasks_of, voters_of
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_NUMBER
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Evidence, Numbers
from labelquorum.stats.grouping import divide, pairs_within, sums
from labelquorum.stats.number_model import NumberModel, fit_numbers, merge_numbers

NO_CLASSES = "Numbers on a continuous scale have no fixed set of classes."

Values = tuple[float, ...]
NumberItem = Item[float, Values]

# The mean size of a normal error, in standard deviations.
_MEAN_ERROR = math.sqrt(2 / math.pi)
# Where all votes lie within this many standard deviations of their mean, as normal ones nearly do, that is the scale.
_DEVIATIONS = 2
# Digits kept of a mean: more than anyone types, and fewer than the order of a sum can change.
_DIGITS = 9
# And it has at most this many decimals more than the finest of its votes.
_MORE_DECIMALS = 2
# Every refit moves a mean a little. Under this share of its usual distance from the votes, that is no new answer.
_NUDGE = 0.1
# The score of a vote that nothing can be compared with.
_UNCHECKED = 0.5
# Bytes of an unreadable value that are shown: enough to find it.
_QUOTED = 60


class Measurers(Struct, frozen=True):
    annotators: tuple[str, ...]
    numbers: NumberModel
    span: float
    """The width of the range that the votes usually lie in."""


class _Value(Struct):
    number: float | None


class NumberKind(Kind[float, Values, Measurers]):
    name = "number"
    answer_type = float
    summary_type = Values
    model_type = Measurers
    recurs = True

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._low, high, self._step = (_attribute(control, name) for name in ("min", "max", "step"))
        self._range = high - self._low if high is not None and self._low is not None and high > self._low else None

    @property
    def method(self) -> str:
        return "mean" if self.settings.label_method == "majority" else "weighted mean"

    def read(self, results: Sequence[Result], scene: Scene) -> float | None:
        return only_answer(results, _parse, scene)

    def compare(self, answers: Sequence[float], scene: Scene) -> Values:
        return tuple(answers)

    def fit(self, items: Sequence[NumberItem]) -> Measurers:
        annotators, value = voters_of(items), _values(items)
        weighted = self.settings.label_method != "majority"
        numbers = fit_numbers(*rows_of(items, annotators), value, len(annotators), weighted=weighted)
        return Measurers(annotators, numbers, 2 * _DEVIATIONS * float(value.std()) if items else 0.0)

    def merge(self, items: Sequence[NumberItem], model: Measurers) -> list[Consensus]:
        (unit, annotator), value = rows_of(items, model.annotators), _values(items)
        mean, error = merge_numbers(unit, annotator, value, model.numbers)
        first, second = pairs_within(unit)
        pairs = np.bincount(unit[first], minlength=len(items))
        agreement = divide(sums(unit[first], self._similarities(value[first], value[second]), len(items)), pairs)
        # The score is the expected similarity to the truth, on the scale of the project's numbers.
        scale = np.full(len(items), self._range or model.span)
        # A mean that falls in a gap between the votes is an answer that nobody gave, and the gap is its doubt.
        nearest_vote = np.full(len(items), np.inf)
        np.minimum.at(nearest_vote, unit, np.abs(value - mean[unit]))
        doubt = np.maximum(_MEAN_ERROR * error, 2 * nearest_vote)
        score = np.where(scale > 0, 1 - divide(doubt, scale), agreement).clip(0, 1)
        score[(pairs == 0) & (error == 0)] = _UNCHECKED
        decimals = np.zeros(len(items), np.int64)
        np.maximum.at(decimals, unit, _decimals(value) + _MORE_DECIMALS)
        merged = []
        rows = zip(items, mean.tolist(), decimals.tolist(), score.tolist(), agreement.tolist(), strict=True)
        for item, number, places, sure, alike in rows:
            votes = item.summary
            written = self._rounded(number, places, votes)
            nearest = min(abs(vote - written) for vote in votes)
            supporters = tuple([voter for voter, vote in enumerate(votes) if abs(vote - written) == nearest])
            part = Part({"number": int(written) if _is_whole(written) else written}, supporters)
            merged.append(Consensus((part,), sure, alike if len(votes) > 1 else None))
        return merged

    def similarity(self, first: float, second: float) -> float:
        return float(self._similarities(np.array([first]), np.array([second]))[0])

    def barely_moved(self, old: Result, new: Result, summaries: Sequence[Values]) -> bool:
        try:
            before, now = _parse(old), _parse(new)
        except MalformedResultError:
            return False
        if before is None or now is None:
            return False
        # With several objects or images, the votes that lie nearest are the strictest.
        distance = min((median(abs(vote - now) for vote in votes) for votes in summaries), default=0)
        return abs(now - before) < _NUDGE * distance

    def evidence(self, items: Sequence[NumberItem], model: Measurers) -> Evidence:
        annotators, value = voters_of(items), _values(items)
        unit, annotator = rows_of(items, annotators)
        first, second = pairs_within(unit)
        return Evidence(
            annotators=annotators,
            no_classes_reason=NO_CLASSES,
            numbers=Numbers(task=tasks_of(items)[unit], unit=unit, annotator=annotator, value=value),
            pairs=pairs_of(items, annotators, self._similarities(value[first], value[second])),
        )

    def sketch(self, summary: Values) -> list[Sketch]:
        return [Sketch(f"{value:.15g}") for value in summary]

    def _similarities(self, first: Floats, second: Floats) -> Floats:
        """1 less the difference, as a share of the config's range or, without one, of the larger number."""
        scale = np.full(len(first), self._range) if self._range else np.maximum(np.abs(first), np.abs(second))
        return (1 - divide(np.abs(first - second), scale)).clip(0, 1)

    def _rounded(self, number: float, decimals: int, votes: Values) -> float:
        """On the config's steps, and never outside the votes."""
        number = _significant(number)
        if self._step and self._step > 0:
            start = self._low or 0
            number = _significant(start + round((number - start) / self._step, 0) * self._step)
        else:
            number = round(number, decimals)
        return min(max(number, min(votes)), max(votes))


def _parse(result: Result) -> float | None:
    # Older editors stored the input's text.
    try:
        number = msgspec.json.decode(result.value, type=_Value, strict=False).number
    except msgspec.ValidationError:
        quoted = bytes(result.value)[:_QUOTED].decode(errors="replace")
        raise MalformedResultError(f"{quoted} holds no number") from None
    if number is not None and not abs(number) <= MAX_NUMBER:
        raise MalformedResultError(f"a number must lie between {-MAX_NUMBER:g} and {MAX_NUMBER:g}")
    return number


def _attribute(control: Control, name: str) -> float | None:
    """None unless it is a number: step="any" is allowed, too."""
    try:
        number = float(control.attributes.get(name, ""))
    except ValueError:
        return None
    return number if abs(number) <= MAX_NUMBER else None


def _values(items: Sequence[NumberItem]) -> Floats:
    return np.fromiter(chain.from_iterable([item.summary for item in items]), np.float64)


def _decimals(value: Floats) -> Ints:
    """How many each number was typed with. Past nine, more than any float has."""
    decimals = np.full(len(value), 400)
    for places in range(_DIGITS, -1, -1):
        decimals[value.round(places) == value] = places
    return decimals


def _significant(number: float) -> float:
    """Large numbers, such as timestamps, keep all their whole digits."""
    return round(number, 0) if abs(number) >= 10**_DIGITS else float(f"{number:.{_DIGITS}g}")


def _is_whole(number: float) -> bool:
    return number.is_integer() and abs(number) < 2**53
