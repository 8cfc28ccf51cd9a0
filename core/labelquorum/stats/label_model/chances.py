"""A fitted label model, and the chance that it gives each class."""

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import divide, sums
from labelquorum.stats.label_model.confusions import Confusions, softmax
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.label_model.weights import cell_chances, cell_support

# Errors on one task go together, so n votes tell as much as n / (1 + r (n - 1)) independent ones: Kish's design effect.
_CORRELATION = 0.2
# Some tasks are ambiguous, and there a class is as likely as its share of the vote, whoever gave it.
_AMBIGUOUS = 0.4


class LabelModel(Struct, frozen=True):
    weights: Floats
    """(annotators + 1,): of each annotator's vote. The last is a newcomer's."""
    reliability: Floats
    """(annotators + 1,): settles ties."""
    confusions: Confusions | None = None
    trust: float | None = None
    """The share that `confusions` have in the blend with the weighted vote. Unset: they stand alone, unhedged."""


def voted_chances(votes: Votes, weights: Floats) -> Floats:
    """By the weighted vote alone: the chance of each class that got a vote, by cell of `Votes.counted`."""
    tally, _ = votes.counted
    support, size = cell_support(votes, weights), votes.size[tally.unit]
    chances = cell_chances(votes, support * _independence(size))
    return _hedge(chances, support / tally.per_unit(support)[tally.unit], size)


def posterior(votes: Votes, model: LabelModel) -> Floats:
    """(units, classes): the chance of each class given the unit's votes. The model has confusions."""
    assert model.confusions is not None
    return _blend(model, model.confusions.scores(votes), _support(votes, model), votes.size)


def posterior_without_each(votes: Votes, model: LabelModel) -> Floats:
    """(votes, classes): the chance of each class given the unit's other votes. The model has confusions."""
    assert model.confusions is not None
    scores = model.confusions.scores(votes).take(votes.unit, axis=1) - model.confusions.of_votes(votes)
    support = _support(votes, model).take(votes.unit, axis=1)
    support[votes.code, np.arange(len(votes.code))] -= model.weights[votes.annotator]
    return _blend(model, scores, support, np.maximum(votes.size - 1, 1)[votes.unit])


def _support(votes: Votes, model: LabelModel) -> Floats:
    """(classes, units): the weight of the votes for each."""
    assert model.confusions is not None
    shape = len(model.confusions.prior), votes.units
    cell = votes.code * votes.units + votes.unit
    return sums(cell, model.weights[votes.annotator], shape[0] * shape[1]).reshape(shape)


def _blend(model: LabelModel, scores: Floats, support: Floats, size: Ints) -> Floats:
    if model.trust is None:
        return softmax(scores).T
    independence = _independence(size)
    chances = model.trust * softmax(scores * independence) + (1 - model.trust) * softmax(support * independence)
    return _hedge(chances, support * divide(1.0, support.sum(axis=0)), size).T


def _independence(size: Ints) -> Floats:
    return 1 / (1 + _CORRELATION * (size - 1))


def _hedge(chances: Floats, shares: Floats, size: Ints) -> Floats:
    """The shares of few votes say little, and those of a lone vote nothing."""
    return chances + _AMBIGUOUS * (1 - 1 / size) * (shares - chances)
