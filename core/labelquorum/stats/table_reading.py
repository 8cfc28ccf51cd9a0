"""Reading a table of annotators x units, in which NaN, None or a mask means no vote."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labelquorum.errors import InputError
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.tally import Tally, tally, tally_of_counts

Entries = NDArray[Any]

# A table with at least this share of votes and at most this range of small whole numbers is counted value by value.
_DENSE_SHARE, _DENSE_RANGE = 0.15, 16


def count_table(table: ArrayLike) -> tuple[Tally, Entries]:
    """Each unit is a task. Also gives the distinct entries, rising, which the codes index."""
    array, present = _read(table)
    counted = _count_dense(array, int(np.count_nonzero(present)))
    if counted is not None:
        return counted
    unit, code, values = _votes(array, present)
    return tally(unit, unit, code, len(values))[0], values


def shared_units(first: ArrayLike, second: ArrayLike) -> tuple[Ints, Ints, Ints, Entries]:
    """The units that both rows have an entry for, the two rows' codes there, and the distinct entries."""
    rows: list[Entries] = [np.ma.asarray(row, object).filled(np.nan) for row in (first, second)]
    if rows[0].ndim != 1 or rows[0].shape != rows[1].shape:
        raise InputError(f"Give two rows of one length, not arrays of shapes {rows[0].shape} and {rows[1].shape}.")
    array, present = _read(rows)
    both = present.all(axis=0)
    _, code, values = _votes(array, present & both)
    return np.flatnonzero(both), code[: both.sum()], code[both.sum() :], values


def list_votes(table: ArrayLike) -> tuple[Ints, Ints, Ints, Entries, int]:
    """Each vote's unit, annotator and code, sorted by unit; the distinct entries; and the number of units."""
    array, present = _read(table)
    _, code, values = _votes(array.T, present.T)
    unit, annotator = np.nonzero(present.T)
    return unit, annotator, code, values, array.shape[1]


def as_numbers(values: Entries) -> Floats:
    if values.dtype.kind not in "biuf":
        raise InputError("This figure needs an order. Give the table as numbers, with NaN or None for no vote.")
    return values.astype(np.float64)


def _read(table: ArrayLike) -> tuple[Entries, Bools]:
    """The table, and where it holds a vote."""
    if isinstance(table, np.ma.MaskedArray):
        table = np.ma.filled(table.astype(np.float64 if table.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(table)
    except ValueError:
        raise InputError("The table's rows differ in length. Fill them up with NaN or None.") from None
    if array.dtype.kind == "U":  # NumPy has turned any NaN among the strings into "nan"
        array = np.asarray(table, object)
    if array.ndim != 2:
        raise InputError(f"Give a table of annotators x units, not an array of shape {array.shape}.")
    present = array == array  # false for NaN alone
    return array, present & np.not_equal(array, np.array(None)) if array.dtype.kind == "O" else present


def _votes(array: Entries, present: Bools) -> tuple[Ints, Ints, Entries]:
    """Each vote's unit and code, row by row; and the distinct entries."""
    index = np.flatnonzero(present)
    entries = array.ravel()[index]
    if entries.dtype.kind == "O":
        entries = np.array(entries.tolist())
    if entries.dtype.kind not in "biufU" or entries.ndim != 1:
        raise InputError("The table must hold numbers or strings, with NaN or None for no vote.")
    if entries.dtype.kind == "f" and np.isinf(entries).any():
        raise InputError("The table holds an infinite number. Use NaN or None for no vote.")
    values = np.unique(entries)
    return index % max(array.shape[1], 1), np.searchsorted(values, entries), values


def _count_dense(array: Entries, votes: int) -> tuple[Tally, Entries] | None:
    """Comparing one-byte entries with each value in turn is several times faster than listing the votes."""
    if array.dtype.kind not in "iuf" or votes <= _DENSE_SHARE * array.size:
        return None
    with np.errstate(invalid="ignore"):  # what does not fit a byte is caught by comparing
        small = array.astype(np.int8)
    fits = small == array
    least, most = int(small.min()), int(small.max())
    if np.count_nonzero(fits) < votes or most - least >= _DENSE_RANGE:
        return None
    width = np.min_scalar_type(len(array))
    columns = {
        value: ((small == value) & fits).view(np.uint8).sum(axis=0, dtype=width) for value in range(least, most + 1)
    }
    used = {value: column for value, column in columns.items() if column.any()}
    return tally_of_counts(np.column_stack(list(used.values()))), np.array(list(used))
