"""Whether a marked object is really there, from how much each annotator misses and invents.

A two-coin Dawid-Skene model (1979) over the objects that somebody marked.
"""

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.table import Table
from labelquorum.stats.arrays import Floats

_ROUNDS = 20
# Before any data: people miss objects more often than they invent them.
_RECALL, _STRAY, _REAL = 0.8, 0.15, 0.7
_TEAM_PRIOR, _OWN_PRIOR = 20.0, 10.0


class Detection(Struct, frozen=True):
    """Arrays have an entry for each annotator, then one for a newcomer."""

    recall: Floats
    """The chance of marking a real object."""
    stray: Floats
    """The chance of marking something that only looks like one."""
    real: float
    """The share of marked objects that are real."""


def fit_detection(table: Table) -> Detection:
    everyone = np.ones(table.annotators + 1)
    model = Detection(_RECALL * everyone, _STRAY * everyone, _REAL)
    for _ in range(_ROUNDS):
        chance = chance_of_being_real(table, model)
        recall = _rates(table, chance, _RECALL)
        stray = np.minimum(_rates(table, 1 - chance, _STRAY), recall)
        model = Detection(recall, stray, float((chance.sum() + _TEAM_PRIOR * _REAL) / (len(chance) + _TEAM_PRIOR)))
    return model


def chance_of_being_real(table: Table, model: Detection) -> Floats:
    """(objects,)"""
    silent = np.log((1 - model.recall) / (1 - model.stray))
    marked = np.log(model.recall / model.stray) - silent
    odds = np.log(model.real / (1 - model.real)) + table.over_voters(silent)[table.item]
    chance: Floats = 0.5 + 0.5 * np.tanh((odds + table.per_object(marked[table.annotator])) / 2)
    return chance


def _rates(table: Table, weight: Floats, prior: float) -> Floats:
    marked, shown = table.per_annotator(weight[table.object]), table.over_items(table.per_item(weight))
    team = (marked.sum() + _TEAM_PRIOR * prior) / (shown.sum() + _TEAM_PRIOR)
    rates: Floats = (marked + _OWN_PRIOR * team) / (shown + _OWN_PRIOR)
    return rates
