"""What was left out, and what else a reader must know before trusting the figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from labelquorum.answers.protocol import MALFORMED, UNKNOWN_LABEL, Reading
from labelquorum.pipeline.analysis import Analysis
from labelquorum.pipeline.form import UNKNOWN_CONTROL
from labelquorum.pipeline.panel import PANEL
from labelquorum.report.model import Annotator, Counts, Omission
from labelquorum.report.tasks import task_link
from labelquorum.report.wording import counted, encodable, quoted
from labelquorum.results.ballots import COPIED, MODEL, SUPERSEDED, UNNAMED
from labelquorum.results.model import GOLD, LeftOut

LEFT_EMPTY = "A question that a colleague answered was left empty, which is no vote"

# Enough to find the cause; the count tells the rest.
_EXAMPLES = 10
_EXAMPLE_LENGTH = 300
# From this share of the votes, a fault belongs at the top of the report and not only in its notes.
_MANY = 0.05
_MISFITS = {
    MALFORMED: "could not be read",
    UNKNOWN_CONTROL: "named an unknown control",
    UNKNOWN_LABEL: "named an unknown label",
}
_READINGS = {
    "transcript": ("transcripts", "They are merged word by word."),
    "free-text": ("free text", "The most central one is taken, and agreement compares words, not meaning."),
    "remark": ("remarks", "They enter no grade, score or queue, and remarks.csv lists them."),
    "typed": ("typed values", "They are voted on, and agree only if they are equal."),
    "scale": ("a scale", "The median is taken."),
    "measurement": ("measurements", "They are averaged."),
}


def omissions(analysis: Analysis) -> list[Omission]:
    """By reason, the most frequent first."""
    counts: Counter[str] = Counter()
    examples: dict[str, dict[str, str]] = {}
    located = [
        ("", analysis.source.left_out),
        *((f"Task {t.id}", t.left_out) for t in analysis.summaries if t.left_out),
    ]
    for place, entries in chain(located, _left_empty(analysis)):
        for entry in sorted(entries, key=lambda entry: entry.detail):
            counts[entry.reason] += 1
            # Keyed by detail, so that the examples differ from each other.
            shown = examples.setdefault(entry.reason, {})
            if len(shown) < _EXAMPLES:
                example = ": ".join(filter(None, (place, entry.detail.replace(GOLD, "gold"))))
                shown.setdefault(entry.detail, encodable(example[:_EXAMPLE_LENGTH]))
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return [Omission(reason=reason, count=count, examples=tuple(examples[reason].values())) for reason, count in ranked]


def _left_empty(analysis: Analysis) -> Iterator[tuple[str, Sequence[LeftOut]]]:
    remarks = analysis.pipeline.remarks(analysis.fit)
    for task in analysis.summaries:
        for name, items in task.items.items():
            for item in items:
                if item.blank and name not in remarks:
                    yield f"Task {task.id}", [LeftOut(LEFT_EMPTY, name)] * item.blank


def notices(
    analysis: Analysis, counts: Counts, people: Sequence[Annotator], left_out: Sequence[Omission]
) -> Iterator[str]:
    voters = [person for person in people if person.votes]
    yield from analysis.source.notices
    yield from _misfits(left_out, counts)
    yield from _on_overlap(analysis, counts, voters, left_out)
    yield from _on_authors(voters, counts)
    if copies := sum(omission.count for omission in left_out if omission.reason == COPIED):
        yield f"{counted(copies, 'annotation')} began as a copy of a colleague's. A copy is no independent vote."
    if any(person.name == PANEL for person in voters):
        yield f'Beside people, the voting models cast one vote together, as the "{PANEL}": their most central answer.'
    yield from _on_readings(analysis)
    yield from _on_options(analysis, counts)


def _on_overlap(
    analysis: Analysis, counts: Counts, voters: Sequence[Annotator], left_out: Sequence[Omission]
) -> Iterator[str]:
    superseded = sum(omission.count for omission in left_out if omission.reason == SUPERSEDED)
    if not voters:
        yield "No task has a vote yet."
    elif len(voters) == 1:
        yield f"There is only one annotator ({voters[0].name}), so agreement cannot be measured."
        if superseded:
            yield (
                f"All annotations have the same author, so only the latest on each task counts and "
                f"{counted(superseded, 'annotation')} had to be left out. If different people made them and an import "
                "lost their names, export each person's work to a file of its own and analyse the files together."
            )
    elif not counts.compared and any(task.votes > 1 for task in analysis.summaries):
        yield "Some tasks have several annotations, but no question has two answers that can be compared."
    elif not counts.compared:
        yield (
            "No task has more than one vote: the overlap is 1, Label Studio's default. "
            "`labelquorum connect PROJECT --overlap 3` gives each task to three people. "
            "If files do hold a task several times, name the column or field that identifies it with --join-key."
        )
    elif len(voters) == 2:
        yield "Two annotators cannot be ranked: where they differ, nothing shows who is right. A third vote would."


def _on_authors(voters: Sequence[Annotator], counts: Counts) -> Iterator[str]:
    spellings = Counter(person.name.casefold() for person in voters)
    if alike := sorted(person.name for person in voters if spellings[person.name.casefold()] > 1):
        yield f"Names that differ only in case count as different people: {', '.join(alike[:_EXAMPLES])}."
    if unnamed := sum(person.votes for person in voters if person.name.startswith(UNNAMED)):
        yield (
            f"{counted(unnamed, 'vote')} came with no author. They are named unnamed 1, unnamed 2 and so on in "
            "each task; the same name on two tasks need not be the same person."
        )
    if dependent := sum(person.not_independent for person in voters):
        yield (
            f"{counted(dependent, 'vote')} of {counts.votes:,} started from another model's prediction or were edited "
            "by a colleague. They are counted, but they are not independent, so agreement may look better than it is."
        )


def _on_readings(analysis: Analysis) -> Iterator[str]:
    names: dict[Reading, list[str]] = {}
    for name, reading in analysis.pipeline.readings(analysis.fit).items():
        if any(name in task.items for task in analysis.summaries):
            names.setdefault(reading, []).append(name)
    for reading, own in names.items():
        what, effect = _READINGS[reading.name]
        yield (
            f"The answers to {', '.join(map(quoted, own))} are read as {what}, since {reading.reason}. {effect} "
            "The setting read_as changes this."
        )


def _on_options(analysis: Analysis, counts: Counts) -> Iterator[str]:
    settings = analysis.pipeline.settings
    if analysis.source.label_studio_url and not any(task_link(analysis.source, t) for t in analysis.summaries):
        yield "Tasks are not linked to Label Studio, since the files do not name their project. A JSON export does."
    if settings.costs:
        yield (
            f"With the costs set for {', '.join(map(quoted, settings.costs))}, a costly label can win with fewer "
            "votes. Its score is still the chance that it is right, and may be low."
        )
    if settings.gold_annotator and not counts.with_gold:
        yield f"The gold annotator, {settings.gold_annotator}, has no annotation. Check the address or id."
    if settings.voting_models or settings.scored_models:
        seen = {ballot.name for task in analysis.summaries for ballot in task.ballots}
        for version in (*settings.voting_models, *settings.scored_models):
            if MODEL + version not in seen:
                yield f"No prediction has the model version {version}, which the settings name."


def _misfits(left_out: Sequence[Omission], counts: Counts) -> Iterator[str]:
    """What points to the wrong config, if there is enough of it to move the figures."""
    for omission in left_out:
        if omission.reason in _MISFITS and omission.count >= _MANY * counts.votes:
            yield (
                f"{counted(omission.count, 'result')} {_MISFITS[omission.reason]} (such as {omission.examples[0]}). "
                "Check that the labeling config belongs to these annotations."
            )
