"""The output of the statistics, as report.json holds it. No figure is ever NaN."""

from msgspec import Struct


class Statistic(Struct, frozen=True, gc=False):
    """A value with its 95% interval and sample size, or the reason why there is none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """Tasks behind the value."""
    reason: str | None = None


class ErrorBounds(Struct, frozen=True, kw_only=True):
    """Smyth's bounds on the mean annotator's error rate."""

    lower: float | None = None
    upper: float | None = None
    low: float | None = None
    """The 95% interval of `lower`."""
    high: float | None = None
    unit: str = ""
    n: int = 0
    """Units with two votes or more."""
    sentence: str = ""
    reason: str | None = None


class Agreement(Struct, frozen=True, kw_only=True):
    pairwise: Statistic
    consensus_share: Statistic
    krippendorff_alpha: Statistic
    level: str
    """Of alpha: nominal, ordinal, interval, ratio, or "distance" for the answers' own."""
    fleiss_kappa: Statistic
    gwet_ac: Statistic
    """AC1, or AC2 on ordered classes."""
    icc: Statistic
    remark: str | None = None
    """Explains figures that mislead, such as a low alpha beside one dominant class."""


class Measure(Struct, frozen=True, kw_only=True):
    """An `evidence.Ratio`, worked out."""

    name: str
    meaning: str
    statistic: Statistic
    label: str | None = None


class LabelFigures(Struct, frozen=True, kw_only=True):
    label: str
    votes: int
    share: float
    agreement: Statistic
    """The chance that a second annotator gives this label where a first one did."""
    krippendorff_alpha: Statistic
    measures: tuple[Measure, ...] = ()


class PairFigures(Struct, frozen=True, kw_only=True, gc=False):
    first: str
    second: str
    shared_tasks: int
    agreement: Statistic
    cohen_kappa: Statistic
    weighted_kappa: Statistic | None = None
    error_floor: Statistic | None = None


class ConfusedPair(Struct, frozen=True, kw_only=True):
    first: str
    second: str
    count: int
    """Pairs of votes that split between these two."""
    share: float
    """Of all pairs of votes that disagree."""
    example_tasks: tuple[int, ...] = ()


class Accuracy(Struct, frozen=True, kw_only=True):
    basis: str
    """Either "against gold" or "estimated"."""
    naive: Statistic
    balanced: Statistic
    cost_wise: Statistic


class Mistake(Struct, frozen=True, kw_only=True):
    said: str
    others_said: str
    count: int
    example_tasks: tuple[int, ...]


class Flag(Struct, frozen=True, kw_only=True):
    name: str
    evidence: str
    """One sentence with the numbers."""


class AnnotatorFigures(Struct, frozen=True, kw_only=True):
    name: str
    tasks: int
    agreement: Statistic
    """Mean similarity to the other votes on the same tasks."""
    reliability: Statistic
    """Judged by the others' votes alone."""
    backed: Statistic | None = None
    """On a single choice: the share of votes that the others' votes point to, or leave open by splitting."""
    accuracy: tuple[Accuracy, ...] = ()
    confusion: tuple[tuple[int, int, float], ...] = ()
    """(class by the others' votes, class given, count), as indexes into `ControlFigures.classes`."""
    mistakes: tuple[Mistake, ...] = ()
    worst_tasks: tuple[int, ...] = ()
    """Where this annotator is furthest from the others."""
    bias: Statistic | None = None
    measures: tuple[Measure, ...] = ()
    flags: tuple[Flag, ...] = ()


class ForecastPoint(Struct, frozen=True):
    voters: int
    exact: float
    normal: float


class Forecast(Struct, frozen=True, kw_only=True):
    """Accuracy of a plain vote against the number of voters."""

    curve: tuple[ForecastPoint, ...] = ()
    voters_now: float | None = None
    ceiling: float | None = None
    target: float | None = None
    voters_needed: int | None = None
    """None if no number will do."""
    voter_accuracy: float | None = None
    blind_share: float | None = None
    half_blind_share: float | None = None
    assumptions: tuple[str, ...] = ()
    sentence: str = ""
    reason: str | None = None


class ControlFigures(Struct, frozen=True, kw_only=True):
    error_bounds: ErrorBounds
    agreement: Agreement
    classes: tuple[str, ...] = ()
    labels: tuple[LabelFigures, ...] = ()
    confusion: tuple[tuple[int, int, float], ...] = ()
    """The annotators' confusion matrices, summed."""
    confused_pairs: tuple[ConfusedPair, ...] = ()
    pairs: tuple[PairFigures, ...] = ()
    """The pairs with the most shared tasks come first."""
    pairs_left_out: int = 0
    pairs_remark: str | None = None
    """Says which pairs of annotators are not listed, if any."""
    annotators: tuple[AnnotatorFigures, ...] = ()
    consensus_accuracy: tuple[Accuracy, ...] = ()
    forecast: Forecast
    measures: tuple[Measure, ...] = ()
