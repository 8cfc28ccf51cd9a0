"""Which objects make the consensus, with which labels, and how sure that is."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.answers.objects.existence import detect
from labelquorum.answers.objects.marks import Marks
from labelquorum.answers.objects.model import ObjectModel
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.objects.rivals import choose_readings
from labelquorum.answers.objects.table import Items, Table, table_of
from labelquorum.answers.protocol import Consensus, Part
from labelquorum.results.config import Control
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.grouping import divide
from labelquorum.stats.label_model import decide as labelling

# Keeping an object raises the expected F1 if its chance is over half that F1 (Lipton et al., 2014), here 0.8.
_KEEP_ABOVE = 0.4
# People overlook objects more often than they invent them, which two votes cannot show. So an object that exactly
# half of the voters marked is dropped only if the odds are three to one against it.
_KEEP_TIE_ABOVE = 0.25
# A decision is close to a coin flip if the odds for it are under two to one.
_SURE = 2 / 3
# Coin flips send a task to review once they are this share of its objects. Among hundreds there is always one.
_CONTESTED_SHARE = 0.04
# Annotators share some of their errors, so that more of them help less than independent ones would.
_SHARED_ERROR = 0.25
# Sums in another order differ by far less than this many digits.
_DIGITS = 9


class Found(Struct, frozen=True, gc=False):
    """An object of the consensus."""

    index: int
    """As in `Marks.object`."""
    regions: list[int]
    """Positions in the marks."""
    supporters: tuple[int, ...]
    """The voter of each of those regions."""
    labels: Labels
    score: float
    agreement: float | None

    @property
    def rank(self) -> tuple[int, float, int]:
        """Sorts the objects with the most marks first, and among those the surest."""
        return -len(self.regions), -round(self.score, _DIGITS), self.index


class Outcome(Struct, frozen=True, gc=False):
    """One item's consensus, but for the shapes."""

    found: list[Found]
    weights: list[float]
    """Of each voter's outlines."""
    score: float
    agreement: float | None
    tie: bool
    differs_from_majority: bool
    doubted: bool = False
    """The task needs review: the model doubts an object that must stand, or too much hangs on coin flips."""
    dropped: Sequence[Found] = ()
    """The objects that were marked and are not kept."""

    def weights_of(self, found: Found) -> list[float]:
        """Of the object's regions."""
        return [self.weights[voter] for voter in found.supporters]

    def consensus(self, parts: Sequence[Part], *, tie: bool = False, doubted: bool = False) -> Consensus:
        """`tie` and `doubted` add what came up while the shapes were chosen."""
        flags = self.tie or tie, self.differs_from_majority, self.doubted or doubted
        return Consensus(tuple(parts), self.score, self.agreement, *flags)


class Judged(Struct, frozen=True):
    """One entry for each object of a table."""

    chance: Floats
    kept: Bools
    code: Ints
    label_chance: Floats
    tie: Bools
    differs: Bools
    doubted: Bools
    """It stands against the model's judgement, or its label against the majority."""
    contested: Bools
    """Whether to keep it, or which label to give it, is close to a coin flip."""
    reach: Floats
    """(items,): the share of real objects that anyone would have marked."""


def judge(table: Table, model: ObjectModel, control: Control, settings: Settings) -> Judged:
    chance, reach = detect(table, model.detection)
    voters = table.voters[table.item]
    most, even = 2 * table.support > voters, 2 * table.support == voters
    rounded = chance.round(_DIGITS)
    believed = rounded > np.where(even, _KEEP_TIE_ABOVE, _KEEP_ABOVE)
    kept = most | believed
    doubted = most & ~believed
    contested = ~most & (rounded < _SURE) & (believed | (rounded > 1 - _SURE))
    if len(table.rivals):
        readings = choose_readings(table, rounded, kept)
        unsure = readings.won & ~most & (readings.level | ~believed)
        chance = np.where(unsure, 0.5, np.where(readings.lost, np.minimum(chance, 0.5), chance))
        kept, contested = (kept | readings.won) & ~readings.lost, (contested | unsure) & ~readings.lost
    differs = kept & ~most & ~even
    if len(table.won):
        # Whoever drew a rival saw the object too, so its own few marks say nothing against it.
        kept[table.won], kept[table.lost] = True, False
        chance[table.won], chance[table.lost] = np.maximum(chance[table.won], _SURE), chance[table.lost].clip(max=0.5)
        chance[table.level] = 0.5
        contested[table.won] = contested[table.lost] = differs[table.won] = differs[table.lost] = False
        doubted[table.level] = even[table.level] = True
    if len(table.classes) == 1 or not len(chance):
        code, certain = np.zeros(len(chance), np.int64), np.ones(len(chance))
        return Judged(chance, kept, code, certain, even, differs, doubted, contested, reach)
    given = settings.costs.get(control.name)
    costs = np.array([max([given.get(n, 1.0) for n in c], default=1.0) for c in table.classes]) if given else None
    named = labelling.decide(table.label_votes(), model.labels, costs)
    if costs is None and named.differs.any():
        named = _with_firm_labels(named, table)
    tie, differs = even | (kept & named.tie), differs | (kept & named.differs)
    contested |= kept & named.tie & (named.chance.round(_DIGITS) < _SURE)
    doubted |= kept & named.doubted
    return Judged(chance, kept, named.code, named.chance, tie, differs, doubted, contested, reach)


