"""How much earlier or later than the others each annotator tends to start and end a range of time."""

from collections.abc import Sequence

import numpy as np

from labelquorum.answers.objects.drawings import Drawing, Drawings
from labelquorum.answers.objects.model import Lag
from labelquorum.answers.objects.table import table_of
from labelquorum.answers.protocol import Item
from labelquorum.answers.rows import voters_of
from labelquorum.answers.spans.reading import Span
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import medians

# An annotator's lag counts half once this many of their ranges have been matched.
_PRIOR = 5.0
# Each round allows for the lags of those whom an annotator worked with. More rounds change little.
_ROUNDS = 3


def fit_lags(items: Sequence[Item[Drawing[Span], Drawings[Span]]]) -> dict[str, Lag]:
    """By the median, since a few ranges that were divided differently lie far off."""
    annotators = voters_of(items)
    table = table_of(items, [item.summary.marks for item in items], annotators, ())
    times = np.array([(span.start, span.end) for item in items for span in item.summary.shapes]).reshape(-1, 2)
    matched = table.support[table.object] > 1
    if not matched.any():
        return {}
    lags = np.zeros((2, len(annotators)))
    for lag, time in zip(lags, times.T, strict=True):
        for _ in range(_ROUNDS):
            centre = table.per_object(time - lag[table.annotator]) / table.support
            lag[:] = _shrunk_medians(table.annotator[matched], (time - centre[table.object])[matched], len(annotators))
    return {name: (start, end) for name, (start, end) in zip(annotators, lags.T.tolist(), strict=True)}


def _shrunk_medians(group: Ints, values: Floats, groups: int) -> Floats:
    count = np.bincount(group, minlength=groups)
    shrunk: Floats = medians(group, values, groups) * count / (count + _PRIOR)
    return shrunk
