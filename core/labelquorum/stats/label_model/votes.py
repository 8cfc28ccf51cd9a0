"""The input of every label model."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Bools, Ints
from labelquorum.stats.grouping import ranks
from labelquorum.stats.tally import Tally, tally

# However many classes there are, wrong votes fall on a few look-alikes.
_MOST_RIVALS = 9


class Votes(Struct, frozen=True, dict=True):
    """One row per vote, sorted by unit. Units count up from 0, and each has a vote."""

    unit: Ints
    annotator: Ints
    """The index `annotators` itself stands for anyone whom the model does not know."""
    code: Ints
    annotators: int
    classes: int
    offered: Ints | None = None
    """(units,): how many of the classes each unit had to choose from. Unset: all."""

    @property
    def units(self) -> int:
        return int(self.unit[-1]) + 1 if len(self.unit) else 0

    @cached_property
    def counted(self) -> tuple[Tally, Ints]:
        """The votes for each class of each unit, and each row's cell."""
        return tally(self.unit, self.unit, self.code, self.classes)

    @cached_property
    def size(self) -> Ints:
        """(units,): the number of votes."""
        return np.bincount(self.unit)

    @cached_property
    def unit_rivals(self) -> Ints:
        """(units,): the number of classes that wrong votes spread over."""
        offered = np.full(self.units, self.classes) if self.offered is None else self.offered
        return (offered - 1).clip(1, _MOST_RIVALS)

    @cached_property
    def rivals(self) -> float:
        """The same for the whole project: the number that gives guesses the same chance to agree."""
        if self.offered is None or not self.units:
            return min(max(self.classes - 1, 1), _MOST_RIVALS)
        return float(1 / (1 / (self.unit_rivals + 1)).mean() - 1)

    def of_units(self, kept: Bools) -> "Votes":
        """Only the marked units, numbered anew."""
        rows = kept[self.unit]
        unit, offered = ranks(self.unit[rows]), None if self.offered is None else self.offered[kept]
        return Votes(unit, self.annotator[rows], self.code[rows], self.annotators, self.classes, offered)
