"""TextArea. Transcripts are merged word by word, as in ROVER (Fiscus, 1997).

Of free wording the most central text is taken, and remarks are all kept.
"""

import math
import re
from collections.abc import Sequence
from itertools import chain, combinations
from types import MappingProxyType

import msgspec
import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from labelquorum.answers.chance import chance_distance
from labelquorum.answers.protocol import Consensus, Item, Kind, Part, Reading, Scene, Sketch
from labelquorum.answers.text.central import by_centrality
from labelquorum.answers.text.reading import Spread, reading_of
from labelquorum.answers.text.vote import vote
from labelquorum.answers.text.words import Entries, Text, align, distance, in_order_of, letter_distance, split
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_TEXT_WORDS
from labelquorum.results.model import Result
from labelquorum.stats.evidence import Evidence, Pairs

NO_CLASSES = "Free text has no fixed set of classes."
REMARKS = "Remarks are not answers, so they are not compared."

# The word error rate that is assumed before any two votes have been compared.
_PRIOR_ERROR = 0.1
# An annotator starts as average, with the weight of this many tasks.
_PRIOR_TASKS = 2
# How much of a vote's weight comes from its distance to the other votes on that task: good annotators slip too.
_TASK_SHARE = 0.4
# Error rates are held in this range, so that nobody's weight is zero or outvotes everyone.
_ERROR_RANGE = (0.01, 0.45)
# A text of no more words is a field, such as a name or an address, where every word and sign counts.
_FIELD_WORDS = 8
_DIGIT = re.compile(r"\d")
# Pairs drawn for the distance expected by chance. Its standard error is then at most 0.008.
_CHANCE_PAIRS = 4_000


class Compared(Struct, frozen=True, array_like=True, gc=False):
    answers: list[Entries]
    centre: int
    """The answer that the others are aligned to."""
    distances: list[float]
    """For each pair of answers, in the order of `itertools.combinations`."""
    errors: list[float]
    """Each answer's share of wrong words, as far as the distances reveal it."""
    letters: float
    """The mean distance of the pairs in letters."""

    @property
    def distance(self) -> float:
        """The mean of `distances`."""
        return math.fsum(self.distances) / max(len(self.distances), 1)

    @property
    def agreement(self) -> float | None:
        return 1 - self.distance if self.distances else None


class Typists(Struct, frozen=True):
    reading: Reading
    mean_error: float
    errors: dict[str, float]
    """Each annotator's word error rate on a task of average difficulty."""


class _Value(Struct):
    text: tuple[str, ...] | str


_decode = msgspec.json.Decoder(_Value).decode
TextItem = Item[Entries, Compared]


class TextKind(Kind[Entries, Compared, Typists]):
    name = "text"
    answer_type = Entries
    summary_type = Compared
    model_type = Typists

    methods = MappingProxyType(
        {"transcript": "weighted word vote", "free-text": "most central text", "remark": "remarks are kept whole"}
    )

    def reading(self, model: Typists) -> Reading:
        return model.reading

    def read(self, results: Sequence[Result], scene: Scene) -> Entries | None:
        entries = tuple([entry for found in sorted(scene.each(results, _entries)) for entry in found])
        return entries if "".join(entries).strip() else None

    def compare(self, answers: Sequence[Entries], scene: Scene) -> Compared:
        texts = [split(answer) for answer in answers]
        distances = [distance(*pair) for pair in combinations(texts, 2)]
        errors = _errors(distances, len(texts))
        centre = min(range(len(texts)), key=lambda v: (round(errors[v], 9), -len(texts[v].keys), answers[v]))
        ordered = combinations([in_order_of(text, texts[centre]) for text in texts], 2)
        letters = math.fsum([letter_distance(*pair) for pair, apart in zip(ordered, distances, strict=True) if apart])
        return Compared(list(answers), centre, distances, errors, letters / max(len(distances), 1))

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
        errors = {name: mean * (made[name] + prior) / (expected[name] + prior) for name in made}
        compared = ((item, item.summary) for item in items)
        spreads = [Spread(len(i.voters), i.blank, s.distance, s.letters, s.answers[s.centre]) for i, s in compared]
        return Typists(self.reading_set or reading_of(self.control, spreads), mean, errors)

    def merge(self, items: Sequence[TextItem], model: Typists) -> list[Consensus]:
        if model.reading.name == "remark":
            most = self.control.attributes.get("maxsubmissions", "")
            return [_remarks(item.summary, int(most[:9]) if most.isdecimal() else 0) for item in items]
        return [(_transcript if model.reading.name == "transcript" else _most_central)(item, model) for item in items]

    def similarity(self, first: Entries, second: Entries) -> float:
        return 1 - distance(split(first), split(second))

    def evidence(self, items: Sequence[TextItem], model: Typists) -> Evidence:
        if model.reading.name == "remark":
            return Evidence(annotators=(), no_classes_reason=REMARKS)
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

    def sketch(self, summary: Compared) -> list[Sketch]:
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


