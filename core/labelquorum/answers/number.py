"""Number: a vote on typed values, the median on a short scale, and a weighted mean of measurements."""

import math
from collections.abc import Sequence
from itertools import chain
from statistics import median, multimode
from types import MappingProxyType

import msgspec
import numpy as np
from msgspec import Struct

from labelquorum.answers.number_reading import decimals_of, reading_of, resting_value
from labelquorum.answers.protocol import Consensus, Item, Kind, Part, Reading, Reference, Scene, Sketch
from labelquorum.answers.rows import only_answer, pairs_of, rows_of, tasks_of, voters_of
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_NUMBER
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.evidence import Evidence, Numbers
from labelquorum.stats.grouping import divide, pairs_within, sums
from labelquorum.stats.label_model.chances import LabelModel
from labelquorum.stats.number_model import NumberModel, fit_numbers, merge_numbers
from labelquorum.stats.typed_numbers import fit_typed, merge_typed, repeats_of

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
    reading: Reading
    numbers: NumberModel
    typed: LabelModel | None
    span: float
    """The width of the range that the votes usually lie in."""
    resting: float | None
    """A value so common that equal votes for it are no sign of its being exact."""
    whole: bool
    """Every vote is a whole number."""


class _Value(Struct):
    number: float | None


class NumberKind(Kind[float, Values, Measurers]):
    name = "number"
    answer_type = float
    summary_type = Values
    model_type = Measurers
    recurs = True
    methods = MappingProxyType({"typed": "vote", "scale": "median", "measurement": "mean"})

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._low, high, self._step = (_attribute(control, name) for name in ("min", "max", "step"))
        self._range = high - self._low if high is not None and self._low is not None and high > self._low else None

    def reading(self, model: Measurers) -> Reading:
        return model.reading

    def read(self, results: Sequence[Result], scene: Scene) -> float | None:
        return only_answer(results, _parse, scene)

    def compare(self, answers: Sequence[float], scene: Scene) -> Values:
        return tuple(answers)

    def fit(self, items: Sequence[NumberItem]) -> Measurers:
        annotators, value = voters_of(items), _values(items)
        unit, annotator = rows_of(items, annotators)
        reading = self.reading_set or reading_of(unit, value)
        return Measurers(
            annotators,
            reading,
            fit_numbers(unit, annotator, value, len(annotators), weighted=self.settings.label_method != "majority"),
            fit_typed(unit, annotator, value, len(annotators)) if reading.name == "typed" else None,
            2 * _DEVIATIONS * float(value.std()) if items else 0.0,
            resting_value(unit, value),
            bool((value == value.round()).all()),
        )

    def merge(self, items: Sequence[NumberItem], model: Measurers) -> list[Consensus]:
        (unit, annotator), value = rows_of(items, model.annotators), _values(items)
        first, second = pairs_within(unit)
        alike = sums(unit[first], self._similarities(value[first], value[second], model), len(items))
        agreement = divide(alike, np.bincount(unit[first], minlength=len(items)))
        split = np.zeros(len(items), np.bool_)
        if model.typed:
            number, score = merge_typed(unit, annotator, value, len(model.annotators), model.typed)
        else:
            number, score, split = self._measured(unit, annotator, value, agreement, model)
        decimals = np.zeros(len(items), np.int64)
        np.maximum.at(decimals, unit, decimals_of(value))
        rows = zip(items, *(column.tolist() for column in (number, decimals, split, score, agreement)), strict=True)
        return [self._consensus(model, item.summary, *row) for item, *row in rows]

    def _measured(
        self, unit: Ints, annotator: Ints, value: Floats, agreement: Floats, model: Measurers
    ) -> tuple[Floats, Floats, Bools]:
        """Each item's mean, its expected similarity to the truth, and whether the votes lie too far apart for it."""
        mean, error, split = merge_numbers(unit, annotator, value, model.numbers)
        scale = np.full(len(mean), self._range or model.span)
        # A mean that falls in a gap between the votes is an answer that nobody gave, and the gap is its doubt.
        nearest_vote = np.full(len(mean), np.inf)
        np.minimum.at(nearest_vote, unit, np.abs(value - mean[unit]))
        doubt = np.maximum(_MEAN_ERROR * error, 2 * nearest_vote)
        score = np.where(scale > 0, 1 - divide(doubt, scale), agreement).clip(0, 1)
        score[(np.bincount(unit) == 1) & (error == 0)] = _UNCHECKED
        return mean, score, split

    def _consensus(
        self, model: Measurers, votes: Values, number: float, decimals: int, split: bool, score: float, agreement: float
    ) -> Consensus:
        """`number` is the model's choice or mean, and `decimals` are those of the finest vote."""
        ordered, measured = sorted(votes), model.reading.name == "measurement" and not split
        middle = ordered[(len(votes) - 1) // 2], ordered[len(votes) // 2]
        if 2 * votes.count(middle[0]) > len(votes) and not (measured and middle[0] == model.resting):
            number = middle[0]
        elif measured:
            number = self._rounded(number, decimals + (0 if model.whole else _MORE_DECIMALS), votes)
        elif not model.typed:
            number = min(middle, key=lambda vote: _significant(abs(vote - number)))
        nearest = min(abs(vote - number) for vote in votes)
        supporters = tuple([voter for voter, vote in enumerate(votes) if abs(vote - number) == nearest])
        part = Part({"number": int(number) if _is_whole(number) else number}, supporters)
        if len(votes) == 1:
            return Consensus((part,), score, None)
        open_vote = not measured and 2 * len(supporters) <= len(votes)
        tie = open_vote and len(multimode(votes)) > 1
        # On a scale the middle of several votes is a fair answer. A typed value is right or wrong.
        doubted = open_vote and (split or model.typed is not None or len(set(votes)) == len(votes))
        return Consensus((part,), score, agreement, tie, doubted=doubted)

    def similarity(self, first: float, second: float) -> float:
        return float(self._similarities(np.array([first]), np.array([second]), None)[0])

    def fitted_similarity(self, first: float, second: float, model: Measurers) -> float:
        return float(self._similarities(np.array([first]), np.array([second]), model)[0])

    def gold_to_votes(self, gold: Reference[float], summary: Values, model: Measurers) -> list[float]:
        return [self.fitted_similarity(gold.answer, vote, model) for vote in summary]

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
            pairs=pairs_of(items, annotators, self._similarities(value[first], value[second], model)),
            chance_distance=1 - repeats_of(unit, value).by_chance if model.typed else None,
        )

    def sketch(self, summary: Values) -> list[Sketch]:
        return [Sketch(f"{value:.15g}") for value in summary]

    def _similarities(self, first: Floats, second: Floats, model: Measurers | None) -> Floats:
        """Typed values are equal or not. Others agree by 1 less their difference, as a share of the config's range.

        Without one, it is a share of the larger number or of the project's span, whichever is less.
        """
        if model and model.typed:
            return np.where(first == second, 1.0, 0.0)
        larger = np.maximum(np.abs(first), np.abs(second)).clip(max=(model and model.span) or np.inf)
        scale = np.full(len(first), self._range) if self._range else larger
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


def _significant(number: float) -> float:
    """Large numbers, such as timestamps, keep all their whole digits."""
    return round(number, 0) if abs(number) >= 10**_DIGITS else float(f"{number:.{_DIGITS}g}")


def _is_whole(number: float) -> bool:
    return number.is_integer() and abs(number) < 2**53
