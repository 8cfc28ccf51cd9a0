"""The statistics on plain tables, for notebooks. A table is annotators x units, with NaN or None for no vote.

>>> round(krippendorff_alpha([[1, 2, 3, 3], [1, 2, 2, 3], [None, 2, 3, 3]], "nominal").value, 3)
0.737
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import get_args

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from labelquorum.errors import InputError
from labelquorum.stats import accuracy, alpha, bounds, forecast, gwet, kappa
from labelquorum.stats.evidence import Level
from labelquorum.stats.figures import Accuracy, ErrorBounds, Forecast, Statistic
from labelquorum.stats.icc import icc
from labelquorum.stats.intervals import Strata
from labelquorum.stats.kappa import Weights
from labelquorum.stats.table_reading import as_numbers, count_table, shared_units
from labelquorum.stats.tally import Tally
from labelquorum.stats.verdicts import Verdicts
from labelquorum.stats.voting import MAX_RIVALS, Crowd


def krippendorff_alpha(table: ArrayLike, level: Level) -> Statistic:
    """There is no default level, since class codes and measurements look alike."""
    _one_of("level", level, get_args(Level))
    tally, values = count_table(table)
    return alpha.alpha(tally, level, None if level == "nominal" else as_numbers(values))


def fleiss_kappa(table: ArrayLike) -> Statistic:
    return kappa.fleiss_kappa(count_table(table)[0])


def cohen_kappa(first: ArrayLike, second: ArrayLike, weights: Weights = "none") -> Statistic:
    """Of two annotators' rows, on the units that both voted on. Weights go by rank among the values that occur."""
    _one_of("weights", weights, get_args(Weights))
    unit, one, other, values = shared_units(first, second)
    if weights != "none":
        as_numbers(values)
    return kappa.cohen_kappa(Strata(unit), one, other, weights).statistics(alpha.ONE_CLASS)[0]


def gwet_ac(table: ArrayLike, weights: Weights = "none", classes: int | None = None) -> Statistic:
    """AC1, or with weights AC2. `classes` counts the classes on offer, if some were never used."""
    _one_of("weights", weights, get_args(Weights))
    tally, values = count_table(table)
    if weights != "none":
        as_numbers(values)
    return gwet.gwet_ac(_offering(tally, classes), weights)


def intraclass_correlation(table: ArrayLike) -> Statistic:
    """ICC(1,1)."""
    tally, values = count_table(table)
    return icc(tally, as_numbers(values))


def error_bounds(table: ArrayLike, classes: int | None = None) -> ErrorBounds:
    """Smyth's bounds. `classes` counts the classes on offer, if some were never used."""
    return bounds.error_bounds(_offering(count_table(table)[0], classes), "unit")


def accuracies(truth: ArrayLike, answers: ArrayLike, costs: Mapping[Hashable, float] | None = None) -> Accuracy:
    """Naive, balanced and cost-wise accuracy. `costs` maps a true class to the cost of missing it; the default is 1."""
    unit, true, said, values = shared_units(truth, answers)
    if costs and len(values) and not costs.keys() & set(values.tolist()):
        raise InputError(f"`costs` names {list(costs)}, but the classes are {values.tolist()}. Use those names.")
    price = np.array([(costs or {}).get(value, 1.0) for value in values.tolist()], np.float64)
    if not (np.isfinite(price) & (price > 0)).all():
        raise InputError("Every cost must be a number above 0.")
    verdicts = Verdicts(task=unit, unit=unit, who=np.zeros_like(unit), said=said, truth=true, weight=np.ones(len(unit)))
    return accuracy.accuracies(verdicts, Strata(unit), price, accuracy.AGAINST_GOLD)[0]


def voter_forecast(
    table: ArrayLike, target: float = 0.95, blind_share: float | None = None, half_blind_share: float | None = None
) -> Forecast:
    """The accuracy of a plain vote against the number of voters, judging by the votes in the table."""
    _shares(target=target, blind_share=blind_share, half_blind_share=half_blind_share)
    return forecast.forecast(count_table(table)[0], None, target, blind_share, half_blind_share)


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


def _offering(tally: Tally, classes: int | None) -> Tally:
    if classes is not None and classes < tally.classes:
        raise InputError(f"The table holds {tally.classes} classes, so `classes` cannot be {classes}.")
    return replace(tally, classes=classes or max(2, tally.classes))


def _one_of(name: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        raise InputError(f"`{name}` must be one of {', '.join(allowed)}, not {value!r}.")


def _shares(**shares: float | None) -> None:
    for name, share in shares.items():
        if share is not None and not 0 <= share <= 1:
            raise InputError(f"`{name}` must be from 0 to 1, not {share}.")
