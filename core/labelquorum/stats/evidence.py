"""One control's votes as flat arrays: the input of the statistics.

`task` arrays hold task ids, which intervals resample. `annotator` arrays index `Evidence.annotators`.
Rows are sorted by task, and the rows of one unit are adjacent.
"""

from typing import Literal

from msgspec import Struct

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.grouping import run_starts

Level = Literal["nominal", "ordinal", "interval", "ratio"]


class Classes(Struct, frozen=True, kw_only=True):
    """One row per vote for one class on one unit."""

    task: Ints
    unit: Ints
    """Counts up from 0."""
    annotator: Ints
    code: Ints
    """Indexes `names`."""
    names: tuple[str, ...]
    """Every configured class, used or not, then any other that was voted for."""
    unit_name: str = "task"
    """What a unit is: "task", "matched object", "label decision"."""
    level: Level = "nominal"
    absent: int | None = None
    """The code that stands for "did not mark this object"."""
    group: Ints | None = None
    """Where each unit is a yes-or-no decision on one label: the row's index into `group_names`."""
    group_names: tuple[str, ...] = ()
    others: Floats | None = None
    """(rows, classes): the chance of each class given the unit's other votes. Unset: their plain shares."""
    posterior: Floats | None = None
    """(units, classes): the chance of each class given all the unit's votes. Unset: their plain shares."""
    decision: Ints | None = None
    """(units,): the consensus."""
    costs: Floats | None = None
    """(classes,)"""
    gold: Ints | None = None
    """(units,): the true code, or -1."""
    held_out: Ints | None = None
    """(units,): on units with gold, the consensus of a model that did not see that unit's gold."""
    chance: Floats | None = None
    """(units,): where the options differ between tasks, the chance that two guesses agree."""
    offers: tuple[Ints, Ints] | None = None
    """Where the classes differ between tasks: the unit and the code of each option on offer."""

    @property
    def unmarked(self) -> int | None:
        """The code for an object or a label that the annotator did not give, where there is one."""
        return self.absent if self.group is None else self.absent or 0

    def unit_groups(self) -> Ints | None:
        """(units,): `group`, for each unit."""
        return None if self.group is None else self.group[run_starts(self.unit)]


class Numbers(Struct, frozen=True, kw_only=True):
    """One row per vote for a number on one unit."""

    task: Ints
    unit: Ints
    annotator: Ints
    value: Floats
    level: Level = "interval"


class Pairs(Struct, frozen=True, kw_only=True):
    """One row per unordered pair of votes on one unit."""

    task: Ints
    unit: Ints
    first: Ints
    second: Ints
    similarity: Floats
    """From 0 to 1."""


class Ratio(Struct, frozen=True, kw_only=True):
    """A figure particular to a kind of answer: sum(numerator) / sum(denominator), over any number of rows."""

    name: str
    """In report.json, such as "iou" or "recall"."""
    meaning: str
    """One plain sentence for the report."""
    task: Ints
    numerator: Floats
    denominator: Floats
    label: str | None = None
    """Set if the figure is about one label."""
    annotator: Ints | None = None
    """Set if the figure is wanted for each annotator, not for the team."""


class Evidence(Struct, frozen=True, kw_only=True):
    annotators: tuple[str, ...]
    classes: Classes | None = None
    """Gives the error bounds, the kappas, the confusions and the forecast."""
    no_classes_reason: str = ""
    """Why those are undefined, if there are no classes."""
    numbers: Numbers | None = None
    pairs: Pairs | None = None
    """Gives raw agreement. Unset: two votes agree if their classes are equal."""
    chance_distance: float | None = None
    """Mean of 1 - similarity between answers to different units. If set, alpha uses the answers' own distance."""
    ratios: tuple[Ratio, ...] = ()
