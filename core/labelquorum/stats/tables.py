"""The statistics on plain tables, for notebooks. A table is annotators x units, with NaN or None for no vote.

>>> round(krippendorff_alpha([[1, 2, 3, 3], [1, 2, 2, 3], [None, 2, 3, 3]], "nominal").value, 3)
0.73
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labelquorum.errors import InputError
from labelquorum.stats import accuracy, alpha, bounds, forecast, gwet, kappa
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Level
from labelquorum.stats.figures import Accuracy, ErrorBounds, Forecast, Statistic
from labelquorum.stats.grouping import factorize
from labelquorum.stats.icc import icc
from labelquorum.stats.intervals import Strata
from labelquorum.stats.kappa import Weights
from labelquorum.stats.tally import Tally, tally
from labelquorum.stats.verdicts import Verdicts
from labelquorum.stats.voting import MAX_RIVALS, Crowd

_SMALL_WHOLE = 2**31  # whole numbers below this are counted into a table, which is faster than sorting them


class _Votes(NamedTuple):
    """The entries of a table that are not missing, by row and then by column."""

    annotator: Ints
    unit: Ints
    code: Ints
    values: NDArray[Any]
    """The distinct entries, rising."""

    def tally(self, classes: int | None = None) -> Tally:
        if classes is not None and classes < len(self.values):
            raise InputError(f"The table holds {len(self.values)} classes, so `classes` cannot be {classes}.")
        return tally(self.unit, self.unit, self.code, classes or len(self.values))[0]

    def numbers(self) -> Floats:
        if self.values.dtype.kind not in "biuf":
            raise InputError("This figure needs an order. Give the table as numbers, with NaN or None for no vote.")
        return self.values.astype(np.float64)


def krippendorff_alpha(table: ArrayLike, level: Level) -> Statistic:
    """There is no default level, since class codes and measurements look alike."""
    _one_of("level", level, get_args(Level))
    votes = _read(table)
    return alpha.alpha(votes.tally(), level, None if level == "nominal" else votes.numbers())


def fleiss_kappa(table: ArrayLike) -> Statistic:
    return kappa.fleiss_kappa(_read(table).tally())


def cohen_kappa(first: ArrayLike, second: ArrayLike, weights: Weights = "none") -> Statistic:
    """Of two annotators' rows, on the units that both voted on. Weights go by rank among the values that occur."""
    _one_of("weights", weights, get_args(Weights))
    unit, one, other, votes = _both(first, second)
    if weights != "none":
        votes.numbers()
    return kappa.cohen_kappa(Strata(unit), one, other, weights).statistics(alpha.ONE_CLASS)[0]


def gwet_ac(table: ArrayLike, weights: Weights = "none", classes: int | None = None) -> Statistic:
    """AC1, or with weights AC2. `classes` counts the classes on offer, if some were never used."""
    _one_of("weights", weights, get_args(Weights))
    votes = _read(table)
    if weights != "none":
        votes.numbers()
    return gwet.gwet_ac(votes.tally(classes), weights)


def intraclass_correlation(table: ArrayLike) -> Statistic:
    """ICC(1,1)."""
    votes = _read(table)
    return icc(votes.tally(), votes.numbers())


def error_bounds(table: ArrayLike, classes: int | None = None) -> ErrorBounds:
    """Smyth's bounds. `classes` counts the classes on offer, if some were never used."""
    votes = _read(table)
    return bounds.error_bounds(votes.tally(classes or max(2, len(votes.values))), "unit")


def accuracies(truth: ArrayLike, answers: ArrayLike, costs: Mapping[Hashable, float] | None = None) -> Accuracy:
    """Naive, balanced and cost-wise accuracy. `costs` maps a true class to the cost of missing it; the default is 1."""
    unit, true, said, votes = _both(truth, answers)
    price = np.array([(costs or {}).get(value, 1.0) for value in votes.values.tolist()], np.float64)
    if not (np.isfinite(price) & (price > 0)).all():
        raise InputError("Every cost must be a number above 0.")
    verdicts = Verdicts(task=unit, unit=unit, who=np.zeros_like(unit), said=said, truth=true, weight=np.ones(len(unit)))
    return accuracy.accuracies(verdicts, Strata(unit), price, accuracy.AGAINST_GOLD)[0]


