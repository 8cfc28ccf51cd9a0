"""TextArea: the votes are aligned word by word, and each word goes by weighted vote, as in ROVER (Fiscus, 1997)."""

import math
from collections.abc import Sequence
from itertools import combinations

import msgspec
import numpy as np
from msgspec import Struct

from labelquorum.answers.chance import chance_distance
from labelquorum.answers.protocol import Consensus, Item, Kind, Part, Scene, Sketch
from labelquorum.answers.text.vote import vote
from labelquorum.answers.text.words import Entries, align, distance, in_order_of, split
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_TEXT_WORDS
from labelquorum.results.model import Result
from labelquorum.stats.evidence import Evidence, Pairs

NO_CLASSES = "Free text has no fixed set of classes."

# The word error rate that is assumed before any two votes have been compared.
_PRIOR_ERROR = 0.1
# An annotator starts as average, with the weight of this many tasks.
_PRIOR_TASKS = 2
# How much of a vote's weight comes from its distance to the other votes on that task: good annotators slip too.
_TASK_SHARE = 0.4
# Error rates are held in this range, so that nobody's weight is zero or outvotes everyone.
_ERROR_RANGE = (0.01, 0.45)
# Pairs drawn for the distance expected by chance. Its standard error is then at most 0.008.
_CHANCE_PAIRS = 4_000


class Aligned(Struct, frozen=True, array_like=True, gc=False):
    answers: list[Entries]
    """With their entries in a common order."""
    places: list[list[int]]
    """For each word of each answer, its column."""
    distances: list[float]
    """For each pair of answers, in the order of `itertools.combinations`."""
    errors: list[float]
    """Each answer's share of wrong words, as far as the distances reveal it."""


class Typists(Struct, frozen=True):
    mean_error: float
    errors: dict[str, float]
    """Each annotator's word error rate on a task of average difficulty."""


class _Value(Struct):
    text: tuple[str, ...] | str


_decode = msgspec.json.Decoder(_Value).decode
TextItem = Item[Entries, Aligned]


class TextKind(Kind[Entries, Aligned, Typists]):
    name = "text"
    answer_type = Entries
    summary_type = Aligned
    model_type = Typists

    @property
    def method(self) -> str:
        return "weighted word vote"

    def read(self, results: Sequence[Result], scene: Scene) -> Entries | None:
        entries = tuple([entry for found in sorted(scene.each(results, _entries)) for entry in found])
        return entries if "".join(entries).strip() else None

    def compare(self, answers: Sequence[Entries], scene: Scene) -> Aligned:
        texts = [split(answer) for answer in answers]
        distances = [distance(*pair) for pair in combinations(texts, 2)]
        errors = _errors(distances, len(texts))
        centre = min(range(len(texts)), key=lambda v: (round(errors[v], 9), -len(texts[v].keys), answers[v]))
        texts = [in_order_of(text, texts[centre]) for text in texts]
        return Aligned([text.entries for text in texts], align(texts, texts[centre]), distances, errors)

    def fit(self, items: Sequence[TextItem]) -> Typists:
        """An annotator's errors are set against their colleagues' on the same tasks, since some tasks are hard."""
        made: dict[str, float] = {}
        expected: dict[str, float] = {}
        means = [_PRIOR_ERROR]
        for item in items:
            if len(item.voters) > 1:
                means.append(math.fsum(item.summary.errors) / len(item.voters))
                for name, error in zip(item.voters, item.summary.errors, strict=True):
                    made[name] = made.get(name, 0.0) + error
                    expected[name] = expected.get(name, 0.0) + means[-1]
        mean = math.fsum(means) / len(means)
        prior = _PRIOR_TASKS * mean
        return Typists(mean, {name: mean * (made[name] + prior) / (expected[name] + prior) for name in made})

    def merge(self, items: Sequence[TextItem], model: Typists) -> list[Consensus]:
        # Set so that a lone average vote scores 1 - mean_error.
        doubt = _weight(model.mean_error) * math.exp(-_weight(model.mean_error) / 2)
        return [_merge(item, model, doubt) for item in items]

    def similarity(self, first: Entries, second: Entries) -> float:
        return 1 - distance(split(first), split(second))

    def evidence(self, items: Sequence[TextItem], model: Typists) -> Evidence:
        names = tuple(sorted({name for item in items for name in item.voters}))
        index = {name: number for number, name in enumerate(names)}
        rows = [
            (item.task, unit, index[first], index[second])
            for unit, item in enumerate(items)
            for first, second in combinations(item.voters, 2)
        ]
        task, unit, first, second = np.array(rows, np.int64).reshape(-1, 4).T.copy()
        similarity = 1 - np.array([apart for item in items for apart in item.summary.distances], np.float64)
        return Evidence(
            annotators=names,
            no_classes_reason=NO_CLASSES,
            pairs=Pairs(task=task, unit=unit, first=first, second=second, similarity=similarity),
            chance_distance=_chance_distance([item.summary.answers for item in items if len(item.voters) > 1]),
        )

    def sketch(self, summary: Aligned) -> list[Sketch]:
        return [Sketch(" | ".join(answer)) for answer in summary.answers]


def _entries(result: Result) -> Entries:
    text = _decode(result.value).text
    entries = (text,) if isinstance(text, str) else text
    if sum(map(len, entries)) > MAX_TEXT_WORDS and len(split(entries).words) > MAX_TEXT_WORDS:
        raise MalformedResultError(f"the text is over the limit of {MAX_TEXT_WORDS:,} words")
    return entries


def _errors(distances: Sequence[float], votes: int) -> list[float]:
    """The least-squares solution of distance(i, j) = error(i) + error(j). Two votes share their distance."""
    if votes <= 2:
        return [sum(distances) / 2] * votes
    sums = [0.0] * votes
    for (first, second), apart in zip(combinations(range(votes), 2), distances, strict=True):
        sums[first] += apart
        sums[second] += apart
    shared = sum(distances) / (votes - 1)
    return [(own - shared) / (votes - 2) for own in sums]


def _weight(error: float) -> float:
    error = min(max(error, _ERROR_RANGE[0]), _ERROR_RANGE[1])
    return math.log((1 - error) / error)


def _merge(item: TextItem, model: Typists, doubt: float) -> Consensus:
    summary = item.summary
    errors = [model.errors.get(name, model.mean_error) for name in item.voters]
    if len(errors) > 1:
        errors = [usual + _TASK_SHARE * (here - usual) for usual, here in zip(errors, summary.errors, strict=True)]
    texts = [split(answer) for answer in summary.answers]
    weights = [_weight(error) for error in errors]
    found = vote(texts, summary.places, weights, doubt)
    entries, keys = found.entries, found.keys
    if not keys:
        # No word won its column. Everyone wrote something, so the most trusted answer stands.
        _, entries = min(zip([round(error, 9) for error in errors], summary.answers, strict=True))
        keys = split(entries).keys
    supporters = tuple([voter for voter, text in enumerate(texts) if text.keys == keys])
    agreement = 1 - math.fsum(summary.distances) / len(summary.distances) if summary.distances else None
    return Consensus(
        (Part({"text": entries}, supporters),), found.score, agreement, found.tie, found.differs_from_majority
    )


def _chance_distance(units: Sequence[Sequence[Entries]]) -> float | None:
    votes = [len(given) for given in units]
    return chance_distance(units, votes, lambda given: [split(one) for one in sorted(given)], distance, _CHANCE_PAIRS)
