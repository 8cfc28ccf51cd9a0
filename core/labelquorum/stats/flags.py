"""Warnings about an annotator, each with its evidence. A false accusation costs more than a late one.

Every flag needs a large effect, enough tasks, and a test that allows for the number of annotators who were tested.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.figures import Flag, Statistic
from labelquorum.stats.grouping import cross, divide, first_of_each, median, sums
from labelquorum.stats.intervals import ROUNDING, Estimates, Strata, Z
from labelquorum.stats.verdicts import Verdicts

Flags = dict[int, Flag]
"""By the annotator's index."""

MIN_TASKS = 20
NEARLY_ALWAYS = 0.95
FALSE_ALARMS = 0.01
"""The chance that one kind of flag accuses anyone in an honest team."""

_FALSELY_BEHIND = 0.05  # the same for trailing the team; the gap must be large too, which makes it rarer
_SLIGHT = 0.2  # agreement beyond chance up to here is "slight" (Landis and Koch 1977)
_VARIED = 0.8  # one answer is no fault if the others give it more often than this


def surprising(tasks: Ints, seen: Floats, expected: Floats) -> Bools:
    """Whether each share is too far above what was expected to be luck, among all those with enough tasks.

    It uses Hoeffding's bound exp(-n KL(seen, expected)), which holds for any values between 0 and 1.
    """
    tested = tasks >= MIN_TASKS
    unlikely: Bools = tasks * _divergence(seen, expected) > np.log(max(tested.sum(), 1) / FALSE_ALARMS)
    return tested & (seen > expected) & unlikely


def trail(shares: Sequence[Statistic]) -> list[bool]:
    """Whether each share lies further below the colleagues' than luck would put the last of an equally good team.

    It is a one-sided G-test of each against the rest, with Bonferroni's correction. Where a task gives a value between
    0 and 1, such as an IoU, tasks count for as many yes-or-no trials as the typical interval implies.
    """
    if len(shares) < 2:
        return [False] * len(shares)
    value, width, tasks = np.array([(s.value or 0, (s.high or 0) - (s.low or 0), s.n) for s in shares], np.float64).T
    trials = tasks * max(1, median(divide(value * (1 - value), (width / (2 * Z)) ** 2 * tasks)))
    rest, team = trials.sum() - trials, np.full(len(value), value @ trials / trials.sum())
    others = (value @ trials - value * trials) / rest
    statistic = 2 * (trials * _divergence(value, team) + rest * _divergence(others, team))
    return list((value < others) & (statistic > NormalDist().inv_cdf(_FALSELY_BEHIND / len(shares)) ** 2))


def _divergence(seen: Floats, expected: Floats) -> Floats:
    """Kullback and Leibler's, between two chances."""
    p, q = seen.clip(ROUNDING, 1 - ROUNDING), expected.clip(ROUNDING, 1 - ROUNDING)
    divergence: Floats = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
    return divergence


def one_answer(verdicts: Verdicts, strata: Strata, names: tuple[str, ...]) -> Flags:
    who, said, cell = cross(verdicts.who, verdicts.said)
    top = first_of_each(who, 1, -sums(cell, verdicts.weight))
    favourite = np.zeros(strata.groups, np.int64)
    favourite[who[top]] = said[top]
    total = strata.total(verdicts.weight)
    own, others = (
        divide(strata.total(verdicts.weight * (side == favourite[verdicts.who])), total)
        for side in (verdicts.said, verdicts.truth)
    )
    flagged = (own >= NEARLY_ALWAYS - ROUNDING) & (others <= _VARIED + ROUNDING) & surprising(strata.tasks, own, others)
    return {
        a: Flag(
            name="always one answer",
            evidence=f'Answered "{names[favourite[a]]}" {own[a]:.0%} of the time on {strata.tasks[a]:,} tasks, '
            f"where the others' votes point to it {others[a]:.0%} of the time.",
        )
        for a in np.flatnonzero(flagged).tolist()
    }


def near_random(skill: Estimates, most: Floats) -> Flags:
    """`skill` is agreement with the others beyond chance: 0 for a guesser, and `most` at best.

    Someone who finds a rare class but also raises many false alarms has a low skill, yet near its most.
    """
    tested = skill.defined & (skill.tasks >= MIN_TASKS)
    if tested.sum() < 3:
        return {}
    team = median(skill.value[tested])
    if team <= _SLIGHT:  # the task is hard for everyone
        return {}
    reach = NormalDist().inv_cdf(1 - FALSE_ALARMS / tested.sum()) / Z
    at_best = skill.value + reach * np.maximum((skill.high - skill.low) / 2, 1 / np.sqrt(np.maximum(skill.tasks, 1)))
    flagged = tested & (skill.value < min(_SLIGHT, team / 3) * most) & (at_best < team)
    return {
        a: Flag(
            name="near random",
            evidence=f"Agrees with the others {skill.value[a]:.2f} beyond chance on {skill.tasks[a]:,} tasks, "
            f"where guessing gives 0 and the median annotator has {team:.2f}.",
        )
        for a in np.flatnonzero(flagged).tolist()
    }
