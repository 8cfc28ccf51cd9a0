"""Votes reduced to counts: how many votes each unit gave to each class."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.grouping import cross, divide, maxima, sums


class Tally(Struct, frozen=True, kw_only=True, dict=True):
    """A sparse units x classes table. A *cell* is one entry that is not 0; cells are sorted by unit."""

    unit: Ints
    """(cells,)"""
    code: Ints
    """(cells,)"""
    count: Floats
    """(cells,): n_ij"""
    task: Ints
    """(units,)"""
    size: Floats
    """(units,): K_i, the unit's votes."""
    classes: int

    def per_unit(self, values: Floats | Bools) -> Floats:
        return sums(self.unit, values, len(self.size))

    @cached_property
    def pairable(self) -> Bools:
        """(units,): has two votes or more."""
        return self.size > 1

    @cached_property
    def variety(self) -> Ints:
        """(units,): the number of classes that got a vote."""
        return np.bincount(self.unit, minlength=len(self.size))

    @cached_property
    def top(self) -> Floats:
        """(units,): the votes of the commonest class."""
        return maxima(self.unit, self.count, len(self.size))

    @cached_property
    def agreement(self) -> Floats:
        """(units,): the share of the pairs of votes that are equal."""
        return self.alike(2)

    def without_lone_votes(self) -> "Tally":
        """Only the pairable units, numbered anew."""
        return self.only(self.pairable)

    def only(self, kept: Bools) -> "Tally":
        """The marked units, numbered anew."""
        if kept.all():
            return self
        cells = np.flatnonzero(kept[self.unit])
        unit, code, count = (np.cumsum(kept) - 1)[self.unit[cells]], self.code[cells], self.count[cells]
        return Tally(
            unit=unit, code=code, count=count, task=self.task[kept], size=self.size[kept], classes=self.classes
        )

    def alike(self, votes: int) -> Floats:
        """(units,): the chance that so many votes, drawn without replacement, are all equal."""
        equal, possible = self.count, self.size
        for drawn in range(1, votes):
            equal, possible = equal * (self.count - drawn), possible * (self.size - drawn)
        return divide(self.per_unit(equal), possible)


def tally_of_counts(counts: NDArray[np.unsignedinteger[Any]]) -> Tally:
    """From a units x classes table, each unit being a task."""
    units, classes = counts.shape
    flat = counts.ravel()
    cell = np.flatnonzero(flat > 0)
    unit, count = cell // classes, flat[cell].astype(np.float64)
    size = counts @ np.ones(classes)
    return Tally(unit=unit, code=cell - unit * classes, count=count, task=np.arange(units), size=size, classes=classes)


def tally(task: Ints, unit: Ints, code: Ints, classes: int) -> tuple[Tally, Ints]:
    """Count rows of votes. Also gives each row's cell."""
    cell_unit, cell_code, cell = cross(unit, code)
    size = np.bincount(unit).astype(np.float64)
    unit_task = np.zeros(len(size), np.int64)
    unit_task[unit] = task
    count = np.bincount(cell).astype(np.float64)
    return Tally(unit=cell_unit, code=cell_code, count=count, task=unit_task, size=size, classes=classes), cell
