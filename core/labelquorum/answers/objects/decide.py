"""Which objects make the consensus, with which labels, and how sure that is."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.existence import detect
from labelquorum.answers.objects.marks import Marks
from labelquorum.answers.objects.model import ObjectModel
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.objects.table import Items, Table, table_of
from labelquorum.answers.protocol import Consensus, Part
from labelquorum.results.config import Control
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.grouping import divide, sums
from labelquorum.stats.label_model import decide as labelling

# Keeping an object raises the expected F1 if its chance is over half that F1 (Lipton et al., 2014), here 0.8.
_KEEP_ABOVE = 0.4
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


class Outcome(Struct, frozen=True, gc=False):
    """One item's consensus, but for the shapes."""

    found: list[Found]
    weights: list[float]
    """Of each voter's outlines."""
    score: float
    agreement: float | None
    tie: bool
    differs_from_majority: bool

    def weights_of(self, found: Found) -> list[float]:
        """Of the object's regions."""
        return [self.weights[voter] for voter in found.supporters]

    def consensus(self, parts: Sequence[Part]) -> Consensus:
        return Consensus(tuple(parts), self.score, self.agreement, self.tie, self.differs_from_majority)


class Judged(Struct, frozen=True):
    """One entry for each object of a table."""

    chance: Floats
    kept: Bools
    code: Ints
    label_chance: Floats
    tie: Bools
    differs: Bools
    reach: Floats
    """(items,): the share of real objects that anyone would have marked."""


def judge(table: Table, model: ObjectModel, control: Control, settings: Settings) -> Judged:
    chance, reach = detect(table, model.detection)
    voters = table.voters[table.item]
    # A lead could not follow a consensus that drops what everyone marked.
    kept = (chance.round(_DIGITS) > _KEEP_ABOVE) | (table.support == voters)
    even = 2 * table.support == voters
    differs = ~even & (kept != (2 * table.support > voters))
    if len(table.classes) == 1 or not len(chance):
        return Judged(chance, kept, np.zeros(len(chance), np.int64), np.ones(len(chance)), even, differs, reach)
    given = settings.costs.get(control.name)
    costs = np.array([max([given.get(n, 1.0) for n in c], default=1.0) for c in table.classes]) if given else None
    named = labelling.decide(table.label_votes(), model.labels, costs)
    tie, differs = even | (kept & named.tie), differs | (kept & named.differs)
    return Judged(chance, kept, named.code, named.chance, tie, differs, reach)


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
    flags = (sums(table.item, flag, len(marks)).astype(bool).tolist() for flag in (judged.tie, judged.differs))
    outcomes, ballot = [], 0
    for one, score, tie, differs in zip(marks, _expected_f1(table, judged, scores).tolist(), *flags, strict=True):
        regions: list[list[int]] = [[] for _ in range(one.objects)]
        for region, index in enumerate(one.object.tolist()):
            regions[index].append(region)
        voter, alone = one.voter.tolist(), one.voters == 1
        found = [
            Found(index, own, tuple([voter[r] for r in own]), table.classes[code], sure, None if alone else agreed)
            for (index, own), (kept, code, sure, agreed) in zip(enumerate(regions), objects, strict=False)
            if kept
        ]
        agreement = None if alone else sum(one.agreement.tolist()) / len(one.agreement)
        outcomes.append(Outcome(found, weights[ballot : ballot + one.voters], score, agreement, tie, differs))
        ballot += one.voters
    return outcomes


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
    nothing = judged.reach * np.exp(table.per_item(np.log1p(-judged.chance * ~judged.kept)))
    return np.where(kept > 0, f1, nothing)