def _weights(item: TextItem, model: Typists) -> list[float]:
    errors = [model.errors.get(name, model.mean_error) for name in item.voters]
    if len(errors) > 1:
        errors = [usual + _TASK_SHARE * (here - usual) for usual, here in zip(errors, item.summary.errors, strict=True)]
    return [_weight(error) for error in errors]


def _transcript(item: TextItem, model: Typists) -> Consensus:
    summary = item.summary
    given = [split(answer) for answer in summary.answers]
    texts = [in_order_of(text, given[summary.centre]) for text in given]
    # Set so that a lone average vote scores 1 - mean_error.
    doubt = _weight(model.mean_error) * math.exp(-_weight(model.mean_error) / 2)
    found = vote(texts, align(texts, texts[summary.centre]), _weights(item, model), doubt)
    entries, supporters = found.entries, tuple([voter for voter, text in enumerate(texts) if text.keys == found.keys])
    short = len(found.keys) <= _FIELD_WORDS
    if short and supporters:
        # A blend of the ways to write a name or a telephone number is none of them.
        own = [texts[voter].entries for voter in supporters]
        entries = min(own, key=lambda one: (2 * own.count(one) <= len(own), _edits(one, found.entries), one))
    flags = found.tie, found.differs_from_majority, (short and found.tie) or _has_open_number(found.keys, texts)
    return Consensus((Part({"text": entries}, supporters),), found.score, summary.agreement, *flags)


def _edits(first: Entries, second: Entries) -> int:
    return Levenshtein.distance("\n".join(first), "\n".join(second))


def _has_open_number(keys: Sequence[str], texts: Sequence[Text]) -> bool:
    """Whether a number of the consensus has no majority, and another was written. One digit can change the meaning."""
    numbers = [{key for key in own if _DIGIT.search(key)} for own in (keys, *(text.keys for text in texts))]
    chosen, given = numbers[0], numbers[1:]
    return any(own - chosen for own in given) and any(2 * sum(n in own for own in given) <= len(given) for n in chosen)


def _most_central(item: TextItem, model: Typists) -> Consensus:
    summary = item.summary
    texts = [split(answer) for answer in summary.answers]
    chosen = texts[by_centrality(texts, summary.distances, _weights(item, model))[0]]
    apart = [distance(chosen, text) for text in texts]
    supporters = tuple([voter for voter, own in enumerate(apart) if not own])
    # The true wording is taken to be like the votes, and one more vote would lie as far off as votes usually do.
    score = 1 - (math.fsum(apart) + 2 * model.mean_error) / (len(texts) + 1)
    tie = len(texts) == 2 * len(supporters)
    doubted = (tie and len(chosen.keys) <= _FIELD_WORDS) or _has_open_number(chosen.keys, texts)
    return Consensus((Part({"text": chosen.entries}, supporters),), score, summary.agreement, tie, doubted=doubted)


def _remarks(summary: Compared, most: int) -> Consensus:
    """Each distinct remark as an entry. If the form takes only so many, the most central come first."""
    texts = [split(answer) for answer in summary.answers]
    order = by_centrality(texts, summary.distances, [1.0] * len(texts))
    entries = list(dict.fromkeys(chain.from_iterable(summary.answers[voter] for voter in order)))
    return Consensus((Part({"text": entries[: most or None]}, tuple(range(len(texts)))),), 1, None, remarks=True)


def _chance_distance(units: Sequence[Sequence[Entries]]) -> float | None:
    votes = [len(given) for given in units]
    return chance_distance(units, votes, lambda given: [split(one) for one in sorted(given)], distance, _CHANCE_PAIRS)
