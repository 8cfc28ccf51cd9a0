"""Each annotator's work on the whole project, and who needs coaching."""

from collections import Counter
from collections.abc import Iterator, Mapping
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.model import Annotator, ControlReport
from labelquorum.report.wording import counted, percent, quoted
from labelquorum.results.ballots import MODEL, UNNAMED
from labelquorum.stats.figures import AnnotatorFigures, Flag
from labelquorum.stats.habits import copying_predictions, far_faster, time_per_task

# A gap in reliability that is worth a conversation. Among hundreds of people, some fall a little short by chance.
_BEHIND = 0.05
# With fewer tasks, one bad afternoon looks like a habit.
_ENOUGH_TASKS = 10


def annotators(analysis: Analysis, controls: Mapping[str, ControlReport]) -> tuple[Annotator, ...]:
    """Those who need coaching come first, the one who spoils the most votes at the top; then the busiest."""
    people = _work(analysis)
    advice: dict[str, tuple[float, str]] = {p.name: (0.0, _flagged(p.flags[0])) for p in people if p.flags}
    for name, control in controls.items():
        where = f"On {quoted(name)}: " if len(controls) > 1 else ""
        for person, harm, words in _advice(control):
            advice[person] = max(advice.get(person, (0.0, "")), (harm, where + words))
    # A model cannot be coached, and an unnamed author is not one person.
    advice = {name: found for name, found in advice.items() if not name.startswith((MODEL, UNNAMED))}
    coached = [replace(person, coaching=advice[person.name][1]) for person in people if person.name in advice]
    return (
        *sorted(coached, key=lambda person: (-advice[person.name][0], -person.votes)),
        *sorted((person for person in people if person.name not in advice), key=lambda person: -person.votes),
    )


def _work(analysis: Analysis) -> list[Annotator]:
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


def _advice(control: ControlReport) -> Iterator[tuple[str, float, str]]:
    """Who, how many more of their votes are wrong than a typical colleague's would be, and what to tell them."""
    rated = [
        a.reliability.value for a in control.annotators if a.reliability.value is not None and a.tasks >= _ENOUGH_TASKS
    ]
    typical = float(np.median(rated)) if rated else 0.0
    for own in control.annotators:
        value, high = own.reliability.value, own.reliability.high
        gap = 0.0 if value is None else max(0.0, typical - value)
        if own.flags:
            yield own.name, gap * own.tasks, _flagged(own.flags[0])
        elif gap >= _BEHIND and own.tasks >= _ENOUGH_TASKS and high is not None and high < typical:
            yield (
                own.name,
                gap * own.tasks,
                f"Reliability {percent(value)}, against a typical {percent(typical)}.{_habit(own)}",
            )


def _flagged(flag: Flag) -> str:
    return f"{flag.name.capitalize()}. {flag.evidence}"


def _habit(own: AnnotatorFigures) -> str:
    if own.mistakes:
        mistake = own.mistakes[0]
        times = counted(mistake.count, "time")
        return f" Said {quoted(mistake.said)} where the others said {quoted(mistake.others_said)} {times}."
    bias = own.bias
    if bias and bias.value and (bias.low or 0) * (bias.high or 0) > 0:
        return f" Answers {abs(bias.value):.3g} {'higher' if bias.value > 0 else 'lower'} than the others."
    return ""
