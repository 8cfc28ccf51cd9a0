"""The CSV files. docs/report.md lists their columns."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import BinaryIO

import msgspec

from labelquorum.pipeline.analysis import Analysis
from labelquorum.pipeline.final import is_single_vote
from labelquorum.pipeline.steps import items_of
from labelquorum.pipeline.summary import Merged
from labelquorum.report.model import ControlReport, Report
from labelquorum.report.tasks import label_studio_address, task_link
from labelquorum.stats.figures import Accuracy, Measure, Statistic

Cell = str | float | None
Rows = Iterator[Sequence[Cell]]

# A spreadsheet runs a cell that starts like this, unless it is only a number with a sign.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?(e[+-]?\d+)?\Z)([\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_DECIMALS = 4
# Rows whose cells are checked together, column by column.
_BATCH = 1_000
_BASES = {"estimated": "estimated", "against gold": "gold"}


def write_csv(rows: Iterable[Sequence[Cell]], file: BinaryIO) -> None:
    """A header and rows, as UTF-8 with the mark that Excel needs to see it as such."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer, remaining = csv.writer(text), iter(rows)
    writer.writerow(_inert_cells(next(remaining)))
    while batch := list(islice(remaining, _BATCH)):
        writer.writerows(zip(*map(_inert_cells, zip(*batch, strict=True)), strict=True))
    text.detach()


def _inert_cells(cells: Sequence[Cell]) -> Sequence[Cell]:
    changed: dict[Cell, str] = {c: f"'{c}" for c in set(cells) if isinstance(c, str) and _FORMULA.match(c)}
    return [changed.get(cell, cell) for cell in cells] if changed else cells


def _tasks(analysis: Analysis, report: Report) -> Rows:
    names = list(report.controls)
    regions = analysis.pipeline.form.regions
    yield (
        *("task", "votes", "score", "agreement", "needs_review", "single_vote", "tie", "differs_from_majority"),
        *("reviewed", "link"),
        *(f"{name}.{c}" for name in names for c in ("regions" if name in regions else "answer", "score", "agreement")),
    )
    linked = label_studio_address(analysis.source) is not None
    for task in analysis.summaries:
        reviewed, link = task.review is not None, task_link(analysis.source, task) if linked else None
        merged = analysis.merged.get(task.id)
        if merged is None:
            yield task.id, 0, None, None, False, False, False, False, reviewed, link, *[None] * (3 * len(names))
            continue
        whole = merged.verdict
        row: list[Cell] = [
            *(task.id, task.votes, whole.score, _rounded(whole.agreement), analysis.needs_review(task)),
            *(is_single_vote(merged), whole.tie, whole.differs_from_majority, reviewed, link),
        ]
        for name in names:
            verdict = merged.questions.get(name)
            if verdict is None:
                row += _answer(merged, name) if report.controls[name].holds_remarks else None, None, None
            else:
                answer = sum(r.from_name == name for r in merged.result) if name in regions else _answer(merged, name)
                row += answer, verdict.score, _rounded(verdict.agreement)
        yield row


def _answer(merged: Merged, name: str) -> str:
    return " | ".join([_value_in_words(bytes(r.value), r.type) for r in merged.result if r.from_name == name])


@lru_cache(maxsize=1024)
def _value_in_words(value: bytes, tag: str) -> str:
    fields = msgspec.json.decode(value, type=dict[str, object])
    answer = fields.get(tag, fields.get("text", fields.get("selected", "")))
    entries = answer if isinstance(answer, list) else [answer]
    return ", ".join(" > ".join(map(str, entry)) if isinstance(entry, list) else str(entry) for entry in entries)


def _annotators(analysis: Analysis, report: Report) -> Rows:
    measures = _measure_names(a.measures for control in report.controls.values() for a in control.annotators)
    yield (
        *("annotator", "control", "tasks", *_spread("agreement"), *_spread("reliability"), *_spread("bias")),
        *(f"{basis}_{kind}_accuracy" for basis in _BASES.values() for kind in ("naive", "balanced", "cost_wise")),
        *("gold_similarity", "gold_tasks", *measures),
        *("votes", "reviews", "median_seconds", "prefilled", "edited", "flags", "evidence", "coaching"),
    )
    figures = {name: {a.name: a for a in control.annotators} for name, control in report.controls.items()}
    for person in report.annotators:
        work = person.votes, person.reviews, _rounded(person.median_seconds.value), person.prefilled, person.edited
        rows = [(name, found[person.name]) for name, found in figures.items() if person.name in found]
        if not rows:
            yield person.name, None, 0, *[None] * (17 + len(measures)), *work, None, None, None
        for name, own in rows:
            gold = report.controls[name].gold
            similarity = gold.annotators.get(person.name, Statistic()) if gold else Statistic()
            flags = (*own.flags, *person.flags)
            yield (
                *(person.name, name, own.tasks, *_cells(own.agreement), *_cells(own.reliability), *_cells(own.bias)),
                *_accuracies(own.accuracy),
                *(_rounded(similarity.value), similarity.n, *_measured(own.measures, measures), *work),
                *(", ".join(flag.name for flag in flags), " ".join(flag.evidence for flag in flags), person.coaching),
            )


