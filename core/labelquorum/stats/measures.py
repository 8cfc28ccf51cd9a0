"""The ratios that are particular to a kind of answer, worked out."""

from labelquorum.stats.evidence import Ratio
from labelquorum.stats.figures import Measure
from labelquorum.stats.intervals import ROUNDING, Strata

_EMPTY = "No task gives this figure."
_ONE_TASK = "It takes two tasks."


class Distance(Ratio, frozen=True, kw_only=True):
    """A mean distance, which is no share even where it stays below 1."""


def measures(ratio: Ratio, annotators: int) -> list[Measure]:
    """One for each annotator if the ratio names them, else one for the team."""
    strata = Strata(ratio.task) if ratio.annotator is None else Strata(ratio.task, ratio.annotator, annotators)
    is_share = ((ratio.numerator >= 0) & (ratio.numerator <= ratio.denominator * (1 + ROUNDING))).all()
    if isinstance(ratio, Distance):
        estimates = strata.mean(ratio.numerator, ratio.denominator)
        estimates = estimates._replace(low=estimates.low.clip(0))
    else:
        estimates = (strata.share if is_share else strata.mean)(ratio.numerator, ratio.denominator)
    return [
        Measure(name=ratio.name, meaning=ratio.meaning, statistic=statistic, label=ratio.label)
        for statistic in estimates.statistics(_ONE_TASK, _EMPTY)
    ]
