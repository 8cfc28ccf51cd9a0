"""What the page's scripts draw, cut to a size that stays quick however large the project is."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec
from msgspec import Raw, Struct

from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.cases import case_of
from labelquorum.report.model import Annotator, ControlReport, Report, Trend
from labelquorum.report.tasks import task_by_id, task_link
from labelquorum.stats.figures import AnnotatorFigures, Flag, Forecast, Measure, PairFigures, Statistic

# Tasks shown in full, and their bytes: more than anyone reviews in a day, in a file that can still be mailed.
_QUEUE_TASKS, _QUEUE_BYTES = 500, 1_500_000
_EXAMPLE_TASKS, _EXAMPLE_BYTES = 700, 1_000_000
# Annotators times controls.
_ANNOTATOR_VIEWS = 4_000
# What fits a chart or a matrix across one screen or printed page.
_LABELS = 20
_MATRIX_CLASSES = 12
_MATRIX_ANNOTATORS = 15
_CONFUSED_PAIRS = 6
_EXAMPLES = 3


class Figure(Struct, frozen=True, gc=False):
    """A `Statistic` that has a value, to the digits that the page shows."""

    value: float
    low: float | None
    high: float | None
    n: int


class Matrix(Struct, frozen=True, gc=False):
    names: Sequence[str]
    cells: list[tuple[int, int, float, int]]
    """(row, column, share, count)"""
    of: int
    """How many names there were before the cut."""


class MistakeView(Struct, frozen=True, gc=False):
    said: str
    others_said: str
    count: int
    example_tasks: list[str]


class AnnotatorView(Struct, frozen=True, kw_only=True, gc=False):
    name: str
    tasks: int
    agreement: Figure | None
    reliability: Figure | None
    others: list[tuple[str, Figure, bool]]
    """(title, figure, whether it is a share)"""
    confusion: Matrix | None
    mistakes: list[MistakeView]
    worst_tasks: list[str]
    flags: Sequence[Flag]


class ControlView(Struct, frozen=True, kw_only=True):
    name: str
    agreement: Figure | None
    absent: str | None
    meanings: list[tuple[str, str]]
    """Of the annotators' figures that are particular to this kind of answer."""
    labels: list[tuple[str, Figure]]
    label_count: int
    distribution: Sequence[int]
    trend: Trend
    confusion: Matrix | None
    pairs: Matrix | None
    forecast: Forecast
    annotators: list[AnnotatorView]


class PageData(Struct, frozen=True, kw_only=True):
    review_below: float
    task_link: str | None
    weakest: str | None
    controls: list[ControlView]
    people: Sequence[Annotator]
    queue: list[str]
    """Those that need review, then others with a disagreement; the lowest score first."""
    disputed: int
    """How long the queue was before the cut."""
    cases: dict[int, Raw]
    confused_pairs: int = _CONFUSED_PAIRS


