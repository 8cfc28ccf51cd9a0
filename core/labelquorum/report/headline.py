"""Three figures for each control: for the project description, metrics, the terminal and the quality gate."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from labelquorum.pipeline.steps import Pipeline, items_of
from labelquorum.pipeline.summary import AnyItem, Fit, TaskSummary
from labelquorum.report.model import Report, error_floor
from labelquorum.stats.describe import headline
from labelquorum.stats.evidence import Evidence
from labelquorum.stats.figures import Agreement, ErrorBounds, Statistic


class Headline(Struct, frozen=True):
    control: str
    agreement: Statistic
    """The mean similarity of two votes on one task."""
    alpha: Statistic
    error_floor: Statistic
    """The mean annotator is wrong at least this often."""


def headlines(report: Report) -> tuple[Headline, ...]:
    return tuple(_headline(name, c.agreement, c.error_bounds) for name, c in report.graded.items())


def quick_headlines(pipeline: Pipeline, summaries: Sequence[TaskSummary], fit: Fit) -> tuple[Headline, ...]:
    """The same as `headlines`, without merging the tasks or building the rest of the report."""
    remarks = pipeline.remarks(fit)
    found = answered(pipeline, summaries, fit)
    return tuple(_headline(name, *headline(evidence)) for name, _, evidence in found if name not in remarks)


def answered(
    pipeline: Pipeline, summaries: Sequence[TaskSummary], fit: Fit
) -> Iterator[tuple[str, list[AnyItem], Evidence]]:
    """Each control with its votes. Relations and second labels appear only if anyone gave some."""
    for name, question in pipeline.form.questions.items():
        if items := items_of(name, summaries):
            yield name, items, question.kind.evidence(items, fit[name])
        elif name not in pipeline.form.implied:
            yield name, items, Evidence(annotators=(), no_classes_reason="Nobody has answered this control.")


def _headline(control: str, agreement: Agreement, bounds: ErrorBounds) -> Headline:
    return Headline(control, agreement.pairwise, agreement.krippendorff_alpha, error_floor(bounds))
