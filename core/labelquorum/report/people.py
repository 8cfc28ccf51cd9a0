"""Each annotator's work on the whole project."""

from collections import Counter

import numpy as np

from labelquorum.answers.rows import places
from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.model import Annotator
from labelquorum.stats.habits import copying_predictions, far_faster, time_per_task


def annotators(analysis: Analysis) -> list[Annotator]:
    voters: list[str] = []
    durations, marked = [], []
    reviews: Counter[str] = Counter()
    for task in analysis.summaries:
        for ballot in task.ballots:
            if ballot.role == "vote":
                if ballot.prefilled or ballot.edited:
                    marked.append((len(voters), ballot.prefilled, ballot.kept_prefill, ballot.edited))
                voters.append(ballot.name)
                durations.append(ballot.seconds or 0.0)
            elif ballot.role == "review":
                reviews[ballot.name] += 1
    ids = np.array([task.id for task in analysis.summaries], np.int64)
    tasks = np.repeat(ids, np.array([task.votes for task in analysis.summaries], np.int64))
    names = sorted({*voters, *reviews})
    who, seconds, size = places(voters, names), np.array(durations, np.float64), len(names)
    rows, *marks = np.array(marked, np.int64).reshape(-1, 4).T
    prefilled, kept, edited = (mark > 0 for mark in marks)
    times = time_per_task(who, seconds, size)
    marked_tasks, whose = tasks[rows], who[rows]
    habits = (
        far_faster(tasks, who, seconds, size),
        copying_predictions(marked_tasks[prefilled], whose[prefilled], kept[prefilled], size),
    )
    total, n_prefilled, n_kept, n_edited, n_dependent = (
        np.bincount(people, minlength=size).tolist()
        for people in (who, whose[prefilled], whose[kept], whose[edited], whose)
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
        for code, name in enumerate(names)
    ]
