"""The accuracy of a plain vote of n voters (Le Bich Phuong, "Accuracy measures and voting methods").

The talk has two classes. Here a wrong vote falls evenly on one of several *rivals* of the true class, and the class
with the most votes wins. One rival is the talk's case.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Floats
from labelquorum.stats.grouping import sums

MAX_VOTERS = 99  # no project pays for more, and 99! still fits a float
MAX_RIVALS = 12  # wrong votes then hardly ever meet, and more rivals change nothing that matters

_FACTORIAL: Floats = np.array([float(math.factorial(n)) for n in range(MAX_VOTERS + 1)])


class Crowd(Struct, frozen=True, kw_only=True):
    accuracy: float
    """p: one voter's, on the units that can be learnt."""
    rivals: float = 1.0
    blind: float = 0.0
    """The share of units on which the vote is wrong however many vote."""
    half_blind: float = 0.0
    """The share on which everyone guesses among the true class and its rivals."""

    def overall(self, learnt: float) -> float:
        """The accuracy on all units, from that on the learnable ones."""
        return learnt * (1 - self.blind - self.half_blind) + self.half_blind / (self.rivals + 1)

    @property
    def margin(self) -> float:
        """How much likelier a vote is to go to the true class than to one rival."""
        return round(self.accuracy - (1 - self.accuracy) / self.rivals, 12)

    @property
    def ceiling(self) -> float:
        """The limit for many voters: 1 - blind - half_blind / 2 with two classes."""
        return self.overall(1.0 if self.margin > 0 else self.accuracy if self.margin == 0 else 0.0)

    def learnt(self) -> Floats:
        """(MAX_VOTERS + 1,): the exact accuracy of n voters on the learnable units, with ties split evenly."""
        fewer, part = int(self.rivals), self.rivals % 1
        wins = _wins(fewer) if part == 0 else (1 - part) * _wins(fewer) + part * _wins(fewer + 1)
        n = np.arange(MAX_VOTERS + 1)
        terms = np.outer(self.accuracy**n / _FACTORIAL, (1 - self.accuracy) ** n / _FACTORIAL) * wins
        return (sums(np.add.outer(n, n).ravel(), terms.ravel())[: len(n)] * _FACTORIAL).clip(0, 1)

    def normal(self, voters: int) -> float:
        """The talk's Phi(sqrt(n) (p - 1/2) / sqrt(pq)); with more rivals, the chance of beating each in turn."""
        variance = self.accuracy + (1 - self.accuracy) / self.rivals - self.margin**2
        beats_one = NormalDist().cdf(self.margin * math.sqrt(voters / variance)) if variance > 0 else self.accuracy
        return self.overall(beats_one**self.rivals)


@lru_cache(maxsize=MAX_RIVALS)
def _wins(rivals: int) -> Floats:
    """[right, wrong]: the chance that `right` votes beat `wrong` votes that fall evenly on the rivals.

    The ways to give each rival fewer than k votes are counted by the powers of sum(x^j / j!, j < k). If t rivals have
    exactly k, the true class wins one time in t + 1.
    """
    size = MAX_VOTERS + 1
    ways = np.zeros((size, size))
    for right in range(1, size):
        fewer = np.ones(1)
        for tied in range(rivals, -1, -1):
            used = tied * right
            if used < size:
                part = fewer[: size - used] * (math.comb(rivals, tied) / (tied + 1) / _FACTORIAL[right] ** tied)
                ways[right, used : used + len(part)] += part
            fewer = np.convolve(fewer, 1 / _FACTORIAL[:right])[:size]
    ways *= _FACTORIAL / float(rivals) ** np.arange(size)
    return ways