def decide(
    items: Items, marks: Sequence[Marks], model: ObjectModel, control: Control, settings: Settings
) -> list[Outcome]:
    table = table_of(items, marks, model.annotators, model.classes)
    judged = judge(table, model, control, settings)
    scores = judged.chance * judged.label_chance * _expected_overlap(table, model)
    voters = table.voters[table.item]
    agreements = divide(table.per_object(table.overlap) * _same_label(table), table.support * (voters - 1))
    columns = (column.tolist() for column in (judged.kept, judged.code, scores, agreements))
    objects = zip(*columns, strict=True)
    weights = model.outline[table.ballot_annotator].round(_DIGITS).tolist()
    tied, differing = (table.per_item(flag) > 0 for flag in (judged.tie, judged.differs))
    flags = (flag.tolist() for flag in (tied, differing, _needs_review(table, judged)))
    outcomes, ballot = [], 0
    for one, score, tie, differs, doubted in zip(
        marks, _expected_f1(table, judged, scores).tolist(), *flags, strict=True
    ):
        regions: list[list[int]] = [[] for _ in range(one.objects)]
        for region, index in enumerate(one.object.tolist()):
            regions[index].append(region)
        voter, alone = one.voter.tolist(), one.voters == 1
        found: list[Found] = []
        dropped: list[Found] = []
        for (index, own), (kept, code, sure, agreed) in zip(enumerate(regions), objects, strict=False):
            supporters, labels = tuple([voter[r] for r in own]), table.classes[code]
            (found if kept else dropped).append(Found(index, own, supporters, labels, sure, None if alone else agreed))
        agreement = None if alone else sum(one.agreement.tolist()) / len(one.agreement)
        own_weights = weights[ballot : ballot + one.voters]
        outcomes.append(Outcome(found, own_weights, score, agreement, tie, differs, doubted, dropped))
        ballot += one.voters
    return outcomes


def _with_firm_labels(named: labelling.Decisions, table: Table) -> labelling.Decisions:
    """Gives back the labels that must stand. They stay doubted."""
    item = table.item[table.object]
    regions = named.differs[table.object] & table.firm_labels[item] & (2 * table.alike() > table.voters[item])
    objects, code, chance, differs = table.object[regions], named.code.copy(), named.chance.copy(), named.differs.copy()
    code[objects], chance[objects], differs[objects] = table.code[regions], 1 - named.chance[objects], False
    return replace(named, code=code, chance=chance, differs=differs)


def _needs_review(table: Table, judged: Judged) -> Bools:
    """(items,): a mean score over many objects would hide these."""
    contested, at_stake = table.per_item(judged.contested), table.per_item(judged.kept | judged.contested)
    return (table.per_item(judged.doubted) > 0) | ((contested > 0) & (contested >= _CONTESTED_SHARE * at_stake))


def _same_label(table: Table) -> Floats:
    """(objects,): the share of pairs of its regions that have equal labels."""
    return divide(table.per_object(table.alike() - 1), table.support * (table.support - 1))


def _expected_overlap(table: Table, model: ObjectModel) -> Floats:
    """(objects,): two outlines lie sqrt(2) errors apart, and their mean's error falls with the root of their number."""
    distance = 1 - np.where(table.support > 1, table.closeness(), model.closeness)
    expected: Floats = 1 - distance * np.sqrt((_SHARED_ERROR + (1 - _SHARED_ERROR) / table.support) / 2)
    return expected


def _expected_f1(table: Table, judged: Judged, scores: Floats) -> Floats:
    """(items,): for an empty consensus, the chance that nothing is there."""
    kept = table.per_item(judged.kept)
    f1 = divide(2 * table.per_item(scores * judged.kept), kept + table.per_item(judged.chance) / judged.reach)
    # The model takes a mark that few second for a stray, however empty the item. So the plain share counts if higher.
    real = np.maximum(judged.chance, table.support / table.voters[table.item])
    nothing = judged.reach * np.exp(table.per_item(np.log1p(-real * ~judged.kept)))
    return np.where(kept > 0, f1, nothing)
