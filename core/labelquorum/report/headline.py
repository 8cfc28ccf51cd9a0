"""Three figures for each control: for the project description, metrics, the terminal and the quality gate."""

from collections.abc import Sequence

from msgspec import Struct

from labelquorum.pipeline.steps import Pipeline
from labelquorum.pipeline.summary import Fit, TaskSummary
from labelquorum.report.model import Report
from labelquorum.stats.figures import Agreement, ErrorBounds, Statistic


class Headline(Struct, frozen=True):
    control: str
    agreement: Statistic
    """The mean similarity of two votes on one task."""
    alpha: Statistic
    error_floor: Statistic
    """The mean annotator is wrong at least this often."""


def headlines(report: Report) -> tuple[Headline, ...]:
    return tuple(_headline(name, c.agreement, c.error_bounds) for name, c in report.controls.items())


def quick_headlines(pipeline: Pipeline, summaries: Sequence[TaskSummary], fit: Fit) -> tuple[Headline, ...]:
    """The same as `headlines`, without merging the tasks or building the rest of the report."""
    raise NotImplementedError


def _headline(control: str, agreement: Agreement, bounds: ErrorBounds) -> Headline:
    floor = Statistic(bounds.lower, bounds.low, bounds.high, bounds.n, bounds.reason)
    return Headline(control, agreement.pairwise, agreement.krippendorff_alpha, floor)
