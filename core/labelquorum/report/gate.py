"""The quality gate: thresholds that decide whether a pipeline may go on with these labels."""

import operator
from collections.abc import Sequence

from msgspec import Struct

from labelquorum.errors import InputError
from labelquorum.report.headline import Headline


class Gate(Struct, frozen=True, kw_only=True):
    """A threshold that is unset is not checked."""

    min_agreement: float | None = None
    min_alpha: float | None = None
    max_error_floor: float | None = None
    controls: tuple[str, ...] = ()
    """The controls to check. Empty: all."""

    def __post_init__(self) -> None:
        ranges = (
            ("agreement", self.min_agreement, 0),
            ("alpha", self.min_alpha, -1),
            ("the error floor", self.max_error_floor, 0),
        )
        for figure, threshold, lowest in ranges:
            if threshold is not None and not lowest <= threshold <= 1:
                raise InputError(f"The threshold on {figure} is {threshold}. Give a number from {lowest} to 1.")


def failures(gate: Gate, headlines: Sequence[Headline]) -> list[str]:
    """One sentence for each threshold that a control misses. A figure that is undefined misses its threshold."""
    known = [headline.control for headline in headlines]
    for name in gate.controls:
        if name not in known:
            raise InputError(f"The quality gate names the control {name!r}. Use one of: {', '.join(known)}.")
    if not headlines and gate != Gate():
        return ["No control is merged, so no threshold can be checked."]
    found = []
    for headline in headlines:
        if gate.controls and headline.control not in gate.controls:
            continue
        checks = (
            ("agreement", headline.agreement, gate.min_agreement, operator.lt, "below"),
            ("alpha", headline.alpha, gate.min_alpha, operator.lt, "below"),
            ("the error floor", headline.error_floor, gate.max_error_floor, operator.gt, "above"),
        )
        for figure, statistic, threshold, misses, side in checks:
            if threshold is None:
                continue
            if statistic.value is None:
                found.append(f"{headline.control}: {figure} is undefined. {statistic.reason}")
            elif misses(statistic.value, threshold):
                found.append(f"{headline.control}: {figure} is {statistic.value:.4f}, {side} {threshold:g}.")
    return found
