"""What guessing gives where each task brings options of its own.

Two votes on different tasks may then have no option in common, so shares of all votes would put chance agreement near
0. Instead a guesser picks among the task's own options, and favours those that are popular on the other tasks.
"""

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import sums

# An option counts as averagely popular until it was expected to be picked on about this many other tasks.
_PRIOR_PICKS = 2
# Enough to settle the appeal of an option that gets nine votes in ten.
_ROUNDS = 30


def popularity(option: Ints, share: Floats, expected: Floats) -> Floats:
    """How much more often than `expected` each row's option is picked in the other rows.

    There is one row for each option of each task, with the `share` of the task's votes that it got.
    """
    got, due = (sums(option, column)[option] - column + _PRIOR_PICKS for column in (share, expected))
    return got / due


def single_choice_chance(unit: Ints, option: Ints, share: Floats) -> Floats:
    """(units,): the chance that two guessers pick the same one of a unit's options.

    They pick in proportion to each option's appeal, as in Luce's choice model, which is fitted by iteration.
    """
    appeal = np.ones(len(option))
    for _ in range(_ROUNDS):
        appeal = popularity(option, share, 1 / sums(unit, appeal)[unit])
    return sums(unit, appeal**2) / sums(unit, appeal) ** 2


def tick_chance(task: Ints, option: Ints, share: Floats) -> Floats:
    """For each row, the chance that a guesser ticks the option. They tick as many as usual for the list's length."""
    length = np.bincount(task)[task]
    usual = sums(length, share)[length] / np.bincount(length)[length]
    return np.minimum(usual * popularity(option, share, usual), 1)
