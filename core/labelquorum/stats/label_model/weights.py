"""A vote in which each annotator has one weight. Fitting it does not depend on the number of classes."""

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import maxima, sums
from labelquorum.stats.label_model.confusions import softmax
from labelquorum.stats.label_model.votes import Votes

# However many classes there are, wrong votes fall on a few look-alikes.
_MOST_RIVALS = 9
# Before any votes are compared, the team is taken to be this often right, with the weight of so many votes.
_PRIOR_ACCURACY, _PRIOR_TEAM_VOTES = 0.8, 4
# An annotator starts as average, with the weight of this many votes.
_PRIOR_VOTES = 10
# Nobody's vote counts against their own answer, or outvotes a whole team.
_WEIGHT_RANGE = (0.05, 6.0)
# Made-up units of each class, so that none is impossible.
_PRIOR_UNITS = 2
_ROUNDS = 8


def team_weight(votes: Votes) -> float:
    """The weight of an average vote, from a = p^2 + (1 - p)^2 / r: agreement a, accuracy p and r wrong classes."""
    tally, _ = votes.counted
    rivals = _rivals(votes.classes)
    paired = tally.size * tally.pairable
    assumed = _PRIOR_ACCURACY**2 + (1 - _PRIOR_ACCURACY) ** 2 / rivals
    agreement = (paired @ tally.agreement + _PRIOR_TEAM_VOTES * assumed) / (paired.sum() + _PRIOR_TEAM_VOTES)
    accuracy = (1 + np.sqrt(max(0, rivals * (agreement * (rivals + 1) - 1)))) / (rivals + 1)
    return float(weights_of(np.array([accuracy]), votes.classes)[0])


def fit_weights(votes: Votes, gold: Ints) -> Floats:
    """(annotators + 1,): the log odds that each is right, by the one-coin model. The last is a newcomer's."""
    tally, cell = votes.counted
    rivals, people = _rivals(votes.classes), votes.annotators + 1
    weights = np.full(people, team_weight(votes))
    judged = (tally.pairable | (gold >= 0))[tally.unit]
    known = np.flatnonzero((gold >= 0)[tally.unit])
    correct = tally.code[known] == gold[tally.unit[known]]
    seen = sums(votes.annotator, judged[cell], people)
    usual = 1 / (1 + rivals * np.exp(-weights[-1]))
    for _ in range(_ROUNDS):
        right = cell_chances(votes, cell_support(votes, weights))
        right[known] = correct
        right *= judged
        accuracy = (sums(votes.annotator, right[cell], people) + _PRIOR_VOTES * usual) / (seen + _PRIOR_VOTES)
        weights = weights_of(accuracy, votes.classes)
    return weights


def head_start(votes: Votes, weights: Floats) -> Floats:
    """(classes,): the log frequency of each true class, as far as one class dominates.

    Where none does, the estimate is mostly the team's taste, and would count that twice.
    """
    likelihood = softmax(class_support(votes, weights, votes.classes))
    frequency = np.full(votes.classes, 1 / votes.classes)
    for _ in range(_ROUNDS):
        # Bayes' rule, summed over the units. einsum spares BLAS's threads, which cost more than these sums.
        evidence = np.einsum("k,ku->u", frequency, likelihood)
        counts = frequency * np.einsum("ku,u->k", likelihood, 1 / evidence) + _PRIOR_UNITS
        frequency = counts / counts.sum()
    dominance = (frequency.max() * votes.classes - 1) / (votes.classes - 1)
    start: Floats = dominance * np.log(frequency)
    return start


def class_support(votes: Votes, weights: Floats, classes: int) -> Floats:
    """(classes, units): the weight of the votes for each."""
    cell = votes.code * votes.units + votes.unit
    return sums(cell, weights[votes.annotator], classes * votes.units).reshape(classes, votes.units)


def cell_support(votes: Votes, weights: Floats) -> Floats:
    """The weight of the votes in each cell of `Votes.counted`."""
    return sums(votes.counted[1], weights[votes.annotator])


def cell_chances(votes: Votes, support: Floats) -> Floats:
    """The chance of each cell's class, if errors are independent. The classes with no vote take the rest."""
    tally, _ = votes.counted
    top = maxima(tally.unit, support, votes.units)
    odds = np.exp(support - top[tally.unit])
    unvoted = np.maximum(_rivals(votes.classes) + 1 - tally.variety, 0)
    chances: Floats = odds / (tally.per_unit(odds) + unvoted * np.exp(-top))[tally.unit]
    return chances


def _rivals(classes: int) -> int:
    return min(max(classes - 1, 1), _MOST_RIVALS)


def weights_of(accuracy: Floats, classes: int) -> Floats:
    """The log odds of a right vote against one for a given wrong class: the best weights for independent voters."""
    weights: Floats = np.log(accuracy * _rivals(classes) / (1 - accuracy)).clip(*_WEIGHT_RANGE)
    return weights
