"""From a fitted model to each unit's consensus, and to the arrays that the statistics read."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.settings import LabelMethod
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.evidence import Classes
from labelquorum.stats.grouping import first_of_each, maxima, ranks, sums
from labelquorum.stats.label_model.chances import (
    LabelModel,
    posterior,
    posterior_without_each,
    voted_chances,
    without_frequencies,
)
from labelquorum.stats.label_model.fit import FEWEST_ANNOTATORS, fit_labels
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.label_model.weights import cell_support

# Sums in another order differ by far less than this many digits.
_DIGITS = 9
# An answer that must stand is doubted if another class is this many times as likely. At even odds a reviewer would
# get every lone vote for a rare class.
_DOUBT_ODDS = 2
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
    doubted: Bools
    """A person should look: another class got more votes, or the model finds another class far likelier."""


class _Candidates(Struct, frozen=True):
    """One entry for each class that the model weighs on each unit."""

    unit: Ints
    code: Ints
    chance: Floats
    count: Floats
    """The votes for the class."""
    backing: Floats
    """The summed reliability of its voters."""
    merit: Floats
    """The chance that the class would have if no class were commoner than another."""


def decide(votes: Votes, model: LabelModel, costs: Floats | None = None, place: Floats | None = None) -> Decisions:
    """Choose each unit's likeliest class among those that the votes allow.

    The votes allow the classes with the most votes. They allow one with fewer votes, but not with none, if its voters
    outweigh the others before the frequency of the classes is counted. A class with a higher cost than the one so
    chosen replaces it if its cost x chance is greater.

    Ties go to the more reliable voters; then, if the classes have a `place` on a scale, to the one nearest the mean
    vote; then to the lowest code.
    """
    tally, _ = votes.counted
    found = _candidates(votes, model)
    unit = found.unit
    leads = found.count == tally.top[unit]
    outweighs = found.merit > maxima(unit, found.merit * leads, votes.units)[unit] * (1 + 10.0**-_DIGITS)
    chosen, level = _best(votes, found, found.chance, leads | (outweighs & (found.count > 0)), place)
    if costs is not None:
        allowed = costs[found.code] > costs[found.code[chosen]][unit]
        allowed[chosen] = True
        before = chosen
        chosen, level_by_cost = _best(votes, found, found.chance * costs[found.code], allowed, place)
        level = level_by_cost | (level & (chosen == before))
    worth = found.chance if costs is None else found.chance * costs[found.code]
    differs = ~leads[chosen]
    disbelieved = maxima(unit, worth, votes.units) > _DOUBT_ODDS * worth[chosen]
    split = tally.per_unit(tally.count == tally.top[tally.unit]) > 1
    return Decisions(found.code[chosen], found.chance[chosen], level | split, differs, differs | disbelieved)


def _best(votes: Votes, found: _Candidates, worth: Floats, allowed: Bools, place: Floats | None) -> tuple[Ints, Bools]:
    """Each unit's allowed candidate of the greatest worth, and whether another was worth as much."""
    unit, code = found.unit, found.code
    best = np.flatnonzero(allowed & (worth >= maxima(unit, worth * allowed, votes.units)[unit] * (1 - 10.0**-_DIGITS)))
    level = np.bincount(unit[best]) > 1
    tied = best[level[unit[best]]]
    keys = [-found.backing[tied].round(_DIGITS)]
    if place is not None:
        mean = sums(votes.unit, place[votes.code]) / votes.size
        keys.append(np.abs(place[code[tied]] - mean[unit[tied]]).round(_DIGITS))
    chosen = np.empty(votes.units, np.int64)
    chosen[unit[best]] = best
    chosen[level] = tied[first_of_each(unit[tied], 1, *keys, code[tied])]
    return chosen, level


def _candidates(votes: Votes, model: LabelModel) -> _Candidates:
    """The classes that got a vote and, where the model has confusions, all the others."""
    tally, _ = votes.counted
    backing = cell_support(votes, model.reliability)
    if model.confusions is None:
        chance = voted_chances(votes, model.weights)
        return _Candidates(tally.unit, tally.code, chance, tally.count, backing, chance)
    # A unit with a class that is newer than the model keeps its weighted vote.
    known = tally.per_unit(tally.code >= len(model.confusions.prior)) == 0
    chance = np.empty(len(backing)) if known.all() else voted_chances(votes, model.weights)
    chances = posterior(votes if known.all() else votes.of_units(known), model)
    cells = np.flatnonzero(known[tally.unit])
    at = ranks(tally.unit[cells]), tally.code[cells]
    chance[cells] = chances[at]
    # Merit decides only between classes that got votes, so unanimous units are spared the work.
    merit, split = chance.copy(), known & (tally.variety > 1)
    cells = np.flatnonzero(split[tally.unit])
    merits = posterior(votes.of_units(split), without_frequencies(model))
    merit[cells] = merits[ranks(tally.unit[cells]), tally.code[cells]]
    unvoted = np.ones(chances.shape, np.bool_)
    unvoted[at] = False
    row, code = np.nonzero(unvoted)
    none = np.zeros(len(row))
    return _Candidates(
        np.r_[tally.unit, np.flatnonzero(known)[row]],
        np.r_[tally.code, code],
        np.r_[chance, chances[row, code]],
        np.r_[tally.count, none],
        np.r_[backing, none],
        np.r_[merit, none],
    )


def with_chances(
    classes: Classes, votes: Votes, model: LabelModel, method: LabelMethod, place: Floats | None = None
) -> Classes:
    """Add what a model of confusions knows. `votes` are the rows of `classes`, with the model's annotators."""
    if model.confusions is None or len(model.confusions.prior) != votes.classes:
        return classes
    # One of two people is held against what the other said.
    judges = votes.annotators >= FEWEST_ANNOTATORS and len(votes.code) * votes.classes <= _MOST_CHANCES
    return replace(
        classes,
        posterior=posterior(votes, model),
        others=posterior_without_each(votes, model) if judges else None,
        held_out=None if classes.gold is None else _held_out(votes, classes.gold, method, classes.costs, place),
    )


def _held_out(votes: Votes, gold: Ints, method: LabelMethod, costs: Floats | None, place: Floats | None) -> Ints:
    codes, known = np.zeros(votes.units, np.int64), np.flatnonzero(gold >= 0)
    for fold in range(min(_FOLDS, len(known))):
        hidden, rest = known[fold::_FOLDS], gold.copy()
        rest[hidden] = -1
        codes[hidden] = decide(votes, fit_labels(votes, method, rest), costs, place).code[hidden]
    return codes
