"""Annotators as confusion matrices (Dawid and Skene, 1979).

Dense arrays have the classes first, since NumPy reduces a short last axis slowly.
"""

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import sums
from labelquorum.stats.label_model.votes import Votes

# Stands for a chance of 0, whose logarithm would give NaN.
_TINY = 1e-12
_MOST_ROUNDS, _SETTLED = 200, 1e-5


class Confusions(Struct, frozen=True):
    prior: Floats
    """(classes,): the log chance of each true class."""
    table: Floats
    """(true class, annotators + 1, class given): the log chance of a vote. The last annotator is a newcomer."""

    def scores(self, votes: Votes) -> Floats:
        """(classes, units): the log chance of each true class together with the unit's votes."""
        column = columns(votes, len(self.prior))
        return np.stack([sums(votes.unit, row.ravel()[column]) for row in self.table]) + self.prior[:, None]

    def of_votes(self, annotator: Ints, code: Ints) -> Floats:
        """(classes, votes): each vote's part of `scores`."""
        classes = len(self.prior)
        return self.table.reshape(classes, -1).take(annotator * classes + code, axis=1)


def columns(votes: Votes, classes: int) -> Ints:
    return votes.annotator * classes + votes.code


def softmax(scores: Floats) -> Floats:
    odds: Floats = scores - scores.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds


def vote_shares(votes: Votes) -> Floats:
    """(classes, units)"""
    counts = np.bincount(votes.code * votes.units + votes.unit, minlength=votes.classes * votes.units)
    return counts.reshape(votes.classes, votes.units) / votes.size


def anchor(posterior: Floats, gold: Ints) -> Floats:
    """Make the units with gold certain, in place."""
    known = np.flatnonzero(gold >= 0)
    posterior[:, known] = 0
    posterior[gold[known], known] = 1
    return posterior


def expected_counts(votes: Votes, posterior: Floats) -> Floats:
    """(true class, annotators + 1, class given)"""
    column, shape = columns(votes, votes.classes), (votes.annotators + 1, votes.classes)
    return np.stack([sums(column, row[votes.unit], shape[0] * shape[1]).reshape(shape) for row in posterior])


def dawid_skene(votes: Votes, gold: Ints, smoothing: float = 0.01) -> Confusions:
    """Maximum likelihood by EM, started from the vote shares. `smoothing` is added to every count."""
    posterior = anchor(vote_shares(votes), gold)
    for _ in range(_MOST_ROUNDS):
        counts = expected_counts(votes, posterior)
        counts[:, -1] = counts.sum(axis=1)
        counts += max(smoothing, _TINY)
        model = Confusions(np.log(posterior.mean(axis=1) + _TINY), np.log(counts / counts.sum(axis=2, keepdims=True)))
        previous, posterior = posterior, anchor(softmax(model.scores(votes)), gold)
        if np.abs(posterior - previous).max() < _SETTLED:
            break
    return model
