"""Any number of answers out of several: multiple Choices and Taxonomy. Each label is a yes-or-no vote."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, combinations, starmap

import msgspec
import numpy as np
from msgspec import Struct

from labelquorum.answers.options import Options, Path, name_of
from labelquorum.answers.protocol import UNKNOWN_LABEL, Consensus, Item, Kind, Part, Scene, Sketch
from labelquorum.answers.rows import numbered, pairs_of, places, rows_of, tasks_of, voters_of
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Classes, Evidence
from labelquorum.stats.grouping import cross, expand
from labelquorum.stats.label_model.chances import LabelModel
from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import FEWEST_UNITS, MOST_CLASSES, fit_labels
from labelquorum.stats.label_model.votes import Votes

Chosen = tuple[Path, ...]
"""Sorted."""

# Pairs drawn for the distance expected by chance. Its standard error is then at most 0.008.
_CHANCE_PAIRS = 4_000
# Sums in another order differ by far less than this many digits.
_DIGITS = 9
# The same few answers come again and again, so what follows from them is kept.
_REMEMBERED = 4_096


class Compared(Struct, frozen=True, array_like=True, gc=False):
    answers: tuple[Chosen, ...]
    similarities: tuple[float, ...]
    """For each pair of answers, in the order of `itertools.combinations`."""


class Taggers(Struct, frozen=True):
    annotators: tuple[str, ...]
    labels: LabelModel


class _Choices(Struct):
    choices: tuple[str | Path, ...] | str


class _Taxonomy(Struct):
    taxonomy: tuple[Path, ...]


SetItem = Item[Chosen, Compared]


class _Table:
    """One yes-or-no unit for each label that somebody gave an item, and for each label in `always`.

    With `gold`, the gold's labels are units too.
    """

    def __init__(
        self, items: Sequence[SetItem], annotators: Sequence[str], always: Sequence[Path], *, gold: bool
    ) -> None:
        answers = list(chain.from_iterable([item.summary.answers for item in items]))
        golds = {place: true for place, item in enumerate(items) if gold and (true := item.gold) is not None}
        distinct, which = numbered([*answers, *golds.values()])
        nodes = list(map(_nodes, distinct))
        self.labels = sorted(set(always).union(*nodes))
        item_of_vote, annotator = rows_of(items, annotators)
        counts = np.fromiter(map(len, nodes), np.int64)
        label_of_node = places(chain.from_iterable(nodes), self.labels)

        def marks(owners: Ints, given: Ints) -> tuple[Ints, Ints]:
            owner, node = expand((np.cumsum(counts) - counts)[given], counts[given])
            return owners[owner], label_of_node[node]

        vote, voted = marks(np.arange(len(answers)), which[: len(answers)])
        with_gold = np.array(list(golds), np.int64)
        gold_item, gold_label = marks(with_gold, which[len(answers) :])
        self.item, self.label, unit_of = cross(
            np.r_[item_of_vote[vote], gold_item, np.repeat(np.arange(len(items)), len(always))],
            np.r_[voted, gold_label, np.tile(places(always, self.labels), len(items))],
        )
        size = np.bincount(item_of_vote, minlength=len(items))
        first_vote, length = np.cumsum(size) - size, size[self.item]
        unit, row = expand(first_vote[self.item], length)
        code = np.zeros(len(unit), np.int64)
        code[(np.cumsum(length) - length)[unit_of[: len(vote)]] + vote - first_vote[item_of_vote[vote]]] = 1
        self.votes = Votes(unit, annotator[row], code, len(annotators), 2)
        self.gold = np.where(np.isin(self.item, with_gold), 0, -1) if golds else None
        if self.gold is not None:
            self.gold[unit_of[len(vote) : len(vote) + len(gold_item)]] = 1


class SetKind(Kind[Chosen, Compared, Taggers]):
    name = "set"
    answer_type = Chosen
    summary_type = Compared
    model_type = Taggers
    recurs = True

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._options = Options(control)
        # Of a long list, nearly every label is plainly absent. Counting those would flatter the team and fill memory.
        self._always = self._options.paths if len(self._options.paths) <= MOST_CLASSES else ()

    @property
    def method(self) -> str:
        return "majority" if self.settings.label_method == "majority" else "weighted vote on each label"

    def read(self, results: Sequence[Result], scene: Scene) -> Chosen | None:
        if self.control.flag("labeling"):
            if results:
                scene.note("A Taxonomy that labels spans is not merged", self.control.name)
            return None
        found = scene.each(results, self._parse)
        chosen = found[0] if len(found) == 1 else tuple(sorted(set().union(*found)))
        for path in chosen:
            if self._options.is_unknown(path):
                scene.note(UNKNOWN_LABEL, f"{self.control.name}: {name_of(path)}")
        return chosen

    def compare(self, answers: Sequence[Chosen], scene: Scene) -> Compared:
        return Compared(tuple(answers), tuple(starmap(_jaccard, combinations(map(_nodes, answers), 2))))

    def fit(self, items: Sequence[SetItem]) -> Taggers:
        annotators = voters_of(items)
        table = _Table(items, annotators, self._always, gold=True)
        votes, gold = table.votes, table.gold
        if len(self._always) < 2:
            # Disputed labels alone would make the team look random. Each is paired with one that nobody gave.
            unit, code = np.r_[votes.unit, votes.unit + votes.units], np.r_[votes.code, np.zeros_like(votes.code)]
            votes = Votes(unit, np.tile(votes.annotator, 2), code, votes.annotators, 2)
            gold = None if gold is None else np.r_[gold, np.minimum(gold, 0)]
        tiny = sum(len(item.voters) > 1 for item in items) < FEWEST_UNITS
        method = "majority" if tiny else self.settings.label_method
        return Taggers(annotators, fit_labels(votes, method, gold, matrices=False))

    def merge(self, items: Sequence[SetItem], model: Taggers) -> list[Consensus]:
        return [self._consensus(item, *found) for item, found in zip(items, self._choose(items, model), strict=True)]

    def similarity(self, first: Chosen, second: Chosen) -> float:
        """Jaccard's, over the labels and their ancestors: two leaves of one branch partly agree."""
        return _jaccard(_nodes(first), _nodes(second))

    def evidence(self, items: Sequence[SetItem], model: Taggers) -> Evidence:
        annotators, task = voters_of(items), tasks_of(items)
        table = _Table(items, annotators, self._always, gold=True)
        votes, kept = table.votes, [found[0] for found in self._choose(items, model)]
        units = zip(table.item.tolist(), table.label.tolist(), strict=True)
        classes = Classes(
            task=task[table.item[votes.unit]],
            unit=votes.unit,
            annotator=votes.annotator,
            code=votes.code,
            names=("no", "yes"),
            unit_name="label decision",
            group=table.label[votes.unit],
            group_names=tuple(map(name_of, table.labels)),
            decision=np.array([table.labels[label] in kept[item] for item, label in units], np.int64),
            gold=table.gold,
        )
        similarity = np.fromiter(chain.from_iterable(item.summary.similarities for item in items), np.float64)
        pairs = pairs_of(items, annotators, similarity)
        return Evidence(annotators=annotators, classes=classes, pairs=pairs, chance_distance=_chance_distance(items))

    def sketch(self, summary: Compared) -> list[Sketch]:
        return [Sketch(", ".join(map(name_of, answer)) or "nothing") for answer in summary.answers]

    def _parse(self, result: Result) -> Chosen:
        if self.control.tag == "taxonomy":
            return tuple(
                sorted(set(map(self._options.path, msgspec.json.decode(result.value, type=_Taxonomy).taxonomy)))
            )
        chosen = msgspec.json.decode(result.value, type=_Choices).choices
        return tuple(sorted(set(map(self._options.path, (chosen,) if isinstance(chosen, str) else chosen))))

    def _choose(self, items: Sequence[SetItem], model: Taggers) -> list[tuple[set[Path], float, bool, bool]]:
        """Each item's labels with their ancestors, the least sure one's chance, a tie, and a change of majority."""
        table = _Table(items, model.annotators, (), gold=False)
        found = decide(table.votes, model.labels)
        yes = np.where(found.code == 1, found.chance, 1 - found.chance)
        wanted = found.code == 1
        if (costs := self._costs(table.labels)) is not None:
            cost = costs[table.label]
            wanted = np.where(cost == 1, wanted, (yes * cost).round(_DIGITS) > (1 - yes).round(_DIGITS))
        lead = np.bincount(table.votes.unit, 2 * table.votes.code - 1)
        ends = np.cumsum(np.bincount(table.item, minlength=len(items))).tolist()
        paths = [table.labels[label] for label in table.label.tolist()]
        rows = list(zip(paths, yes.tolist(), wanted.tolist(), lead.tolist(), strict=True))
        # With no label in question, the one doubt is whether everybody missed something.
        unit, annotator = rows_of(items, model.annotators)
        sure = (1 / (1 + np.exp(-np.bincount(unit, model.labels.weights[annotator])))).tolist()
        return [
            _settle(item.summary.answers, rows[start:end], empty)
            for item, start, end, empty in zip(items, [0, *ends], ends, sure, strict=False)
        ]

    def _costs(self, labels: Sequence[Path]) -> Floats | None:
        costs = self.settings.costs.get(self.control.name)
        return np.array([costs.get(path[-1], 1) for path in labels], np.float64) if costs else None

    def _consensus(self, item: SetItem, kept: set[Path], score: float, tie: bool, differs: bool) -> Consensus:
        answers, similarities = item.summary.answers, item.summary.similarities
        parents = {path[:-1] for path in kept}
        # A branch is written beside its leaf only if most voters ticked both.
        ticked = {path for path in kept & parents if 2 * sum(path in answer for answer in answers) > len(answers)}
        chosen = tuple(sorted(kept - parents | ticked))
        supporters = tuple([voter for voter, answer in enumerate(answers) if answer == chosen])
        parts = (Part({self.control.tag: [self._options.stored(path) for path in chosen]}, supporters),)
        agreement = sum(similarities) / len(similarities) if similarities else None
        return Consensus(parts if chosen else (), score, agreement, tie, differs, doubted=differs)