def voter_forecast(
    table: ArrayLike, target: float = 0.95, blind_share: float | None = None, half_blind_share: float | None = None
) -> Forecast:
    """The accuracy of a plain vote against the number of voters, judging by the votes in the table."""
    _shares(target=target, blind_share=blind_share, half_blind_share=half_blind_share)
    return forecast.forecast(_read(table).tally(), None, target, blind_share, half_blind_share)


def voting_curve(
    voter_accuracy: float,
    target: float = 0.95,
    blind_share: float = 0.0,
    half_blind_share: float = 0.0,
    classes: int = 2,
) -> Forecast:
    """The same for voters of known accuracy, whose wrong votes fall evenly on the other classes."""
    _shares(voter_accuracy=voter_accuracy, target=target, blind_share=blind_share, half_blind_share=half_blind_share)
    if blind_share + half_blind_share > 1:
        raise InputError("blind_share and half_blind_share add up to more than 1. Lower one.")
    if not 2 <= classes <= MAX_RIVALS + 1:
        raise InputError(f"`classes` must be from 2 to {MAX_RIVALS + 1}, not {classes}.")
    crowd = Crowd(accuracy=voter_accuracy, rivals=classes - 1, blind=blind_share, half_blind=half_blind_share)
    return forecast.project(crowd, target)


def _read(table: ArrayLike) -> _Votes:
    try:
        array = np.asarray(table)
        if array.dtype.kind == "U":  # NumPy would have turned a NaN among strings into "nan"
            array = np.asarray(table, object)
    except ValueError:
        raise InputError("The table's rows differ in length. Fill them up with NaN or None.") from None
    if array.ndim != 2:
        raise InputError(f"Give a table of annotators x units, not an array of shape {array.shape}.")
    present = array == array  # false for NaN alone
    if array.dtype.kind == "O":
        present &= np.not_equal(array, np.array(None))
    if isinstance(table, np.ma.MaskedArray):
        present &= ~np.ma.getmaskarray(table)
    index = np.flatnonzero(present)
    entries = array.ravel()[index]
    values, code = _encode(np.array(entries.tolist()) if array.dtype.kind == "O" else entries)
    annotator = index // max(array.shape[1], 1)
    return _Votes(annotator, index - annotator * array.shape[1], code, values)


def _encode(entries: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    if entries.dtype.kind not in "biufU":
        raise InputError("The table must hold numbers or strings, with NaN or None for no vote.")
    if entries.dtype.kind != "U" and len(entries):
        least, most = float(entries.min()), float(entries.max())
        if not np.isfinite([least, most]).all():
            raise InputError("The table holds an infinite number. Use NaN or None for no vote.")
        if max(-least, most) < _SMALL_WHOLE and ((whole := entries.astype(np.int64)) == entries).all():
            values, code = factorize(whole - int(least))
            return values + int(least), code
    return np.unique(entries, return_inverse=True)


def _both(first: ArrayLike, second: ArrayLike) -> tuple[Ints, Ints, Ints, _Votes]:
    """The units that both rows have an entry for, and the two codes."""
    rows = [np.ma.asarray(row, object).filled(np.nan) for row in (first, second)]
    if rows[0].ndim != 1 or rows[0].shape != rows[1].shape:
        raise InputError(f"Give two rows of one length, not arrays of shapes {rows[0].shape} and {rows[1].shape}.")
    votes = _read(rows)
    codes = np.full((2, len(rows[0])), -1)
    codes[votes.annotator, votes.unit] = votes.code
    unit = np.flatnonzero((codes >= 0).all(axis=0))
    return unit, codes[0, unit], codes[1, unit], votes


def _one_of(name: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        raise InputError(f"`{name}` must be one of {', '.join(allowed)}, not {value!r}.")


def _shares(**shares: float | None) -> None:
    for name, share in shares.items():
        if share is not None and not 0 <= share <= 1:
            raise InputError(f"`{name}` must be from 0 to 1, not {share}.")
