"""How far apart annotators put one point, for the report."""

from collections.abc import Sequence

import numpy as np

from labelquorum.answers.objects.drawings import Drawing, Drawings
from labelquorum.answers.objects.marks import name_of
from labelquorum.answers.objects.table import table_of
from labelquorum.answers.points.distance import Point
from labelquorum.answers.protocol import Item
from labelquorum.answers.rows import tasks_of
from labelquorum.stats.evidence import Ratio
from labelquorum.stats.grouping import pairs_within, sums
from labelquorum.stats.measures import Distance

_Items = Sequence[Item[Drawing[Point], Drawings[Point]]]


def spreads(items: _Items, annotators: Sequence[str]) -> list[Ratio]:
    """For the team, each label and each annotator: in pixels, and in percent for images whose size is not known."""
    sized, unsized = ([item for item in items if bool(item.summary.size) is known] for known in (True, False))
    return [
        *_spreads(sized, annotators, "spread_pixels", "in pixels"),
        *_spreads(unsized, annotators, "spread_percent", "in percent of the sides of an image of unknown size"),
    ]


def _spreads(items: _Items, annotators: Sequence[str], name: str, unit: str) -> list[Ratio]:
    table = table_of(items, [item.summary.marks for item in items], annotators, ())
    if not len(table.object):
        return []
    item = table.item[table.object]
    sides = np.array([one.summary.size or (100, 100) for one in items])[item]
    at = np.array([point[:2] for one in items for point in one.summary.shapes]) * sides / 100
    order = np.argsort(table.object, kind="stable")
    first, second = (order[side] for side in pairs_within(table.object[order]))
    apart = np.hypot(*(at[first] - at[second]).T)
    # Each point is set against each other point of its object.
    total = sums(first, apart, len(at)) + sums(second, apart, len(at))
    others, task = table.support[table.object].astype(np.float64) - 1, tasks_of(items)[item]
    team = f"The mean distance between two annotators' points for one object, {unit}."
    own = f"The mean distance from this annotator's points to the others' for the same object, {unit}."
    ratios: list[Ratio] = [
        Distance(name=name, meaning=team, task=task, numerator=total, denominator=others),
        Distance(name=name, meaning=own, task=task, numerator=total, denominator=others, annotator=table.annotator),
    ]
    for labels, rows in zip(table.classes, table.by_class(), strict=True):
        above, below = total[rows], others[rows]
        ratios.append(
            Distance(
                name=name, meaning=team, task=task[rows], numerator=above, denominator=below, label=name_of(labels)
            )
        )
    return ratios