def _settle(
    answers: Sequence[Chosen], rows: Sequence[tuple[Path, float, bool, float]], sure: float
) -> tuple[set[Path], float, bool, bool]:
    """`rows` hold each label, its chance, whether it won, and its votes for less its votes against."""
    kept = set(_nodes(tuple([path for path, _, wanted, _ in rows if wanted])))
    tie = differs = False
    children: dict[Path, list[tuple[float, Path]]] = {}
    for path, chance, _, lead in rows:
        tie |= lead == 0
        differs |= lead < 0 if path in kept else lead > 0
        children.setdefault(path[:-1], []).append((chance, path))
    # Where most voters went on from a branch, or gave some label, but no one label won, the likeliest stands.
    ends = children.keys() & ({(), *kept} - {path[:-1] for path in kept})
    if ends:
        went_on = Counter(chain.from_iterable({path[:-1] for path in _nodes(answer)} for answer in answers))
        for end in ends:
            branch = end
            while 2 * went_on[branch] > len(answers):
                ranked = sorted((-round(chance, _DIGITS), path) for chance, path in children[branch])
                tie = tie or (len(ranked) > 1 and ranked[0][0] == ranked[1][0])
                branch = ranked[0][1]
                kept.add(branch)
    # One wrong pick splits the vote on several labels, so their doubts are not multiplied.
    score = min((chance if path in kept else 1 - chance for path, chance, _, _ in rows), default=sure)
    return kept, score, tie, differs


