"""The input of every label model."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from labelquorum.stats.arrays import Bools, Ints
from labelquorum.stats.grouping import ranks
from labelquorum.stats.tally import Tally, tally


class Votes(Struct, frozen=True, dict=True):
    """One row per vote, sorted by unit. Units count up from 0, and each has a vote."""

    unit: Ints
    annotator: Ints
    """The index `annotators` itself stands for anyone whom the model does not know."""
    code: Ints
    annotators: int
    classes: int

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

    def of_units(self, kept: Bools) -> "Votes":
        """Only the marked units, numbered anew."""
        rows = kept[self.unit]
        return Votes(ranks(self.unit[rows]), self.annotator[rows], self.code[rows], self.annotators, self.classes)
