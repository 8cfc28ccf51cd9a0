"""Whether a marked object is really there, from how much each annotator misses and invents.

Dawid and Skene's two classes would part easy objects from hard ones, and drop the hard ones. So real objects come in
three degrees of visibility, and a voter marks one with log-odds of visibility + keenness, as in a Rasch model. The
fourth class is the lure: something that is not there, which few people fall for. Each class is a Poisson process of
which only the marked part is seen.

Only its low odds tell a lure from a real object. So the fit may learn how common lures are and who falls for them, but
never that the team as a whole does so readily: for a team with no strays, that would turn the lure into a fourth class
of real objects, namely those that somebody overlooked.
"""

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.table import Table
from labelquorum.stats.arrays import Floats

# The log-odds that an average annotator marks a lure (5%), and a faint (27%), plain (73%) or obvious (95%) object.
_VISIBILITY = np.array([-3.0, -1.0, 1.0, 3.0])
# How common each is before any data, seen or not. Under these, one mark of three is dropped and two are kept.
_USUAL_RATES = np.array([1.2, 0.03, 0.35, 0.4])
# The usual rates weigh as much as this many objects.
_RATES_PRIOR = 50.0
# The precision of the normal prior on an annotator's log-odds.
_ANNOTATOR_PRIOR = 0.5
# More rounds move the chances by less than their own uncertainty.
_ROUNDS = 20


class Detection(Struct, frozen=True):
    bias: Floats
    """(2, annotators + 1): what each one adds to the log-odds of marking a lure, and a real object. The last is a
    newcomer."""
    rates: Floats
    """(4,): how common each class is."""


def fit_detection(table: Table) -> Detection:
    """By EM, with one bounded Newton step for the annotators in each round."""
    model = Detection(np.zeros((2, table.annotators + 1)), _USUAL_RATES)
    if not len(table.item):
        return model
    ballots = np.bincount(table.ballot_annotator, minlength=table.annotators + 1)
    drawn = np.bincount(table.annotator, minlength=table.annotators + 1)
    for _ in range(_ROUNDS):
        chances, seen = _classify(table, model)
        marked = np.array([table.per_item(row) for row in chances])
        offered = np.array([table.over_items(row) for row in marked / seen])
        marks = 1 / (1 + np.exp(-_log_odds(model)))
        expected, spread = (_by_reality(offered * share) for share in (marks, marks * (1 - marks)))
        lured = table.per_annotator(chances[0, table.object])
        slope = np.array([lured, drawn - lured]) - expected - _ANNOTATOR_PRIOR * model.bias
        # Items with more objects tell more about the rates.
        size = np.bincount(table.item, minlength=len(table.voters))
        usually_seen = seen @ size / size.sum()
        prior = _RATES_PRIOR * _USUAL_RATES / (_USUAL_RATES @ usually_seen)
        rates = marked.sum(axis=1) / usually_seen + prior
        bias = model.bias + np.clip(slope / (spread + _ANNOTATOR_PRIOR), -1, 1)
        bias[0, :-1] -= max(0.0, bias[0] @ ballots / ballots.sum())
        model = Detection(bias, rates)
    return model


def detect(table: Table, model: Detection) -> tuple[Floats, Floats]:
    """(objects,): the chance that each is real. (items,): the share of real objects that its voters would find."""
    chances, seen = _classify(table, model)
    return 1 - chances[0], model.rates[1:] @ seen[1:] / model.rates[1:].sum()


def _log_odds(model: Detection) -> Floats:
    """(classes, annotators + 1)"""
    odds: Floats = _VISIBILITY[:, None] + model.bias[[0, 1, 1, 1]]
    return odds


def _by_reality(values: Floats) -> Floats:
    return np.array([values[0], values[1:].sum(axis=0)])


def _classify(table: Table, model: Detection) -> tuple[Floats, Floats]:
    """(classes, objects): the chance of each class. (classes, items): the chance that any voter marks one of it."""
    odds = _log_odds(model)
    silence = np.array([table.over_voters(row) for row in -np.logaddexp(0, odds)])
    lure, real = (table.per_object(row[table.annotator]) for row in model.bias)
    score = np.log(model.rates)[:, None] + silence.take(table.item, axis=1) + _VISIBILITY[:, None] * table.support
    score[0] += lure - real
    chances = np.exp(score - score.max(axis=0))
    return chances / chances.sum(axis=0), -np.expm1(silence)
