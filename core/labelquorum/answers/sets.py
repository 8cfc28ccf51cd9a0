"""Any number of answers out of several: multiple Choices and Taxonomy. Each label is a yes-or-no vote."""

import math
from collections.abc import Sequence
from itertools import chain, combinations, starmap

import msgspec
import numpy as np
from msgspec import Struct

from labelquorum.answers.options import Options, Path, name_of
from labelquorum.answers.protocol import UNKNOWN_LABEL, Consensus, Item, Kind, Part, Scene, Sketch
from labelquorum.answers.rows import numbered, pairs_of, places, rows_of, tasks_of, voters_of
from labelquorum.answers.set_distance import chance_distance, chance_distance_within, jaccard
from labelquorum.answers.set_rules import Chosen, LabelVote, SetDecision, nodes_of, settle
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.evidence import Classes, Evidence
from labelquorum.stats.grouping import cross, expand, sums
from labelquorum.stats.label_model.chances import LabelModel
from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import FEWEST_UNITS, MOST_CLASSES, fit_labels
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.offers import tick_chance

# Sums in another order differ by far less than this many digits.
_DIGITS = 9


class Compared(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    answers: tuple[Chosen, ...]
    similarities: tuple[float, ...]
    """For each pair of answers, in the order of `itertools.combinations`."""
    offered: tuple[Path, ...] = ()
    """The options, where they come with the task."""


class Taggers(Struct, frozen=True):
    annotators: tuple[str, ...]
    labels: LabelModel
    """One weight for each annotator, from the votes on all labels."""
    by_label: tuple[tuple[Path, LabelModel], ...] = ()
    """Each label of a short list has a model of its own, since some are rarer and easier to overlook than others."""


class _Choices(Struct):
    choices: tuple[str | Path, ...] | str


class _Labels(Struct):
    labels: tuple[str, ...]


class _Taxonomy(Struct):
    taxonomy: tuple[Path, ...]


SetItem = Item[Chosen, Compared]


class _Table:
    """One yes-or-no unit for each label that somebody gave an item, and for each label in `always`.

    If `always` is None, the labels that each item offers take its place. With `gold`, the gold's labels are units too.
    """

    def __init__(
        self, items: Sequence[SetItem], annotators: Sequence[str], always: Sequence[Path] | None, *, gold: bool
    ) -> None:
        answers = list(chain.from_iterable([item.summary.answers for item in items]))
        golds = {place: true for place, item in enumerate(items) if gold and (true := item.gold) is not None}
        offers = [item.summary.offered for item in items] if always is None else []
        always = always or ()
        distinct, which = numbered([*answers, *golds.values(), *offers])
        nodes = list(map(nodes_of, distinct))
        self.labels = sorted(set(always).union(*nodes))
        item_of_vote, annotator = rows_of(items, annotators)
        counts = np.fromiter(map(len, nodes), np.int64)
        label_of_node = places(chain.from_iterable(nodes), self.labels)

        def marks(owners: Ints, given: Ints) -> tuple[Ints, Ints]:
            owner, node = expand((np.cumsum(counts) - counts)[given], counts[given])
            return owners[owner], label_of_node[node]

        vote, voted = marks(np.arange(len(answers)), which[: len(answers)])
        with_gold = np.array(list(golds), np.int64)
        gold_item, gold_label = marks(with_gold, which[len(answers) : len(answers) + len(golds)])
        offer_item, offer_label = marks(np.arange(len(offers)), which[len(answers) + len(golds) :])
        self.item, self.label, unit_of = cross(
            np.r_[item_of_vote[vote], gold_item, offer_item, np.repeat(np.arange(len(items)), len(always))],
            np.r_[voted, gold_label, offer_label, np.tile(places(always, self.labels), len(items))],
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
        most = control.attributes.get("maxusages", "")
        self._most = float(most) if most.isdecimal() else math.inf

    @property
    def method(self) -> str:
        return "majority" if self.settings.label_method == "majority" else "weighted vote on each label"

    def read(self, results: Sequence[Result], scene: Scene) -> Chosen | None:
        if self.control.flag("labeling"):
            if results:
                scene.note("A Taxonomy that labels spans is not merged", self.control.name)
            return None
        if not results and self.control.flag("required"):
            return None  # the form would have refused it, so the question was not put
        found = scene.each(results, self._parse)
        chosen = found[0] if len(found) == 1 else tuple(sorted(set().union(*found)))
        for path in chosen:
            if self._options.is_unknown(path):
                scene.note(UNKNOWN_LABEL, f"{self.control.name}: {name_of(path)}")
        return chosen

    def compare(self, answers: Sequence[Chosen], scene: Scene) -> Compared:
        similarities = tuple(starmap(jaccard, combinations(map(nodes_of, answers), 2)))
        return Compared(tuple(answers), similarities, self._options.offered(scene))

    def fit(self, items: Sequence[SetItem]) -> Taggers:
        annotators, listed = voters_of(items), self._listed(items)
        table = _Table(items, annotators, listed, gold=True)
        votes, gold = table.votes, table.gold
        # A relation, which has no `to_name`, is an item only where somebody drew it.
        if listed == () or not self.control.to_name:
            # Disputed labels alone would make the team look random. Each is paired with one that nobody gave.
            unit, code = np.r_[votes.unit, votes.unit + votes.units], np.r_[votes.code, np.zeros_like(votes.code)]
            votes = Votes(unit, np.tile(votes.annotator, 2), code, votes.annotators, 2)
            gold = None if gold is None else np.r_[gold, np.minimum(gold, 0)]
        tiny = sum(len(item.voters) > 1 for item in items) < FEWEST_UNITS
        method = "majority" if tiny else self.settings.label_method
        by_label = []
        for path in (listed or ()) if method == "auto" else ():
            units = table.label == table.labels.index(path)
            own_gold = None if table.gold is None else table.gold[units]
            by_label.append((path, fit_labels(table.votes.of_units(units), method, own_gold)))
        return Taggers(annotators, fit_labels(votes, method, gold, matrices=False), tuple(by_label))

    def merge(self, items: Sequence[SetItem], model: Taggers) -> list[Consensus]:
        return [self._consensus(item, found) for item, found in zip(items, self._choose(items, model), strict=True)]

    def similarity(self, first: Chosen, second: Chosen) -> float:
        """Jaccard's, over the labels and their ancestors: two leaves of one branch partly agree."""
        return jaccard(nodes_of(first), nodes_of(second))

    def evidence(self, items: Sequence[SetItem], model: Taggers) -> Evidence:
        annotators, task, listed = voters_of(items), tasks_of(items), self._listed(items)
        table = _Table(items, annotators, listed, gold=True)
        votes, kept = table.votes, [nodes_of(found.chosen) for found in self._choose(items, model)]
        answers = [item.summary.answers for item in items]
        if listed is None:
            tick = tick_chance(table.item, table.label, sums(votes.unit, votes.code) / votes.size)
            starts = np.searchsorted(table.item, np.arange(1, len(items)))
            options = [[table.labels[label] for label in own.tolist()] for own in np.split(table.label, starts)]
            chance, distance = (
                tick**2 + (1 - tick) ** 2,
                chance_distance_within(answers, options, np.split(tick, starts)),
            )
        else:
            chance, distance = None, chance_distance(answers)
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
            chance=chance,
        )
        similarity = np.fromiter(chain.from_iterable(item.summary.similarities for item in items), np.float64)
        pairs = pairs_of(items, annotators, similarity)
        return Evidence(annotators=annotators, classes=classes, pairs=pairs, chance_distance=distance)

    def sketch(self, summary: Compared) -> list[Sketch]:
        return [Sketch(", ".join(map(name_of, answer)) or "nothing") for answer in summary.answers]

    def _parse(self, result: Result) -> Chosen:
        chosen: Sequence[str | Path] | str
        if self.control.tag == "taxonomy":
            chosen = msgspec.json.decode(result.value, type=_Taxonomy).taxonomy
        elif self.control.tag == "labels":
            chosen = msgspec.json.decode(result.value, type=_Labels).labels
        else:
            chosen = msgspec.json.decode(result.value, type=_Choices).choices
        return tuple(sorted(set(map(self._options.path, (chosen,) if isinstance(chosen, str) else chosen))))

    def _listed(self, items: Sequence[SetItem]) -> tuple[Path, ...] | None:
        """The labels that are voted on in every item, or None if each item offers its own.

        Of a long list, nearly every label is plainly absent. Counting those would flatter the team and fill memory.
        """
        common = self._options.common_to(item.summary.offered for item in items)
        return common if common is None or len(common) <= MOST_CLASSES else ()

    def _choose(self, items: Sequence[SetItem], model: Taggers) -> list[SetDecision]:
        table = _Table(items, model.annotators, (), gold=False)
        yes, won, doubted = _vote(table, model)
        worth = yes
        if (costs := self._costs(table.labels)) is not None:
            cost = costs[table.label]
            worth = yes * cost
            # A cost can only move the decision its own way.
            pays = worth.round(_DIGITS) > (1 - yes).round(_DIGITS)
            won = np.where(cost > 1, won | pays, won & (pays | (cost == 1)))
        lead = np.bincount(table.votes.unit, 2 * table.votes.code - 1)
        ends = np.cumsum(np.bincount(table.item, minlength=len(items))).tolist()
        paths = [table.labels[label] for label in table.label.tolist()]
        columns = (column.tolist() for column in (yes, worth.round(_DIGITS), won, lead, doubted))
        votes = list(map(LabelVote._make, zip(paths, *columns, strict=True)))
        # With no label in question, the one doubt is whether everybody missed something.
        unit, annotator = rows_of(items, model.annotators)
        sure = (1 / (1 + np.exp(-np.bincount(unit, model.labels.weights[annotator])))).tolist()
        return [
            settle(item.summary.answers, votes[start:end], self._most, empty)
            for item, start, end, empty in zip(items, [0, *ends], ends, sure, strict=False)
        ]

    def _costs(self, labels: Sequence[Path]) -> Floats | None:
        costs = self.settings.costs.get(self.control.name)
        return np.array([costs.get(path[-1], 1) for path in labels], np.float64) if costs else None

    def _consensus(self, item: SetItem, decision: SetDecision) -> Consensus:
        chosen, score, tie, differs, doubted = decision
        answers, similarities = item.summary.answers, item.summary.similarities
        supporters = tuple([voter for voter, answer in enumerate(answers) if answer == chosen])
        parts = (Part({self.control.tag: [self._options.stored(path) for path in chosen]}, supporters),)
        agreement = sum(similarities) / len(similarities) if similarities else None
        return Consensus(parts if chosen else (), score, agreement, tie, differs, doubted)


def _vote(table: _Table, model: Taggers) -> tuple[Floats, Bools, Bools]:
    """For each unit: the chance of yes, whether yes wins, and whether that is doubted."""
    own = dict(model.by_label)
    shared = np.array([path not in own for path in table.labels], np.bool_)[table.label]
    groups = [(table.label == label, own[path]) for label, path in enumerate(table.labels) if path in own]
    yes, (won, doubted) = np.zeros(len(shared)), np.zeros((2, len(shared)), np.bool_)
    for units, labels in [*groups, (shared, model.labels)]:
        if units.any():
            found = decide(table.votes.of_units(units), labels)
            yes[units] = np.where(found.code == 1, found.chance, 1 - found.chance)
            won[units], doubted[units] = found.code == 1, found.doubted
    return yes, won, doubted
