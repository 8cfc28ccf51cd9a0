"""DateTime: a vote among the dates that were given. A mean would be a date that nobody saw."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import msgspec
import numpy as np
from msgspec import Struct

from labelquorum.answers.choice import ChoiceItem, ChoiceKind, Choosers
from labelquorum.answers.options import Path
from labelquorum.results.model import Result
from labelquorum.stats.arrays import Floats
from labelquorum.stats.evidence import Evidence, Numbers

NO_CLASSES = "Dates have no fixed set of classes."

# What the editor stores when the config names no format, by the attribute `only`.
_FORMATS = {"date": "%Y-%m-%d", "time": "%H:%M", "month": "%B", "year": "%Y"}
_DATE_AND_TIME = "%Y-%m-%dT%H:%M"
_SECONDS_A_DAY = 86_400


class _Value(Struct):
    datetime: str | None


class DateKind(ChoiceKind):
    name = "date"
    _fixed_classes = False

    def evidence(self, items: Sequence[ChoiceItem], model: Choosers) -> Evidence:
        """In days if every vote fits the format, and else as classes."""
        evidence = super().evidence(items, model)
        votes = evidence.classes
        assert votes is not None
        days = self._scale([(name,) for name in votes.names])
        if days is None:
            return evidence
        numbers = Numbers(task=votes.task, unit=votes.unit, annotator=votes.annotator, value=days[votes.code])
        return Evidence(annotators=evidence.annotators, no_classes_reason=NO_CLASSES, numbers=numbers)

    def _parse(self, result: Result) -> Path | None:
        text = (msgspec.json.decode(result.value, type=_Value).datetime or "").strip()
        return (text,) if text else None

    def _value(self, path: Path) -> Mapping[str, object]:
        return {"datetime": path[0]}

    def _scale(self, classes: Sequence[Path]) -> Floats | None:
        attributes = self.control.attributes
        layout = attributes.get("format") or _FORMATS.get(attributes.get("only", ""), _DATE_AND_TIME)
        days = np.array([_days(path[0], layout) for path in classes])
        return None if np.isnan(days).any() else days


@lru_cache(maxsize=100_000)
def _days(text: str, layout: str) -> float:
    """Since 1970; NaN if the text is no date."""
    with suppress(ValueError, re.error):  # a layout that repeats a field gives re.error
        return _in_days(datetime.strptime(text, layout))
    with suppress(ValueError):
        return _in_days(datetime.fromisoformat(text))
    return np.nan


def _in_days(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _SECONDS_A_DAY