def page_data(analysis: Analysis, report: Report) -> PageData:
    people = report.annotators[: _ANNOTATOR_VIEWS // max(1, len(report.graded))]
    order = {person.name: place for place, person in enumerate(people)}
    controls = [_control(name, control, order) for name, control in report.graded.items()]
    disputed = _disputed(analysis)
    queue = _cases(analysis, disputed, _QUEUE_TASKS, _QUEUE_BYTES)
    wanted = (task for task in _example_tasks(report, controls, order) if task not in queue)
    return PageData(
        review_below=report.settings.review_below,
        task_link=task_link(analysis.source),
        weakest=report.verdict.control,
        controls=controls,
        people=people,
        queue=_ids(queue),
        disputed=len(disputed),
        cases=queue | _cases(analysis, wanted, _EXAMPLE_TASKS, _EXAMPLE_BYTES),
    )


def _disputed(analysis: Analysis) -> list[int]:
    ranked = []
    for task in analysis.summaries:
        if merged := analysis.merged.get(task.id):
            urgent, agreement = analysis.needs_review(task), merged.verdict.agreement
            if urgent or (agreement is not None and agreement < 1):
                ranked.append((not urgent, merged.verdict.score, agreement or 0, task.id))
    return [entry[-1] for entry in sorted(ranked)]


def _example_tasks(report: Report, controls: Sequence[ControlView], order: dict[str, int]) -> Iterator[int]:
    """The most useful first: confused labels, each person's main mistake, then their other examples."""
    for control in report.graded.values():
        yield from (
            task for pair in control.confused_pairs[:_CONFUSED_PAIRS] for task in pair.example_tasks[:_EXAMPLES]
        )
    views = sorted((view for control in controls for view in control.annotators), key=lambda view: order[view.name])
    examples = [[*chain.from_iterable(m.example_tasks for m in view.mistakes), *view.worst_tasks] for view in views]
    for tasks in examples:
        yield from map(int, tasks[:_EXAMPLES])
    yield from map(int, chain.from_iterable(examples))


def _cases(analysis: Analysis, ids: Iterable[int], most: int, room: int) -> dict[int, Raw]:
    cases: dict[int, Raw] = {}
    for number in ids:
        if len(cases) >= most or room <= 0:
            break
        if number not in cases and number in analysis.merged:
            task = task_by_id(analysis, number)
            cases[number] = Raw(msgspec.json.encode(case_of(analysis, task, analysis.merged[number])))
            room -= len(cases[number])
    return cases


def _control(name: str, control: ControlReport, shown: dict[str, int]) -> ControlView:
    rated = [(label.votes, label.label, f) for label in control.labels if (f := _figure(label.agreement))]
    labels = [(label, figure) for _, label, figure in heapq.nlargest(_LABELS, rated, key=lambda entry: entry[0])]
    return ControlView(
        name=name,
        agreement=_figure(control.agreement.pairwise),
        absent=control.absent,
        meanings=sorted({(_title(m), m.meaning) for own in control.annotators for m in own.measures}),
        labels=sorted(labels, key=lambda entry: entry[1].value),
        label_count=len(rated),
        distribution=control.distribution,
        trend=control.trend,
        confusion=_confusion(control.confusion, control.classes),
        pairs=_pairs(control.pairs, control.annotators),
        forecast=control.forecast,
        annotators=[_annotator(figures, control) for figures in control.annotators if figures.name in shown],
    )


def _annotator(own: AnnotatorFigures, control: ControlReport) -> AnnotatorView:
    others = [("Bias", own.bias, False)]
    for accuracy in own.accuracy:
        if accuracy.naive != own.reliability:
            others.append((f"Accuracy, {accuracy.basis}", accuracy.naive, True))
        others.append((f"Balanced accuracy, {accuracy.basis}", accuracy.balanced, True))
        if accuracy.cost_wise.value not in (accuracy.naive.value, accuracy.balanced.value):
            others.append((f"Cost-wise accuracy, {accuracy.basis}", accuracy.cost_wise, True))
    if control.gold:
        others.append(("Similarity to gold", control.gold.annotators.get(own.name), True))
    others += [(_title(measure), measure.statistic, False) for measure in own.measures]
    return AnnotatorView(
        name=own.name,
        tasks=own.tasks,
        agreement=_figure(own.agreement),
        reliability=_figure(own.reliability),
        others=[(title, figure, share) for title, statistic, share in others if (figure := _figure(statistic))],
        confusion=_confusion(own.confusion, control.classes),
        mistakes=[MistakeView(m.said, m.others_said, m.count, _ids(m.example_tasks[:_EXAMPLES])) for m in own.mistakes],
        worst_tasks=_ids(own.worst_tasks[:_EXAMPLES]),
        flags=own.flags,
    )


def _ids(tasks: Iterable[int]) -> list[str]:
    """As text, since JavaScript rounds numbers of 16 digits, which ids taken from a table can be."""
    return list(map(str, tasks))


def _title(measure: Measure) -> str:
    return measure.name.replace("_", " ")


def _confusion(counts: Sequence[tuple[int, int, float]], classes: Sequence[str]) -> Matrix | None:
    rows: dict[int, float] = {}
    weight: dict[int, float] = {}
    for row, column, count in counts:
        rows[row] = rows.get(row, 0) + count
        for code in (row, column):
            weight[code] = weight.get(code, 0) + count
    kept = sorted(heapq.nlargest(_MATRIX_CLASSES, weight, key=weight.__getitem__))
    place = {code: index for index, code in enumerate(kept)}
    cells = [
        (place[row], place[column], round(count / rows[row], 3), round(count))
        for row, column, count in counts
        if round(count) and row in place and column in place
    ]
    return Matrix([classes[code] for code in kept], cells, len(weight)) if cells else None


def _pairs(pairs: Sequence[PairFigures], annotators: Sequence[AnnotatorFigures]) -> Matrix | None:
    shared: Counter[str] = Counter()
    for pair in pairs:
        shared[pair.first] += pair.shared_tasks
        shared[pair.second] += pair.shared_tasks
    place = {name: index for index, (name, _) in enumerate(shared.most_common(_MATRIX_ANNOTATORS))}
    cells = [
        (place[pair.first], place[pair.second], round(pair.agreement.value, 3), pair.shared_tasks)
        for pair in pairs
        if pair.first in place and pair.second in place and pair.agreement.value is not None
    ]
    return Matrix(list(place), cells, len(annotators)) if cells else None


def _figure(statistic: Statistic | None) -> Figure | None:
    if statistic is None or statistic.value is None:
        return None
    low, high = (None if end is None else round(end, 4) for end in (statistic.low, statistic.high))
    return Figure(round(statistic.value, 4), low, high, statistic.n)
