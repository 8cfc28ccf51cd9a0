"""Each annotator's work on the whole project."""

from collections import Counter
from operator import attrgetter

import numpy as np

from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.model import Annotator
from labelquorum.stats.habits import copying_predictions, far_faster, time_per_task


def annotators(analysis: Analysis) -> list[Annotator]:
    votes = [ballot for task in analysis.summaries for ballot in task.ballots if ballot.role == "vote"]
    tasks = np.array([task.id for task in analysis.summaries for b in task.ballots if b.role == "vote"], np.int64)
    reviews = Counter(b.name for task in analysis.summaries if task.review for b in task.ballots if b.role == "review")
    voters = list(map(attrgetter("name"), votes))
    codes = {name: code for code, name in enumerate(sorted({*voters, *reviews}))}
    who, size = np.fromiter(map(codes.__getitem__, voters), np.int64, len(votes)), len(codes)
    seconds = np.fromiter((ballot.seconds or 0 for ballot in votes), np.float64, len(votes))
    prefilled, kept, edited = (
        np.fromiter(map(attrgetter(field), votes), np.bool_, len(votes))
        for field in ("prefilled", "kept_prefill", "edited")
    )
    times = time_per_task(who, seconds, size)
    habits = (
        far_faster(tasks, who, seconds, size),
        copying_predictions(tasks[prefilled], who[prefilled], kept[prefilled], size),
    )
    total, n_prefilled, n_kept, n_edited, n_dependent = (
        np.bincount(rows, minlength=size).tolist()
        for rows in (who, who[prefilled], who[kept], who[edited], who[prefilled | edited])
    )
    return [
        Annotator(
            name=name,
            votes=total[code],
            reviews=reviews[name],
            median_seconds=times[code],
            prefilled=n_prefilled[code],
            kept_prefill=n_kept[code],
            edited=n_edited[code],
            not_independent=n_dependent[code],
            flags=tuple(flags[code] for flags in habits if code in flags),
        )
        for name, code in codes.items()
    ]