def _controls(analysis: Analysis, report: Report) -> Rows:
    yield "control", "figure", "value", "low", "high", "n", "reason"
    for name, control in report.graded.items():
        for figure, statistic in _figures(control):
            yield name, figure, *_cells(statistic), statistic.n, statistic.reason


def _figures(control: ControlReport) -> Iterator[tuple[str, Statistic]]:
    agreement, bounds, forecast = control.agreement, control.error_bounds, control.forecast
    yield from ((name, s) for name, s in msgspec.structs.asdict(agreement).items() if isinstance(s, Statistic))
    yield "error_lower_bound", control.error_floor
    yield "error_upper_bound", Statistic(bounds.upper, n=bounds.n, reason=bounds.reason)
    yield from ((measure.name, measure.statistic) for measure in control.measures)
    for accuracy in control.consensus_accuracy:
        for kind in ("naive", "balanced", "cost_wise"):
            yield f"consensus_{_BASES[accuracy.basis]}_{kind}_accuracy", getattr(accuracy, kind)
    if control.gold:
        yield "consensus_gold_similarity", control.gold.consensus
    yield from ((f"{model} similarity", statistic) for model, statistic in control.models.items())
    yield "forecast_ceiling", Statistic(forecast.ceiling, n=bounds.n, reason=forecast.reason)
    yield from ((f"forecast_{point.voters}_voters", Statistic(point.exact, n=bounds.n)) for point in forecast.curve)


def _labels(analysis: Analysis, report: Report) -> Rows:
    measures = _measure_names(label.measures for control in report.controls.values() for label in control.labels)
    yield "control", "label", "votes", "share", "tasks", *_spread("agreement"), *_spread("alpha"), *measures
    for name, control in report.controls.items():
        for label in control.labels:
            yield (
                *(name, label.label, label.votes, _rounded(label.share), label.agreement.n, *_cells(label.agreement)),
                *(*_cells(label.krippendorff_alpha), *_measured(label.measures, measures)),
            )


def _confusions(analysis: Analysis, report: Report) -> Rows:
    yield "control", "first", "second", "count", "share", "example_tasks"
    for name, control in report.controls.items():
        for pair in control.confused_pairs:
            yield (
                name,
                pair.first,
                pair.second,
                pair.count,
                _rounded(pair.share),
                " ".join(map(str, pair.example_tasks)),
            )


def _pairs(analysis: Analysis, report: Report) -> Rows:
    figures = ("agreement", "cohen_kappa", "weighted_kappa", "error_floor")
    yield "control", "first", "second", "shared_tasks", *(column for figure in figures for column in _spread(figure))
    for name, control in report.controls.items():
        for pair in control.pairs:
            yield (
                *(name, pair.first, pair.second, pair.shared_tasks, *_cells(pair.agreement)),
                *(*_cells(pair.cohen_kappa), *_cells(pair.weighted_kappa), *_cells(pair.error_floor)),
            )


def _remarks(analysis: Analysis, report: Report) -> Rows:
    yield "task", "control", "annotator", "remark"
    for name in analysis.pipeline.remarks(analysis.fit):
        kind = analysis.pipeline.form.questions[name].kind
        for item in items_of(name, analysis.summaries):
            for voter, remark in zip(item.voters, kind.sketch(item.summary), strict=True):
                yield item.task, name, voter, remark.text
    yield from ((task.id, *note) for task in analysis.summaries for note in task.notes)


@lru_cache(maxsize=1024, typed=True)
def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _DECIMALS) + 0  # never -0.0


def _spread(column: str) -> tuple[str, str, str]:
    return column, f"{column}_low", f"{column}_high"


def _cells(statistic: Statistic | None) -> tuple[Cell, Cell, Cell]:
    if statistic is None or statistic.value is None:
        return None, None, None
    return _rounded(statistic.value), _rounded(statistic.low), _rounded(statistic.high)


def _accuracies(accuracies: Sequence[Accuracy]) -> Iterator[Cell]:
    found = {accuracy.basis: (accuracy.naive, accuracy.balanced, accuracy.cost_wise) for accuracy in accuracies}
    return (_rounded(statistic.value) for basis in _BASES for statistic in found.get(basis, [Statistic()] * 3))


def _measure_names(groups: Iterable[Sequence[Measure]]) -> list[str]:
    return sorted({measure.name for measures in groups for measure in measures})


def _measured(measures: Sequence[Measure], names: Sequence[str]) -> list[Cell]:
    values = {measure.name: measure.statistic.value for measure in measures}
    return [_rounded(values.get(name)) for name in names]


TABLES: dict[str, Callable[[Analysis, Report], Rows]] = {
    "tasks.csv": _tasks,
    "annotators.csv": _annotators,
    "controls.csv": _controls,
    "labels.csv": _labels,
    "confusions.csv": _confusions,
    "pairs.csv": _pairs,
    "remarks.csv": _remarks,
}
