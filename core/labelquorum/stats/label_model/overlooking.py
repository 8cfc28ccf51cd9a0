"""How often a team gives the commonest class without noticing what is there.

Where most units are "ok", careful people overlook a defect far more often than they invent one. So a vote is taken to
be the commonest class with the chance `rate`, whatever the truth, and otherwise to be as accurate as its voter is. A
vote for the commonest class then says less than a vote for any other.
"""

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats
from labelquorum.stats.grouping import cross, maxima, sums
from labelquorum.stats.label_model.votes import Votes

# The rates that are weighed, all equally likely beforehand. Whoever overlooks more than a third is not careful.
_RATES = np.arange(0.0025, 0.35, 0.005)
# The share of agreeing pairs of votes from which a team starts to count as careful, and at which it fully does. In a
# careless crowd, votes that split evenly on hard units would pass for overlooking.
_CAREFUL = (0.7, 0.8)
# The same for the share of the votes that makes a class the answer to fall back on.
_DOMINANT = (0.5, 0.6)
# Keeps a fitted chance away from 0 and 1.
_MARGIN = 0.001


class Overlooking(Struct, frozen=True):
    common: int = 0
    """The class with the most votes."""
    share: float = 0.0
    """Its share of the votes."""
    rate: float = 0.0

    def pull(self, weights: Floats, rivals: float) -> Floats:
        """For voters of these weights: how much likelier it is to overlook than to pick one given class by mistake."""
        return self.rate / (1 - self.rate) * (np.exp(weights) + rivals)

    def discounts(self, weights: Floats, rivals: float) -> Floats:
        """By how much a vote for the commonest class weighs less than its voter's other votes."""
        pull = self.pull(weights, rivals)
        return np.log1p(pull) - np.log1p(pull * np.exp(-weights))


def carefulness(votes: Votes) -> float:
    """From 0 for a careless crowd to 1 for a team whose votes mostly agree."""
    tally, _ = votes.counted
    return float(np.interp(tally.agreement[tally.pairable].mean(), _CAREFUL, (0, 1))) if tally.pairable.any() else 0.0


def fit_overlooking(votes: Votes) -> Overlooking:
    """Estimate the team's rate as its posterior mean, with all annotators taken to be alike.

    Three votes on a unit pin it down. Two only limit it, and the mean of the rates that they allow is then taken.
    """
    tally = votes.counted[0].without_lone_votes()
    if not len(tally.size):
        return Overlooking()
    shares = sums(tally.code, tally.count / tally.size[tally.unit]) / len(tally.size)
    common, share = int(shares.argmax()), float(shares.max())
    belief = carefulness(votes) * float(np.interp(share, _DOMINANT, (0, 1)))
    if not belief:
        return Overlooking(common, share)
    # The likelihood is worked out once for each pattern of votes: for the commonest class, its best rival, the rest.
    is_common = tally.code == common
    for_common = tally.per_unit(tally.count * is_common).astype(np.int64)
    for_rival = maxima(tally.unit, tally.count * ~is_common, len(tally.size)).astype(np.int64)
    commons, rivals, pair = cross(for_common, for_rival)
    pair, rest, pattern = cross(pair, tally.size.astype(np.int64) - for_common - for_rival)
    counts = np.stack([commons[pair], rivals[pair], rest]).astype(np.float64)
    fit = _log_likelihoods(counts, float(tally.agreement.mean()), share, votes.rivals) @ np.bincount(pattern)
    return Overlooking(common, share, belief * float(np.average(_RATES, weights=np.exp(fit - fit.max()))))


def accuracy_from(agreement: float, rivals: float, share: float = 0.0, rate: Floats | float = 0.0) -> Floats:
    """The accuracy p of the votes in which nothing was overlooked, from their agreement p^2 + (1 - p)^2 / rivals.

    `agreement` is that of all votes, of which the commonest class has the `share`.
    """
    attentive = np.minimum((agreement - rate * (2 * share - rate)) / (1 - rate) ** 2, 1)
    accuracy: Floats = (1 + np.sqrt(np.maximum(rivals * (attentive * (rivals + 1) - 1), 0))) / (rivals + 1)
    return accuracy


def _log_likelihoods(counts: Floats, agreement: float, share: float, rivals: float) -> Floats:
    """(rates, patterns): each rate goes with the accuracy and the frequencies that explain `agreement` and `share`."""
    for_common, for_rival, rest = counts
    rate = _RATES[:, None]
    right = accuracy_from(agreement, rivals, share, rate).clip(1 / (rivals + 1) + _MARGIN, 1 - _MARGIN)
    wrong = (1 - right) / rivals
    frequency = (((share - rate) / (1 - rate) - wrong) / (right - wrong)).clip(_MARGIN, 1 - _MARGIN)
    if_common = np.log(frequency) + for_common * np.log((1 - rate) * right + rate)
    if_rare = np.log((1 - frequency) / rivals) + for_common * np.log((1 - rate) * wrong + rate)
    # The true rare class is the best rival, or has one of the remaining votes, or has none.
    with_one = np.minimum(rest, rivals - 1)
    others = np.maximum(with_one * right / wrong + rivals - 1 - with_one, _MARGIN)
    if_rare += np.logaddexp(for_rival * np.log(right / wrong), np.log(others))
    fit: Floats = (for_rival + rest) * np.log((1 - rate) * wrong) + np.logaddexp(if_common, if_rare)
    return fit
