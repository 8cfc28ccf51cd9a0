"""Grouping rows of flat arrays, in time and memory linear in the rows."""

import numpy as np

from labelquorum.stats.arrays import Bools, Floats, Ints

# Up to this many possible keys per row, counting into a table beats sorting.
_TABLE_PER_ROW = 8


def factorize(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys, and each row's index into them. Keys are not negative."""
    if (keys[1:] > keys[:-1]).all():
        return keys, np.arange(len(keys))
    size = int(keys.max(initial=0)) + 1
    if size > _TABLE_PER_ROW * len(keys):
        # Keys are mostly led by a sorted task or unit, and a stable sort is quick on what is nearly in order.
        order = np.argsort(keys, kind="stable")
        ordered, index = keys[order], np.empty(len(keys), np.int64)
        index[order] = ranks(ordered)
        return ordered[run_starts(ordered)], index
    seen = np.zeros(size, np.bool_)
    seen[keys] = True
    distinct = np.flatnonzero(seen)
    index = np.empty(size, np.int64)
    index[distinct] = np.arange(len(distinct))
    return distinct, index[keys]


def cross(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct combinations, sorted, as their first and second parts; and each row's index into them."""
    width = int(second.max(initial=0)) + 1
    keys = first * width
    keys += second
    distinct, index = factorize(keys)
    major = distinct // width
    return major, distinct - major * width, index


def run_starts(values: Ints) -> Bools:
    """Marks the first row of each run of equal values."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def ranks(ids: Ints) -> Ints:
    """Each id's place among the distinct ids."""
    if (ids[1:] > ids[:-1]).all():
        return np.arange(len(ids))
    if (ids[1:] >= ids[:-1]).all():
        rank = run_starts(ids).astype(np.int64)
        rank[0] = 0
        return np.cumsum(rank, out=rank)
    return np.unique(ids, return_inverse=True)[1]


def sums(group: Ints, values: Floats | Ints | Bools, groups: int = 0) -> Floats:
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def maxima(group: Ints, values: Floats, groups: int) -> Floats:
    """Each group's greatest value. Values are not negative, and an empty group gives 0."""
    greatest = np.zeros(groups)
    np.maximum.at(greatest, group, values)
    return greatest


def median(values: Floats) -> float:
    """Of at least one value. `np.median` would import all of `numpy.ma`, which is slow."""
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def medians(group: Ints, values: Floats, groups: int = 0) -> Floats:
    """Each group's median. The entry of an empty group means nothing."""
    ordered, count = values[np.lexsort((values, group))], np.bincount(group, minlength=groups)
    first = np.cumsum(count) - count
    low, high = (ordered.take(first + middle, mode="clip") for middle in ((count - 1) // 2, count // 2))
    middles: Floats = (low + high) / 2
    return middles


def divide(numerator: Floats | Ints | Bools | float, denominator: Floats | Ints) -> Floats:
    """The quotient, and 0 where the denominator is not positive."""
    shape = np.broadcast_shapes(np.shape(numerator), denominator.shape)
    quotient: Floats = np.divide(numerator, denominator, out=np.zeros(shape), where=denominator > 0)
    return quotient


def mean_of_others(ids: Ints, values: Floats) -> tuple[Floats, Bools]:
    """For each row, the mean over the other rows with its id, and whether there are any."""
    rank = ranks(ids)
    others = np.bincount(rank)[rank] - 1
    return divide(sums(rank, values)[rank] - values, others), others > 0


def expand(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with j in range(starts[i], starts[i] + lengths[i])."""
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts + lengths - np.cumsum(lengths))[owner]


def pairs_within(unit: Ints) -> tuple[Ints, Ints]:
    """Every pair of rows i < j with the same unit. `unit` is sorted."""
    after = np.arange(1, len(unit) + 1)
    return expand(after, np.cumsum(np.bincount(unit))[unit] - after)


def first_of_each(group: Ints, count: int, *keys: Floats | Ints) -> Ints:
    """The rows that are among the first `count` of their group by `keys`, sorted by group and then by the keys."""
    order = np.lexsort((*reversed(keys), group))
    ordered = group[order]
    early = np.ones(len(order), np.bool_)
    early[count:] = ordered[count:] != ordered[:-count]
    return order[early]


def examples(group: Ints, task: Ints, groups: int, count: int, *keys: Floats) -> list[tuple[int, ...]]:
    """For each group, its first tasks by `keys` and then by id, without repeats."""
    rows = np.flatnonzero(run_starts(task) | run_starts(group))
    rows = rows[first_of_each(group[rows], count, *(key[rows] for key in keys), task[rows])]
    found: list[dict[int, None]] = [{} for _ in range(groups)]
    for index, task_id in zip(group[rows].tolist(), task[rows].tolist(), strict=True):
        found[index][task_id] = None
    return [tuple(tasks) for tasks in found]
