"""The marks of many items as flat arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.marks import Marks
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.protocol import Item
from labelquorum.answers.rows import places, rows_of
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.grouping import cross, divide, sums
from labelquorum.stats.label_model.votes import Votes

Items = Sequence[Item[Any, Any]]


class Table(Struct, frozen=True, kw_only=True):
    """A ballot is one voter's answer to one item. Regions are in the order of the items and of their marks."""

    annotators: int
    """This index itself stands for anyone who is not listed."""
    classes: tuple[Labels, ...]

    voters: Ints
    """(items,)"""
    firm_labels: Bools
    """(items,): as in `Marks`."""
    ballot_item: Ints
    ballot_annotator: Ints

    item: Ints
    """(objects,)"""
    support: Ints
    """(objects,): how many marked it."""
    rivals: Ints
    """(pairs, 2): as in `Marks.rivals`."""
    won: Ints
    """Objects, as in `Marks.tiling`, like `lost` and `level`."""
    lost: Ints
    level: Ints

    object: Ints
    """(regions,), like the rest."""
    ballot: Ints
    annotator: Ints
    code: Ints
    overlap: Floats

    def by_class(self) -> list[Ints]:
        """The regions of each class."""
        return np.split(np.argsort(self.code, kind="stable"), np.cumsum(np.bincount(self.code))[:-1])

    def per_object(self, values: Floats | Ints) -> Floats:
        return sums(self.object, values, len(self.item))

    def per_item(self, values: Floats | Bools) -> Floats:
        """Sums a value of each object."""
        return sums(self.item, values, len(self.voters))

    def per_annotator(self, values: Floats) -> Floats:
        """Sums a value of each region."""
        return sums(self.annotator, values, self.annotators + 1)

    def over_voters(self, values: Floats) -> Floats:
        """(items,): sums a value of each annotator."""
        return sums(self.ballot_item, values[self.ballot_annotator], len(self.voters))

    def over_items(self, values: Floats) -> Floats:
        """(annotators + 1,): sums a value of each item that the annotator voted on."""
        return sums(self.ballot_annotator, values[self.ballot_item], self.annotators + 1)

    def closeness(self) -> Floats:
        """(objects,): the mean similarity of its regions to each other; 0 for a lone one."""
        return divide(self.per_object(self.overlap), self.support * (self.support - 1))

    def alike(self) -> Ints:
        """(regions,): how many regions of its object have its labels, itself included."""
        cell = cross(self.object, self.code)[2]
        return np.bincount(cell)[cell]

    def label_votes(self) -> Votes:
        """Those who marked an object vote on its labels."""
        order = np.argsort(self.object, kind="stable")
        return Votes(self.object[order], self.annotator[order], self.code[order], self.annotators, len(self.classes))


def table_of(items: Items, marks: Sequence[Marks], annotators: Sequence[str], known: tuple[Labels, ...]) -> Table:
    """`known` classes keep their codes, and any others follow."""
    labels = list(chain.from_iterable([one.labels for one in marks]))
    classes = (*known, *sorted(set(labels).difference(known)))
    ballot_item, ballot_annotator = rows_of(items, annotators)
    counts = np.array([(one.voters, one.objects, len(one.labels)) for one in marks], np.int64).reshape(-1, 3)
    voters, objects, regions = counts.T
    before = np.repeat(np.cumsum(counts, axis=0) - counts, regions, axis=0)
    none = np.zeros(0, np.int64)
    ballot = np.concatenate([none, *[one.voter for one in marks]]) + before[:, 0]
    marked = np.concatenate([none, *[one.object for one in marks]]) + before[:, 1]
    firsts = (np.cumsum(objects) - objects).tolist()
    rivals = [(first + a, first + b) for first, one in zip(firsts, marks, strict=True) for a, b in one.rivals]
    tilings = [(first, one.tiling) for first, one in zip(firsts, marks, strict=True) if one.tiling]
    return Table(
        annotators=len(annotators),
        classes=classes,
        voters=voters,
        firm_labels=np.array([one.firm_labels for one in marks], np.bool_),
        ballot_item=ballot_item,
        ballot_annotator=ballot_annotator,
        item=np.repeat(np.arange(len(marks)), objects),
        support=np.bincount(marked),
        rivals=np.array(rivals, np.int64).reshape(-1, 2),
        won=np.array([first + index for first, tiling in tilings for index in tiling.won], np.int64),
        lost=np.array([first + index for first, tiling in tilings for index in tiling.lost], np.int64),
        level=np.array([first + index for first, tiling in tilings for index in tiling.level], np.int64),
        object=marked,
        ballot=ballot,
        annotator=ballot_annotator[ballot],
        code=places(labels, classes),
        overlap=np.concatenate([np.zeros(0), *[one.overlap for one in marks]]),
    )
