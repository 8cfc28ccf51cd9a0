"""Matched objects as the arrays that the statistics take."""

from collections.abc import Sequence

import numpy as np

from labelquorum.answers.objects.decide import Judged, judge
from labelquorum.answers.objects.marks import Marks, name_of
from labelquorum.answers.objects.model import ObjectModel
from labelquorum.answers.objects.table import Items, Table, table_of
from labelquorum.answers.rows import rows_of, tasks_of, voters_of
from labelquorum.results.config import Control
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Classes, Evidence, Pairs, Ratio
from labelquorum.stats.grouping import expand, pairs_within, sums

ABSENT = "(absent)"
_NOTHING_MARKED = "Nobody marked an object."

_Rows = Ints | slice


def evidence_of(
    items: Items, marks: Sequence[Marks], model: ObjectModel, control: Control, settings: Settings, measure: str = "iou"
) -> Evidence:
    """`measure` names the similarity of two regions in the report."""
    annotators = voters_of(items)
    table = table_of(items, marks, model.annotators, model.classes)
    judged = judge(table, model, control, settings)
    task, who = tasks_of(items), rows_of(items, annotators)[1]
    first, second = pairs_within(table.ballot_item)
    unit = table.ballot_item[first]
    agreement = np.concatenate([one.agreement for one in marks]).clip(0, 1)
    return Evidence(
        annotators=annotators,
        classes=_classes(table, judged, task, who) if len(table.item) else None,
        no_classes_reason="" if len(table.item) else _NOTHING_MARKED,
        pairs=Pairs(task=task[unit], unit=unit, first=who[first], second=who[second], similarity=agreement),
        ratios=(*_of_team(table, task, measure), *_of_annotators(table, task, who, measure)),
    )


def _classes(table: Table, judged: Judged, task: Ints, who: Ints) -> Classes:
    """Every voter gives every object a class, which may be "absent" (Smyth, 1996)."""
    absent = len(table.classes)
    start, voters = (np.cumsum(table.voters) - table.voters)[table.item], table.voters[table.item]
    unit, ballot = expand(start, voters)
    code = np.full(len(unit), absent)
    code[(np.cumsum(voters) - voters - start)[table.object] + table.ballot] = table.code
    return Classes(
        task=task[table.item[unit]],
        unit=unit,
        annotator=who[ballot],
        code=code,
        names=(*map(name_of, table.classes), ABSENT),
        unit_name="matched object",
        absent=absent,
        decision=np.where(judged.kept, judged.code, absent),
    )


def _of_team(table: Table, task: Ints, measure: str) -> list[Ratio]:
    """Each region is set against each other voter of its item."""
    item = table.item[table.object]
    asked, matched, alike = np.array([table.voters[item], table.support[table.object], table.alike()], np.float64) - 1
    overlap = np.minimum(table.overlap, matched)
    f1 = "How often another annotator marked the same object with the same label."
    close = "How closely two annotators' regions of one object coincide."
    missed = "How often another annotator did not mark an object at all."
    renamed = "How often two annotators who marked an object gave it different labels."
    shifted = "How far two annotators' regions of one object differ."

    # A slice copies nothing, so the figures over all regions share their arrays.
    every, tasks = slice(None), task[item]

    def ratio(name: str, meaning: str, above: Floats, below: Floats, rows: _Rows, label: str | None = None) -> Ratio:
        return Ratio(
            name=name, meaning=meaning, task=tasks[rows], numerator=above[rows], denominator=below[rows], label=label
        )

    ratios = [
        ratio("f1", f1, alike, asked, every),
        ratio(measure, close, overlap, matched, every),
        ratio("missed", missed, asked - matched, asked, every),
        ratio("label_disagreement", renamed, matched - alike, matched, every),
        ratio("outline_disagreement", shifted, matched - overlap, matched, every),
    ]
    for labels, rows in zip(table.classes, table.by_class(), strict=False):
        if len(rows):
            own: _Rows = every if len(rows) == len(item) else rows
            ratios.append(ratio("f1", f1, alike, asked, own, name_of(labels)))
            ratios.append(ratio(measure, close, overlap, matched, own, name_of(labels)))
    return ratios


def _of_annotators(table: Table, task: Ints, who: Ints, measure: str) -> list[Ratio]:
    """Each annotator is judged by the other votes alone, so a lone vote says nothing of its annotator."""
    ballots = len(who)
    shared = table.voters[table.ballot_item] > 1
    others, support = table.voters[table.item] - 1, table.support
    # Whether half of the others marked an object, as one who missed it sees them, and as one who marked it does.
    if_missed, if_marked = 2 * support >= others, 2 * (support - 1) >= others
    hits = sums(table.ballot, if_marked[table.object], ballots)
    present = table.per_item(if_missed)[table.ballot_item] - sums(table.ballot, if_missed[table.object], ballots) + hits
    seconded = sums(table.ballot, support[table.object] > 1, ballots)
    drawn = np.bincount(table.ballot, minlength=ballots) * 1.0
    matched = sums(table.ballot, table.support[table.object] - 1, ballots)
    overlap = np.minimum(sums(table.ballot, table.overlap, ballots), matched)
    figures = (
        ("recall", "Of the objects that half of the others marked, the share that this annotator did.", hits, present),
        ("precision", "The share of this annotator's regions that somebody else marked too.", seconded, drawn),
        (measure, "How closely this annotator's regions coincide with the others' on one object.", overlap, matched),
    )
    tasks = task[table.ballot_item]
    return [
        Ratio(
            name=name,
            meaning=meaning,
            task=tasks,
            numerator=above * shared,
            denominator=below * shared,
            annotator=who,
        )
        for name, meaning, above, below in figures
    ]
