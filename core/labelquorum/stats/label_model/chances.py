"""A fitted label model, and the chance that it gives each class."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import divide, sums
from labelquorum.stats.label_model.confusions import Confusions, softmax
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.label_model.weights import cell_chances, cell_support, class_support

# Errors on one task go together, so n votes tell as much as n / (1 + r (n - 1)) independent ones: Kish's design effect.
_CORRELATION = 0.2
# Some tasks are ambiguous, and there a class is as likely as its share of the vote, whoever gave it. A task is taken to
# be so with this many times the chance that two draws from its votes differ.
_AMBIGUOUS = 0.8
# Chances worked out at a time: few enough that the working arrays stay in the processor's cache.
_BATCH = 30_000


class Blend(Struct, frozen=True):
    """How the default method mixes the confusions with the weighted vote."""

    trust: float
    """The confusions' share."""
    head_start: Floats
    """(classes,): added to each class's weight of votes."""
    common: int
    """The commonest class."""
    discounts: Floats
    """(annotators + 1,): taken off the weight of a vote for that class, since its voter may have overlooked another."""


class LabelModel(Struct, frozen=True):
    weights: Floats
    """(annotators + 1,): of each annotator's vote. The last is a newcomer's."""
    reliability: Floats
    """(annotators + 1,): settles ties."""
    confusions: Confusions | None = None
    blend: Blend | None = None
    """Unset: the confusions stand alone."""


def without_frequencies(model: LabelModel) -> LabelModel:
    """The same annotators in a project where no class is commoner than another. The model has confusions."""
    assert model.confusions is not None
    even = np.zeros(len(model.confusions.prior))
    blend = model.blend and replace(model.blend, head_start=even, discounts=np.zeros(len(model.weights)))
    return replace(model, confusions=replace(model.confusions, prior=even), blend=blend)


def voted_chances(votes: Votes, weights: Floats) -> Floats:
    """By the weighted vote alone: the chance of each class that got a vote, by cell of `Votes.counted`."""
    tally, _ = votes.counted
    support, size = cell_support(votes, weights), votes.size[tally.unit]
    chances = cell_chances(votes, support * _independence(size))
    shares = support / tally.per_unit(support)[tally.unit]
    return _hedge(chances, shares, tally.per_unit(shares**2)[tally.unit])


def posterior(votes: Votes, model: LabelModel) -> Floats:
    """(units, classes): the chance of each class given the unit's votes. The model has confusions."""
    assert model.confusions is not None
    scores, blend = model.confusions.scores(votes), model.blend
    if blend is None:
        return softmax(scores).T
    support, discount = class_support(votes, model.weights, len(scores)), sums(votes.unit, _discounts(votes, blend))
    return _mix(blend, scores, support, discount, votes.size).T


def posterior_without_each(votes: Votes, model: LabelModel) -> Floats:
    """(votes, classes): the chance of each class given the unit's other votes. The model has confusions."""
    assert model.confusions is not None
    scores, blend = model.confusions.scores(votes), model.blend
    support, size = class_support(votes, model.weights, len(scores)), np.maximum(votes.size - 1, 1)
    own_discount = np.zeros(len(votes.unit)) if blend is None else _discounts(votes, blend)
    other_discount = sums(votes.unit, own_discount)[votes.unit] - own_discount
    chances, step = np.empty((len(scores), len(votes.unit))), _BATCH // len(scores)
    for start in range(0, len(votes.unit), step):
        rows = slice(start, start + step)
        unit, annotator, code = votes.unit[rows], votes.annotator[rows], votes.code[rows]
        other_scores = scores.take(unit, axis=1) - model.confusions.of_votes(annotator, code)
        if blend is None:
            chances[:, rows] = softmax(other_scores)
            continue
        other_support = support.take(unit, axis=1)
        other_support[code, np.arange(len(code))] -= model.weights[annotator]
        chances[:, rows] = _mix(blend, other_scores, other_support, other_discount[rows], size[unit])
    return chances.T


def _discounts(votes: Votes, blend: Blend) -> Floats:
    """(votes,)"""
    return np.where(votes.code == blend.common, blend.discounts[votes.annotator], 0)


def _mix(blend: Blend, scores: Floats, support: Floats, discount: Floats, size: Ints) -> Floats:
    """(classes, units): the mean of the weighted vote, the confusions' posterior and the shares of the vote."""
    independence = _independence(size)
    weighed = support + blend.head_start[:, None]
    weighed[blend.common] -= discount
    chances = (1 - blend.trust) * softmax(weighed * independence)
    chances += blend.trust * softmax(scores * independence)
    shares = support * divide(1.0, support.sum(axis=0))
    return _hedge(chances, shares, np.einsum("ku,ku->u", shares, shares))


def _independence(size: Ints) -> Floats:
    return 1 / (1 + _CORRELATION * (size - 1))


def _hedge(chances: Floats, shares: Floats, alike: Floats) -> Floats:
    """Move the chances toward the shares as far as the votes split. `alike` is the sum of the squared shares."""
    hedged = shares - chances
    hedged *= _AMBIGUOUS * (1 - alike) * (alike > 0)
    hedged += chances
    return hedged
