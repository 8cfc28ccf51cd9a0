"""Choosing and fitting the label model."""

import numpy as np

from labelquorum.settings import LabelMethod
from labelquorum.stats.arrays import Ints
from labelquorum.stats.label_model.chances import Blend, LabelModel
from labelquorum.stats.label_model.confusions import dawid_skene
from labelquorum.stats.label_model.overlooking import carefulness, fit_overlooking
from labelquorum.stats.label_model.shrunk import lean, shrunk_confusions
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.label_model.weights import fit_weights, head_start, team_weight, weights_of

# Past this many classes, or entries for the whole team, confusion matrices are too large to learn and to hold.
MOST_CLASSES, _MOST_ENTRIES = 32, 4_000_000
# With fewer shared units than this, or fewer people, differences between annotators are noise.
FEWEST_UNITS, FEWEST_ANNOTATORS = 20, 3
# Confusion matrices get half of the blend at this `lean`, or with this many gold units for each class.
_HALF_LEAN, _HALF_GOLD = 0.09, 25
# Their share is a fifth at 0.7 times that lean, and four fifths at 1.4 times.
_STEEPNESS = 4
# A careless crowd's weights are fitted with this much of the head start. With all of it, EM comes to trust those who
# always give the commonest answer.
_CROWD_HEAD_START = 0.3


def fit_labels(votes: Votes, method: LabelMethod, gold: Ints | None = None, *, matrices: bool = True) -> LabelModel:
    """Learn about the annotators. `gold` holds each unit's true code, or -1.

    Without `matrices` nothing is learnt about the classes: each annotator gets one weight and no more.
    """
    if gold is None:
        gold = np.full(votes.units, -1)
    equal = np.full(votes.annotators + 1, team_weight(votes))
    if not votes.units:
        return LabelModel(equal, equal)
    known = gold >= 0
    can_rank = votes.annotators >= FEWEST_ANNOTATORS or bool(known.any())
    plain = method == "majority" or ((votes.size > 1) | known).sum() < FEWEST_UNITS
    matrices = matrices and 2 <= votes.classes <= MOST_CLASSES and votes.annotators * votes.classes**2 <= _MOST_ENTRIES
    if method == "auto" and matrices and not plain:
        return _blended(votes, gold, can_rank)
    weights = fit_weights(votes, gold) if can_rank else equal
    if method == "dawid-skene":
        return LabelModel(weights, weights, dawid_skene(votes, gold) if matrices else None)
    return LabelModel(equal if plain else weights, weights)


def _blended(votes: Votes, gold: Ints, can_rank: bool) -> LabelModel:
    """The default method: a weighted vote that allows for overlooking, mixed with confusion matrices."""
    overlooking, careful = fit_overlooking(votes), carefulness(votes)
    weights = np.full(votes.annotators + 1, team_weight(votes, overlooking))
    trust, confusions = 0.0, shrunk_confusions(votes, gold)
    if can_rank:
        start = head_start(votes, weights, overlooking, careful) * (careful + (1 - careful) * _CROWD_HEAD_START)
        weights = fit_weights(votes, gold, overlooking, start)
        # Matrices pay where annotators favour answers of their own, or gold pins them down. Elsewhere they drift.
        odds = (lean(votes) / _HALF_LEAN) ** _STEEPNESS + int((gold >= 0).sum()) / (_HALF_GOLD * votes.classes)
        trust = odds / (1 + odds)
        # Plain accuracy rewards those who always give the commonest answer. Balanced accuracy does not.
        balanced = np.exp(np.einsum("kak->ka", confusions.table)).mean(axis=0)
        attentive = (balanced - overlooking.rate / votes.classes) / (1 - overlooking.rate)
        weights += trust * (weights_of(attentive, votes.rivals) - weights)
    start, discounts = head_start(votes, weights, overlooking, careful), overlooking.discounts(weights, votes.rivals)
    return LabelModel(weights, weights, confusions, Blend(trust, start, overlooking.common, discounts))
