"""What each vote, or each consensus, is held against: gold, the others' votes, or the model's posterior."""

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Classes
from labelquorum.stats.grouping import expand, maxima, sums
from labelquorum.stats.tally import Tally

# Chances that differ by less than this share are tied; sums in another order differ by far less.
_TIE = 1e-9
# The others' votes leave open every class that is at least half as likely as the likeliest. Where two colleagues split,
# a slight difference in their weights would otherwise decide who is blamed.
_OPEN = 0.5


class Verdicts(Struct, frozen=True, kw_only=True):
    """One row per answer and class that it is held against. Rows are sorted by task."""

    task: Ints
    unit: Ints
    who: Ints
    """The annotator, or 0 for the consensus."""
    said: Ints
    truth: Ints
    weight: Floats
    """An answer's rows add up to 1: a tie is split evenly."""


def leaders(chances: Floats, margin: float = _TIE) -> tuple[Ints, Ints, Floats]:
    """The greatest entries of each row, give or take the share `margin`: their row, column and share of the tie."""
    by_class = np.ascontiguousarray(chances.T)  # NumPy reduces a short last axis slowly
    row, column = np.divmod(np.flatnonzero(chances >= by_class.max(axis=0)[:, None] * (1 - margin)), chances.shape[1])
    return row, column, 1 / np.bincount(row)[row]


def plain_vote(tally: Tally, costs: Floats | None = None) -> tuple[Ints, Ints, Floats]:
    """`leaders` of the counts, times the costs."""
    worth = tally.count if costs is None else tally.count * costs[tally.code]
    best = worth >= maxima(tally.unit, worth, len(tally.size))[tally.unit] * (1 - _TIE)
    unit = tally.unit[best]
    return unit, tally.code[best], 1 / np.bincount(unit)[unit]


def _join(unit: Ints, sorted_units: Ints, units: int) -> tuple[Ints, Ints]:
    """Every (i, j) with unit[i] == sorted_units[j]."""
    lengths = np.bincount(sorted_units, minlength=units)
    return expand((np.cumsum(lengths) - lengths)[unit], lengths[unit])


def _of_votes(classes: Classes, row: Ints, truth: Ints, weight: Floats) -> Verdicts:
    task, unit, who, said = (column[row] for column in (classes.task, classes.unit, classes.annotator, classes.code))
    return Verdicts(task=task, unit=unit, who=who, said=said, truth=truth, weight=weight)


def votes_by_others(classes: Classes, tally: Tally, cell: Ints) -> Verdicts:
    """Each vote against the likeliest class given the unit's other votes."""
    if classes.others is not None:
        row, truth, weight = leaders(classes.others, _OPEN)
        kept = tally.pairable[classes.unit[row]]
        return _of_votes(classes, row[kept], truth[kept], weight[kept])
    # Taking one vote away lets a class lead only if it was at most one vote behind.
    near = np.flatnonzero((tally.count >= tally.top[tally.unit] - 1) & tally.pairable[tally.unit])
    row, rival = _join(classes.unit, tally.unit[near], len(tally.size))
    rival = near[rival]
    rest = tally.count[rival] - (rival == cell[row])
    best = rest == maxima(row, rest, len(cell))[row]
    row = row[best]
    return _of_votes(classes, row, tally.code[rival[best]], 1 / np.bincount(row)[row])


def votes_by_gold(classes: Classes, gold: Ints) -> Verdicts:
    row = np.flatnonzero(gold[classes.unit] >= 0)
    return _of_votes(classes, row, gold[classes.unit[row]], np.ones(len(row)))


def _decisions(classes: Classes, tally: Tally, chances: Floats | None) -> tuple[Ints, Ints, Floats]:
    if chances is None:
        return plain_vote(tally, classes.costs)
    return leaders(chances if classes.costs is None else chances * classes.costs)


def consensus_by_posterior(classes: Classes, tally: Tally) -> Verdicts:
    if classes.posterior is None:
        kept = tally.pairable[tally.unit]  # a lone vote would vouch for itself
        unit, truth = tally.unit[kept], tally.code[kept]
        chance = tally.count[kept] / sums(unit, tally.count[kept])[unit]
    else:
        unit, truth = np.nonzero(classes.posterior)
        chance = classes.posterior[unit, truth]
    if classes.decision is None:
        decided, said, share = _decisions(classes, tally, classes.posterior)
        row, decision = _join(unit, decided, len(tally.size))
        unit, truth, said, chance = unit[row], truth[row], said[decision], chance[row] * share[decision]
    else:
        said = classes.decision[unit]
    return Verdicts(task=tally.task[unit], unit=unit, who=np.zeros_like(unit), said=said, truth=truth, weight=chance)


def consensus_by_gold(classes: Classes, tally: Tally, gold: Ints) -> Verdicts:
    """Without `held_out` a plain vote is scored, since the model's own decisions may have seen the gold."""
    if classes.held_out is None:
        unit, said, weight = plain_vote(tally, classes.costs)
    else:
        unit, said, weight = np.arange(len(gold)), classes.held_out, np.ones(len(gold))
    kept = gold[unit] >= 0
    unit, said, weight = unit[kept], said[kept], weight[kept]
    return Verdicts(
        task=tally.task[unit], unit=unit, who=np.zeros_like(unit), said=said, truth=gold[unit], weight=weight
    )
