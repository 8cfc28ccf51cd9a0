"""Choosing and fitting the label model."""

import numpy as np
from msgspec import Struct

from labelquorum.settings import LabelMethod
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.label_model.confusions import Confusions, dawid_skene, softmax
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.label_model.weights import fit_weights, team_weight

# Past this many classes a confusion matrix has too many entries to learn, and to hold for every annotator.
MOST_CLASSES = 32
# With fewer shared units than this, or fewer people, differences between annotators are noise.
_FEWEST_UNITS, _FEWEST_ANNOTATORS = 20, 3


class LabelModel(Struct, frozen=True):
    weights: Floats
    """(annotators + 1,): of each annotator's vote, where `confusions` do not apply. The last is a newcomer's."""
    reliability: Floats
    """(annotators + 1,): settles ties."""
    confusions: Confusions | None = None


def fit_labels(votes: Votes, method: LabelMethod, gold: Ints | None = None, *, matrices: bool = True) -> LabelModel:
    """`gold` holds each unit's true code, or -1. Without `matrices` each annotator gets one weight and no more."""
    if gold is None:
        gold = np.full(votes.units, -1)
    equal = np.full(votes.annotators + 1, team_weight(votes))
    if not votes.units:
        return LabelModel(equal, equal)
    can_rank = votes.annotators >= _FEWEST_ANNOTATORS or (gold >= 0).any()
    weights = fit_weights(votes, gold) if can_rank else equal
    matrices = matrices and 2 <= votes.classes <= MOST_CLASSES
    if method == "dawid-skene":
        return LabelModel(weights, weights, dawid_skene(votes, gold) if matrices else None)
    if method == "majority" or not can_rank or ((votes.size > 1) | (gold >= 0)).sum() < _FEWEST_UNITS:
        return LabelModel(equal, weights)
    return LabelModel(weights, weights)


def posterior(votes: Votes, confusions: Confusions) -> Floats:
    """(units, classes): the chance of each class given the unit's votes."""
    return softmax(confusions.scores(votes)).T


def posterior_without_each(votes: Votes, confusions: Confusions) -> Floats:
    """(votes, classes): the chance of each class given the unit's other votes."""
    return softmax(confusions.scores(votes).take(votes.unit, axis=1) - confusions.of_votes(votes)).T
