"""How annotators work, apart from what they answer: their pace, and what they do with a pre-filled form.

Every function takes one row per annotation, in any order. `annotator` counts from 0 up to `annotators`.
"""

import numpy as np

from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.figures import Flag, Statistic
from labelquorum.stats.flags import NEARLY_ALWAYS, Flags, surprising
from labelquorum.stats.grouping import divide, mean_of_others
from labelquorum.stats.intervals import Estimates, Strata, Z

_FAR_FASTER = 4  # an old hand is twice as fast as a newcomer, but not four times


def time_per_task(annotator: Ints, seconds: Floats, annotators: int) -> list[Statistic]:
    """Each annotator's median, since a tab left open ruins a mean. The interval is that of the order statistics.

    Times that are NaN or not positive were not recorded.
    """
    timed = _timed(seconds)
    annotator, seconds = annotator[timed], seconds[timed]
    ordered = np.append(seconds[np.lexsort((seconds, annotator))], 0.0)
    count = np.bincount(annotator, minlength=annotators)
    start, last = np.cumsum(count) - count, np.maximum(count - 1, 0)
    median = ordered[start + last // 2] / 2 + ordered[start + count // 2] / 2
    outside = np.maximum(np.floor((count + 1 - Z * np.sqrt(count)) / 2) - 1, 0).astype(np.int64)
    estimates = Estimates(median, ordered[start + outside], ordered[start + last - outside], count, count > 0)
    return estimates.statistics(empty="No time was recorded.")


def far_faster(task: Ints, annotator: Ints, seconds: Floats, annotators: int) -> Flags:
    """Those who, on most tasks, took under a quarter of the others' time (its geometric mean) on the same task."""
    timed = _timed(seconds)
    task, annotator, log_time = task[timed], annotator[timed], np.log(seconds[timed])
    others, kept = mean_of_others(task, log_time)
    strata = Strata(task[kept], annotator[kept], annotators)
    share = strata.share((others - log_time)[kept] > np.log(_FAR_FASTER)).value
    flagged = surprising(strata.tasks, share, np.full(annotators, 0.5))
    own, usual = (np.exp(divide(strata.total(side[kept]), strata.tasks)) for side in (log_time, others))
    return {
        a: Flag(
            name="far faster than the rest",
            evidence=f"Took under a quarter of the others' time on {share[a]:.0%} of {strata.tasks[a]:,} shared "
            f"tasks: typically {own[a]:.1f} s against {usual[a]:.1f} s.",
        )
        for a in np.flatnonzero(flagged).tolist()
    }


def copying_predictions(task: Ints, annotator: Ints, unchanged: Bools, annotators: int) -> Flags:
    """Those who nearly always keep a prediction that colleagues correct. Give the pre-filled annotations only."""
    others, kept = mean_of_others(task, unchanged.astype(np.float64))
    strata = Strata(task[kept], annotator[kept], annotators)
    own, usual = strata.share(unchanged[kept]).value, strata.share(others[kept])
    flagged = (own >= NEARLY_ALWAYS) & surprising(strata.tasks, own, usual.high)
    return {
        a: Flag(
            name="copying a prediction",
            evidence=f"Submitted the pre-filled answer unchanged on {own[a]:.0%} of {strata.tasks[a]:,} tasks, "
            f"where the others did so {usual.value[a]:.0%} of the time.",
        )
        for a in np.flatnonzero(flagged).tolist()
    }


def _timed(seconds: Floats) -> Bools:
    return np.isfinite(seconds) & (seconds > 0)
