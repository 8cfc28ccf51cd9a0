"""Agreement over time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np

from labelquorum.pipeline.summary import TaskSummary
from labelquorum.report.model import Trend, TrendPoint
from labelquorum.stats.intervals import mean_of

# The finest period is taken whose points are few enough to read and, on average, rest on enough tasks.
_MOST_POINTS = 60
_TASKS_PER_POINT = 20
_PERIODS: dict[str, Callable[[datetime], str]] = {
    "hour": lambda time: f"{time.date()} {time.hour:02}:00",
    "day": lambda time: str(time.date()),
    "week": lambda time: str(time.date() - timedelta(time.weekday())),
    "month": lambda time: str(time.date())[:7],
}
_UP_TO_THE_HOUR = len("2000-01-01T00")


def last_votes(summaries: Sequence[TaskSummary]) -> dict[int, datetime]:
    """The hour of each task's last vote, where it is recorded."""
    hours = {}
    for task in summaries:
        if times := [ballot.time for ballot in task.ballots if ballot.time and ballot.role == "vote"]:
            with suppress(ValueError):
                hours[task.id] = datetime.fromisoformat(max(times)[:_UP_TO_THE_HOUR]).replace(tzinfo=None)
    return hours


def trend(agreements: Mapping[int, float], hours: Mapping[int, datetime]) -> Trend:
    """Both arguments are by task id."""
    tasks = [task for task in agreements if task in hours]
    if not tasks:
        return Trend(reason="No task with two votes has a recorded time.")
    distinct = {hours[task] for task in tasks}
    most = min(_MOST_POINTS, max(2, len(tasks) // _TASKS_PER_POINT))
    by_period = {period: {hour: start(hour) for hour in distinct} for period, start in _PERIODS.items()}
    sizes = {period: len(set(starts.values())) for period, starts in by_period.items()}
    spanned = [period for period, size in sizes.items() if size > 1]
    if not spanned:
        return Trend(reason="All tasks were finished within one hour. An import gives its own time to all annotations.")
    period = next((period for period in spanned if sizes[period] <= most), spanned[-1])
    starts, group = np.unique([by_period[period][hours[task]] for task in tasks], return_inverse=True)
    means = mean_of(np.arange(len(tasks)), np.array([agreements[task] for task in tasks]), group, len(starts))
    return Trend(period=period, points=tuple(map(TrendPoint, starts.tolist(), means)))
