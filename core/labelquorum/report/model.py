"""The report's data, as report.json holds it."""

from collections.abc import Mapping
from typing import Literal

import msgspec
from msgspec import Struct

from labelquorum.settings import Settings
from labelquorum.stats.figures import ControlFigures, ErrorBounds, Flag, Statistic

SCHEMA = 1
"""Goes up when a field of report.json is removed or changes its meaning."""

Grade = Literal["good", "fair", "poor", "unknown"]
"""Unknown: too few tasks have been compared to judge."""


class Counts(Struct, frozen=True, kw_only=True):
    """Of tasks, but for `annotators` and `votes`."""

    tasks: int
    annotators: int
    votes: int
    no_vote: int
    single_vote: int
    compared: int
    """With two votes or more."""
    need_review: int
    ties: int
    differ_from_majority: int
    with_gold: int


class TrendPoint(Struct, frozen=True, gc=False):
    start: str
    """The period's first hour or day, in UTC."""
    agreement: Statistic


class Trend(Struct, frozen=True, kw_only=True):
    """Agreement by the time of each task's last vote."""

    period: str | None = None
    points: tuple[TrendPoint, ...] = ()
    reason: str | None = None


class Gold(Struct, frozen=True, kw_only=True):
    """Mean similarity to gold."""

    consensus: Statistic
    """Of a consensus that was made without any gold."""
    annotators: dict[str, Statistic]


class ControlReport(ControlFigures, frozen=True, kw_only=True):
    kind: str
    method: str
    read_as: str | None
    """For texts and numbers: what they were taken for, as the setting of that name spells it."""
    absent: str | None
    """For regions: the class that stands for an object that was not marked."""
    tasks: int
    """That have a vote on this control."""
    mean_score: float | None
    ties: int
    differ_from_majority: int
    distribution: tuple[int, ...]
    """Tasks by agreement: one count for each tenth from 0 to 1, then those in full agreement."""
    trend: Trend
    gold: Gold | None
    models: dict[str, Statistic]
    """Each scored model's mean similarity to the consensus."""

    @property
    def holds_remarks(self) -> bool:
        return self.read_as == "remark"

    @property
    def error_floor(self) -> Statistic:
        return error_floor(self.error_bounds)


def error_floor(bounds: ErrorBounds) -> Statistic:
    return Statistic(bounds.lower, bounds.low, bounds.high, bounds.n, bounds.reason)


class Annotator(Struct, frozen=True, kw_only=True):
    """One person's work on the whole project. Their figures for each control are under that control."""

    name: str
    votes: int
    reviews: int
    median_seconds: Statistic
    prefilled: int
    """Votes that started from another model's prediction."""
    kept_prefill: int
    edited: int
    """Votes that a colleague changed last."""
    not_independent: int
    """Votes that were pre-filled or edited."""
    flags: tuple[Flag, ...]
    coaching: str | None = None
    """What to take up with someone who is flagged or clearly behind the team."""


class Reviews(Struct, frozen=True, kw_only=True):
    """Annotations that were made from our consensus."""

    annotations: int
    tasks: int
    acceptance: Statistic
    """The share of those tasks whose latest review left the consensus as it was."""


class Omission(Struct, frozen=True, kw_only=True):
    reason: str
    count: int
    examples: tuple[str, ...]


class Finding(Struct, frozen=True):
    """The answer to one of a lead's questions."""

    answer: str
    detail: str = ""


class Findings(Struct, frozen=True, kw_only=True):
    grade: Grade
    control: str | None
    """The weakest control, which sets the grade."""
    trust: Finding
    review: Finding
    coaching: Finding
    confusion: Finding
    more_votes: Finding


class Report(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    title: str
    project: int | None
    verdict: Findings
    notices: tuple[str, ...]
    counts: Counts
    controls: dict[str, ControlReport]
    annotators: tuple[Annotator, ...]
    """Those who need coaching come first, the most urgent at the top; then the busiest."""
    reviews: Reviews
    not_independent: int
    """Votes that were pre-filled by another model or edited by a colleague. They are counted."""
    left_out: tuple[Omission, ...]
    unknown_labels: Omission | None
    """Labels that the config does not list. Their votes are counted."""
    not_merged: dict[str, str]
    """Control name -> tag."""
    settings: Settings

    @property
    def graded(self) -> dict[str, ControlReport]:
        """The controls that hold answers, and not remarks."""
        return graded(self.controls)


def graded(controls: Mapping[str, ControlReport]) -> dict[str, ControlReport]:
    return {name: control for name, control in controls.items() if not control.holds_remarks}


def encode_json(report: Report) -> bytes:
    """The content of report.json."""
    return msgspec.json.encode(report)
