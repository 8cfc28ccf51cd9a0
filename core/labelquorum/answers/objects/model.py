"""What a project teaches about those who mark objects: what they miss, how they label, and how well they outline."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.existence import Detection, fit_detection
from labelquorum.answers.objects.marks import Marks
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.objects.table import Items, Table, table_of
from labelquorum.answers.rows import voters_of
from labelquorum.results.config import Control
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Floats
from labelquorum.stats.grouping import divide
from labelquorum.stats.label_model.chances import LabelModel
from labelquorum.stats.label_model.fit import fit_labels

Lag = tuple[float, float]
"""How much later than the team somebody starts a range of time, and ends it."""

# An annotator's outlines count as the team's until about this many of them have been seen.
_OUTLINE_PRIOR = 5.0
# The similarity of two outlines of one object, before any data.
_USUAL_CLOSENESS = 0.8
# Nobody's outlines are taken to be more than this many times closer to the others' than the team's are.
_MOST_SKILL = 3.0


class ObjectModel(Struct, frozen=True):
    annotators: tuple[str, ...]
    classes: tuple[Labels, ...]
    detection: Detection
    labels: LabelModel
    outline: Floats
    """(annotators + 1,): the weight of each one's outlines; 1 for the team's average and for a newcomer, the last."""
    closeness: float
    """The mean similarity of two regions of one object."""
    lags: dict[str, Lag] = {}
    """For ranges of time only, by annotator."""


def fit_objects(items: Items, marks: Sequence[Marks], control: Control, settings: Settings) -> ObjectModel:
    """`marks` holds one entry for each item."""
    annotators = voters_of(items)
    table = table_of(items, marks, annotators, tuple((label,) for label in dict.fromkeys(control.labels)))
    labels = fit_labels(table.label_votes(), settings.label_method)
    # A lone vote cannot show what its voter misses or invents, and many of them would hold the fit where it started.
    shared = [place for place, one in enumerate(marks) if one.voters > 1]
    compared = table
    if len(shared) < len(marks):
        compared = table_of([items[i] for i in shared], [marks[i] for i in shared], annotators, table.classes)
    return ObjectModel(annotators, table.classes, fit_detection(compared), labels, *_outlines(table))


def _outlines(table: Table) -> tuple[Floats, float]:
    """Weights by inverse variance. A region is set against the others of its object, so hard objects cost nobody."""
    others = table.support[table.object] - 1
    distance = np.where(others > 0, 1 - divide(table.overlap, others), 0)
    shared = np.count_nonzero(others)
    usual = (distance.sum() + _OUTLINE_PRIOR * (1 - _USUAL_CLOSENESS)) / (shared + _OUTLINE_PRIOR)
    # Half of a pair's distance is each one's own. With two regions nothing tells whose half is greater.
    mean = (table.per_object(distance) / table.support)[table.object]
    own = np.where(others > 1, mean + 2 * (distance - mean) * divide(others, others - 1), mean)
    prior = _OUTLINE_PRIOR * usual
    error = (table.per_annotator(own) + prior) / (table.per_annotator(mean) + prior)
    return np.maximum(error, 1 / _MOST_SKILL) ** -2.0, float(1 - usual)
