"""One control's evidence, with the reductions that several figures share. Each is made once, when first asked for."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Classes, Evidence, Pairs
from labelquorum.stats.pairing import Couples, Pairing, couples
from labelquorum.stats.raw import Support, support_of_classes, support_of_pairs
from labelquorum.stats.tally import Tally, tally


class Survey:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.no_classes = evidence.no_classes_reason or "These answers are not classes."
        self.classes = evidence.classes
        if self.classes is not None and not len(self.classes.code):
            self.classes, self.no_classes = None, evidence.no_classes_reason or "Nobody marked anything."
        self.values: Floats = np.zeros(0)
        """The distinct numbers, rising."""
        self.numbers: Classes | None = None
        """The numbers, as codes into `values`."""
        if (numbers := evidence.numbers) is not None and len(numbers.value):
            self.values, code = np.unique(numbers.value, return_inverse=True)
            self.numbers = Classes(
                task=numbers.task, unit=numbers.unit, annotator=numbers.annotator, code=code, names=()
            )
        none = np.zeros(0, np.int64)
        self.coded = self.classes or self.numbers or Classes(task=none, unit=none, annotator=none, code=none, names=())
        """The classes; failing those the numbers; failing those no rows."""

    @cached_property
    def counted(self) -> tuple[Tally, Ints]:
        """The tally of `coded`, and each row's cell."""
        return _count(self.coded, len(self.coded.names) or len(self.values))

    @property
    def tally(self) -> Tally:
        return self.counted[0]

    @cached_property
    def number_tally(self) -> Tally | None:
        if self.numbers is None:
            return None
        return self.tally if self.coded is self.numbers else _count(self.numbers, len(self.values))[0]

    @cached_property
    def pairing(self) -> Pairing:
        """Of the rows of `coded`."""
        return Pairing(self.coded.unit, self.coded.annotator)

    def pair_batches(self) -> Iterator[Pairs]:
        """The evidence's pairs of votes, or else pairs that agree if their codes are equal."""
        if self.evidence.pairs is not None:
            yield self.evidence.pairs
            return
        coded = self.coded
        for first, second in self.pairing:
            yield Pairs(
                task=coded.task[first],
                unit=coded.unit[first],
                first=coded.annotator[first],
                second=coded.annotator[second],
                similarity=(coded.code[first] == coded.code[second]).astype(np.float64),
            )

    @cached_property
    def couples(self) -> Couples:
        return couples(self.pair_batches())

    @cached_property
    def support(self) -> Support:
        if self.evidence.pairs is None:
            return support_of_classes(*self.counted, self.coded.annotator)
        return support_of_pairs(self.evidence.pairs)


def _count(coded: Classes, classes: int) -> tuple[Tally, Ints]:
    return tally(coded.task, coded.unit, coded.code, classes)