@lru_cache(_REMEMBERED)
def _nodes(paths: Chosen) -> frozenset[Path]:
    return frozenset(path[:depth] for path in paths for depth in range(1, len(path) + 1))


@lru_cache(_REMEMBERED)
def _jaccard(first: frozenset[Path], second: frozenset[Path]) -> float:
    return 1.0 if first == second else len(first & second) / len(first | second)


def _chance_distance(items: Sequence[SetItem]) -> float | None:
    """Mean distance between any two answers, on a fixed sample if they are many."""
    given = Counter(chain.from_iterable([item.summary.answers for item in items if len(item.voters) > 1]))
    if not given:
        return None
    counts = Counter(dict(sorted(given.items())))
    answers = list(counts.elements())
    nodes = {answer: _nodes(answer) for answer in counts}
    if len(counts) ** 2 <= 2 * _CHANCE_PAIRS:
        apart = sum(counts[a] * counts[b] * (1 - _jaccard(nodes[a], nodes[b])) for a, b in combinations(counts, 2))
        return 2 * apart / (len(answers) * (len(answers) - 1))
    drawn = np.random.default_rng(0).integers(len(answers), size=(_CHANCE_PAIRS, 2)).tolist()
    return 1 - sum(_jaccard(nodes[answers[a]], nodes[answers[b]]) for a, b in drawn) / _CHANCE_PAIRS
