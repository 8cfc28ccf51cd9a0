"""What the classification kinds share: reading one answer, and items as one row per vote."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, repeat
from typing import Any, TypeVar

import numpy as np

from labelquorum.answers.protocol import MALFORMED, Item, Scene
from labelquorum.results.model import Result
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Pairs
from labelquorum.stats.grouping import pairs_within

T = TypeVar("T")


def only_answer(results: Sequence[Result], parse: Callable[[Result], T | None], scene: Scene) -> T | None:
    """The answer to a question that takes one. Results that contradict each other are no vote."""
    found = scene.each(results, parse)
    if len(found) == 1:
        return found[0]
    distinct = set(found) - {None}
    if len(distinct) > 1:
        scene.note(MALFORMED, f"{results[0].from_name}: several answers to a question that takes one")
    return distinct.pop() if len(distinct) == 1 else None


def voters_of(items: Iterable[Item[Any, Any]]) -> tuple[str, ...]:
    return tuple(sorted(set(chain.from_iterable([item.voters for item in items]))))


def places(values: Iterable[T], among: Sequence[T]) -> Ints:
    """Each value's index, or `len(among)` for one that is not there."""
    index = {value: place for place, value in enumerate(among)}
    return np.fromiter(map(index.get, values, repeat(len(among))), np.int64)


def numbered(values: Sequence[T]) -> tuple[list[T], Ints]:
    """The distinct values as they first appear, and each value's index among them."""
    index: defaultdict[T, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(index.__getitem__, values), np.int64, len(values))
    return list(index), codes


def rows_of(items: Sequence[Item[Any, Any]], annotators: Sequence[str]) -> tuple[Ints, Ints]:
    """Each vote's item and annotator, as indexes."""
    voters = [item.voters for item in items]
    unit = np.repeat(np.arange(len(items)), np.fromiter(map(len, voters), np.int64))
    return unit, places(chain.from_iterable(voters), annotators)


def tasks_of(items: Sequence[Item[Any, Any]]) -> Ints:
    return np.array([item.task for item in items], np.int64)


def pairs_of(items: Sequence[Item[Any, Any]], annotators: Sequence[str], similarity: Floats) -> Pairs:
    """`similarity` holds each item's pairs of votes, in the order of `itertools.combinations`."""
    unit, annotator = rows_of(items, annotators)
    first, second = pairs_within(unit)
    task = tasks_of(items)[unit[first]]
    return Pairs(task=task, unit=unit[first], first=annotator[first], second=annotator[second], similarity=similarity)


def unit_name(items: Sequence[Item[Any, Any]]) -> str:
    if items[0].anchors:
        return "matched object"
    return "image" if any(item.image is not None for item in items) else "task"
