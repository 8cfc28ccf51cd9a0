"""From a fitted model to each unit's consensus, and to the arrays that the statistics read."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.settings import LabelMethod
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.evidence import Classes
from labelquorum.stats.grouping import first_of_each, maxima, ranks, sums
from labelquorum.stats.label_model.chances import LabelModel, posterior, posterior_without_each, voted_chances
from labelquorum.stats.label_model.fit import fit_labels
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.label_model.weights import cell_support

# Sums in another order differ by far less than this many digits.
_DIGITS = 9
# Gold is held out in so many parts, each of which costs one more fit.
_FOLDS = 3
# A chance for each vote and class takes several arrays of this size. Past it, plain shares judge the annotators.
_MOST_CHANCES = 5_000_000


class Decisions(Struct, frozen=True):
    """One entry per unit."""

    code: Ints
    chance: Floats
    tie: Bools
    """The count of votes, or the model, left two classes level."""
    differs: Bools
    """Another class got more votes."""


def decide(votes: Votes, model: LabelModel, costs: Floats | None = None, place: Floats | None = None) -> Decisions:
    """The class with the greatest cost x chance.

    Ties go to the more reliable voters; then, if the classes have a `place` on a scale, to the one nearest the mean
    vote; then to the lowest code.
    """
    tally, _ = votes.counted
    unit, code, chance, count, backing = _candidates(votes, model)
    worth = chance if costs is None else chance * costs[code]
    best = np.flatnonzero(worth >= maxima(unit, worth, votes.units)[unit] * (1 - 10.0**-_DIGITS))
    level = np.bincount(unit[best]) > 1
    tied = best[level[unit[best]]]
    keys = [-backing[tied].round(_DIGITS)]
    if place is not None:
        mean = sums(votes.unit, place[votes.code]) / tally.size
        keys.append(np.abs(place[code[tied]] - mean[unit[tied]]).round(_DIGITS))
    chosen = np.empty(votes.units, np.int64)
    chosen[unit[best]] = best
    chosen[level] = tied[first_of_each(unit[tied], 1, *keys, code[tied])]
    split = tally.per_unit(tally.count == tally.top[tally.unit]) > 1
    return Decisions(code[chosen], chance[chosen], level | split, count[chosen] < tally.top)


def _candidates(votes: Votes, model: LabelModel) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    """The classes that can win each unit: the unit, code, chance, votes and the voters' reliability."""
    tally, _ = votes.counted
    backing = cell_support(votes, model.reliability)
    if model.confusions is None:
        return tally.unit, tally.code, voted_chances(votes, model.weights), tally.count, backing
    # A unit with a class that is newer than the model keeps its weighted vote.
    known = tally.per_unit(tally.code >= len(model.confusions.prior)) == 0
    chance = np.empty(len(backing)) if known.all() else voted_chances(votes, model.weights)
    chances = posterior(votes if known.all() else votes.of_units(known), model)
    cells = np.flatnonzero(known[tally.unit])
    at = ranks(tally.unit[cells]), tally.code[cells]
    chance[cells] = chances[at]
    unvoted = np.ones(chances.shape, np.bool_)
    unvoted[at] = False
    row, code = np.nonzero(unvoted)
    none = np.zeros(len(row))
    return (
        np.r_[tally.unit, np.flatnonzero(known)[row]],
        np.r_[tally.code, code],
        np.r_[chance, chances[row, code]],
        np.r_[tally.count, none],
        np.r_[backing, none],
    )


def with_chances(classes: Classes, votes: Votes, model: LabelModel, method: LabelMethod) -> Classes:
    """Add what a model of confusions knows. `votes` are the rows of `classes`, with the model's annotators."""
    if model.confusions is None or len(model.confusions.prior) != votes.classes:
        return classes
    return replace(
        classes,
        posterior=posterior(votes, model),
        others=posterior_without_each(votes, model) if len(votes.code) * votes.classes <= _MOST_CHANCES else None,
        held_out=None if classes.gold is None else _held_out(votes, classes.gold, method),
    )


def _held_out(votes: Votes, gold: Ints, method: LabelMethod) -> Floats | None:
    chances = np.full((votes.units, votes.classes), 1 / votes.classes)
    known = np.flatnonzero(gold >= 0)
    for fold in range(min(_FOLDS, len(known))):
        hidden, rest = known[fold::_FOLDS], gold.copy()
        rest[hidden] = -1
        model = fit_labels(votes, method, rest)
        if model.confusions is None:
            return None
        chances[hidden] = posterior(votes, model)[hidden]
    return chances
