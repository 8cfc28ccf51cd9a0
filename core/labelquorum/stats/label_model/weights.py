"""A vote in which each annotator has one weight. Fitting it does not depend on the number of classes."""

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import divide, maxima, sums
from labelquorum.stats.label_model.confusions import softmax
from labelquorum.stats.label_model.overlooking import Overlooking, accuracy_from
from labelquorum.stats.label_model.votes import Votes

# Before any votes are compared, the team is taken to be this often right, with the weight of so many votes.
_PRIOR_ACCURACY, _PRIOR_TEAM_VOTES = 0.8, 4
# An annotator starts as average, with the weight of this many votes.
_PRIOR_VOTES = 10
# Nobody's vote counts against their own answer, or outvotes a whole team.
_WEIGHT_RANGE = (0.05, 6.0)
# Made-up units of each class, so that none is impossible.
_PRIOR_UNITS = 2
_ROUNDS = 8
_NO_OVERLOOKING = Overlooking()


def team_weight(votes: Votes, overlooking: Overlooking = _NO_OVERLOOKING) -> float:
    """The weight of an average vote, from how often two votes agree."""
    tally, _ = votes.counted
    paired = tally.size * tally.pairable
    assumed = _PRIOR_ACCURACY**2 + (1 - _PRIOR_ACCURACY) ** 2 / votes.rivals
    agreement = (paired @ tally.agreement + _PRIOR_TEAM_VOTES * assumed) / (paired.sum() + _PRIOR_TEAM_VOTES)
    return float(weights_of(accuracy_from(agreement, votes.rivals, overlooking.share, overlooking.rate), votes.rivals))


def fit_weights(
    votes: Votes, gold: Ints, overlooking: Overlooking = _NO_OVERLOOKING, start: Floats | None = None
) -> Floats:
    """(annotators + 1,): the log odds that each is right, by the one-coin model. The last is a newcomer's.

    `start` is each class's head start. A vote does not count for or against its voter as far as they overlooked.
    """
    tally, cell = votes.counted
    rivals, people = votes.rivals, votes.annotators + 1
    weights = np.full(people, team_weight(votes, overlooking))
    judged = (tally.pairable | (gold >= 0))[tally.unit]
    known = np.flatnonzero((gold >= 0)[tally.unit])
    correct = tally.code[known] == gold[tally.unit[known]]
    # Annotators have a row for each kind of vote: for the commonest class, and for any other.
    row = votes.annotator + people * (votes.code != overlooking.common)
    seen = sums(row, judged[cell], 2 * people).reshape(2, people)
    team = 1 / (1 + rivals * np.exp(-weights[-1]))
    for _ in range(_ROUNDS):
        strength = np.r_[weights - overlooking.discounts(weights, rivals), weights]
        chances = cell_chances(votes, sums(cell, strength[row]), start)
        chances[known] = correct
        chances *= judged
        hits = sums(row, chances[cell], 2 * people).reshape(2, people)
        misses, pull = seen - hits, overlooking.pull(weights, rivals)
        right = hits[0] / (1 + pull * np.exp(-weights)) + hits[1]
        given = right + misses[0] / (1 + pull) + misses[1]
        # The average is over people, so that a few busy ones do not set it. The team's accuracy counts as one more.
        record = 1 / (given + _PRIOR_VOTES)
        usual = (right @ record + team) / (given @ record + 1)
        weights = weights_of((right + _PRIOR_VOTES * usual) * record, rivals)
    return weights


def head_start(votes: Votes, weights: Floats, overlooking: Overlooking, careful: float) -> Floats:
    """(classes,): the log frequency of each true class, as far as the team is `careful` or one class dominates.

    Otherwise the estimate is mostly the crowd's taste, and would count that twice.
    """
    support = class_support(votes, weights, votes.classes)
    discounts = overlooking.discounts(weights, votes.rivals)[votes.annotator]
    support[overlooking.common] -= sums(votes.unit, discounts * (votes.code == overlooking.common))
    likelihood = softmax(support)
    frequency = np.full(votes.classes, 1 / votes.classes)
    for _ in range(_ROUNDS):
        # Bayes' rule, summed over the units. einsum spares BLAS's threads, which cost more than these sums.
        evidence = np.einsum("k,ku->u", frequency, likelihood)
        counts = frequency * np.einsum("ku,u->k", likelihood, 1 / evidence) + _PRIOR_UNITS
        frequency = counts / counts.sum()
    dominance = (frequency.max() * votes.classes - 1) / (votes.classes - 1)
    start: Floats = (careful + (1 - careful) * dominance) * np.log(frequency)
    return start


def class_support(votes: Votes, weights: Floats, classes: int) -> Floats:
    """(classes, units): the weight of the votes for each."""
    cell = votes.code * votes.units + votes.unit
    return sums(cell, weights[votes.annotator], classes * votes.units).reshape(classes, votes.units)


def cell_support(votes: Votes, weights: Floats) -> Floats:
    """The weight of the votes in each cell of `Votes.counted`."""
    return sums(votes.counted[1], weights[votes.annotator])


def cell_chances(votes: Votes, support: Floats, start: Floats | None = None) -> Floats:
    """The chance of each cell's class, if errors are independent. The classes with no vote take the rest.

    `start` is each class's head start.
    """
    tally, _ = votes.counted
    top = maxima(tally.unit, support, votes.units)
    odds = np.exp(support - top[tally.unit])
    unvoted = np.maximum(votes.unit_rivals + 1 - tally.variety, 0) * np.exp(-top)
    if start is not None:
        prior = np.exp(start)
        odds *= prior[tally.code]
        unvoted *= divide(prior.sum() - tally.per_unit(prior[tally.code]), votes.classes - tally.variety)
    chances: Floats = odds / (tally.per_unit(odds) + unvoted)[tally.unit]
    return chances


def weights_of(accuracy: Floats, rivals: float) -> Floats:
    """The log odds of a right vote against one for a given wrong class: the best weights for independent voters."""
    least, most = 1 / (1 + rivals * np.exp(-np.array(_WEIGHT_RANGE)))
    accuracy = np.clip(accuracy, least, most)
    weights: Floats = np.log(accuracy * rivals / (1 - accuracy))
    return weights
