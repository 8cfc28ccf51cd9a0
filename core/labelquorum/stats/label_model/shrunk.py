"""Confusion matrices for the default method: each is shrunk toward what the team and two traits of its owner predict.

Plain EM has two faults on real votes. It learns noise from annotators with few votes, and, since hard tasks make
errors go together, it drifts toward classes that explain the votes well and are not the true ones.
"""

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import divide, sums
from labelquorum.stats.label_model.confusions import Confusions, anchor, columns, expected_counts, softmax, vote_shares
from labelquorum.stats.label_model.votes import Votes

# EM stops early, against drift.
_ROUNDS = 10
# The votes that it takes to be judged half by one's own record: for the error rate, the lean, and a row of the matrix.
_ERROR_VOTES, _LEAN_VOTES, _ROW_VOTES = 15, 3, 8
# In the team's matrix nobody counts for more than so many votes.
_TEAM_VOTES = 10
# Made-up votes that keep every chance above 0: for each class, and right answers on it.
_PRIOR_VOTES = 2
_WORST_ERROR = 0.95


def shrunk_confusions(votes: Votes, gold: Ints) -> Confusions:
    # A lone vote would vouch for itself.
    judged = (votes.size > 1) | (gold >= 0)
    posterior = vote_shares(votes)
    for remaining in reversed(range(_ROUNDS)):
        counts = expected_counts(votes, anchor(posterior, gold) * judged)
        counts += _ROW_VOTES * _expected(counts)
        prior = posterior.sum(axis=1) + _PRIOR_VOTES
        model = Confusions(np.log(prior / prior.sum()), np.log(_rows(counts)))
        if remaining:
            posterior = softmax(model.scores(votes))
    return model


def lean(votes: Votes) -> float:
    """The share of the disagreement that comes from annotators favouring answers of their own, from 0 to 1.

    It is the correlation between two of one annotator's departures from the other votes, and needs no model.
    """
    tally, cell = votes.counted
    people, stretch = votes.annotators + 1, divide(tally.size, tally.size - 1)
    # A departure is (given - share) x stretch for each class, where `given` is 1 for the vote's class and else 0.
    given = sums(columns(votes, votes.classes), stretch[votes.unit], people * votes.classes).reshape(people, -1).T
    usual = np.stack([sums(votes.annotator, row[votes.unit], people) for row in vote_shares(votes) * stretch])
    squared_sums = ((given - usual) ** 2).sum(axis=0)
    share = tally.count / tally.size[tally.unit]
    square = (1 - 2 * share + tally.per_unit(share**2)[tally.unit]) * stretch[tally.unit] ** 2
    squares = sums(votes.annotator, square[cell], people)
    shared = divide(squared_sums - squares, sums(votes.annotator, tally.pairable[votes.unit], people) - 1).sum()
    return float(shared / squares.sum()) if shared > 0 else 0.0


def _expected(counts: Floats) -> Floats:
    """The team's matrix with each annotator's own error rate and lean toward each answer. Shaped like `counts`."""
    classes = len(counts)
    right = np.eye(classes)
    by_truth = counts.sum(axis=2, keepdims=True)
    given = by_truth.sum(axis=0)

    team = (counts * (_TEAM_VOTES / (given + _TEAM_VOTES))).sum(axis=1) + _PRIOR_VOTES * right + 1 / classes
    error = 1 - np.trace(team) / team.sum()
    team = _rows(team)

    usual = 1 - np.diag(team)
    made = given.ravel() - np.einsum("kak->a", counts)
    ratio = (made + _ERROR_VOTES * error) / (usual @ by_truth[:, :, 0] + _ERROR_VOTES * error)
    wrong = np.minimum(np.outer(usual, ratio), _WORST_ERROR)[:, :, None]
    expected: Floats = _rows(team * (1 - right))[:, None] * wrong + right[:, None] * (1 - wrong)

    for _ in range(2):  # iterative proportional fitting, toward how often the annotator gave each answer
        expected = _rows(expected * (counts.sum(axis=0) + _LEAN_VOTES) / ((expected * by_truth).sum(0) + _LEAN_VOTES))
    return expected


def _rows(counts: Floats) -> Floats:
    chances: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return chances
