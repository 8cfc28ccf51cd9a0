"""Label consensus on a table of annotators x units."""

from typing import get_args

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from labelquorum.errors import InputError
from labelquorum.settings import LabelMethod
from labelquorum.stats.arrays import Bools, Floats
from labelquorum.stats.grouping import factorize
from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import fit_labels
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.table_reading import list_votes


class Voted(Struct, frozen=True):
    """One entry per column of the table."""

    labels: list[str | float | None]
    """None where nobody voted."""
    scores: Floats
    """The chance that the label is right."""
    ties: Bools


def vote_labels(table: ArrayLike, method: LabelMethod = "auto") -> Voted:
    """Each unit's consensus. The table holds numbers or strings, with NaN or None for no vote."""
    if method not in get_args(LabelMethod):
        raise InputError(f"There is no method {method!r}. Use one of: {', '.join(get_args(LabelMethod))}.")
    column, row, code, values, units = list_votes(table)
    labels, scores, ties = np.full(units, None), np.zeros(units), np.zeros(units, np.bool_)
    if len(code):
        (voted, unit), (people, annotator) = factorize(column), factorize(row)
        votes = Votes(unit, annotator, code, len(people), len(values))
        found = decide(votes, fit_labels(votes, method))
        labels[voted], scores[voted], ties[voted] = values[found.code], found.chance, found.tie
    return Voted(labels.tolist(), scores, ties)
