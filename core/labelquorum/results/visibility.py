"""Whether `visibleWhen` shows a control, given the other answers on the form."""

from collections.abc import Iterable, Mapping

import msgspec

from labelquorum.results.config import Control
from labelquorum.results.model import Result


class _Chosen(msgspec.Struct):
    choices: list[str | list[str]] = []
    taxonomy: list[list[str]] = []


def is_shown(control: Control, results: Iterable[Result], controls: Mapping[str, Control]) -> bool:
    """Rules about the selected region depend on a click that is not recorded, so they count as met."""
    chosen: dict[str, set[str]] = {}
    for result in results:
        if result.type in ("choices", "taxonomy") and result.from_name != control.name:
            chosen.setdefault(result.from_name, set()).update(_values(result, controls.get(result.from_name)))
    for condition in control.conditions:
        if condition.when not in ("choice-selected", "choice-unselected"):
            continue
        values = chosen.get(condition.control, set()) if condition.control else set().union(*chosen.values())
        selected = not values.isdisjoint(condition.values) if condition.values else bool(values)
        if selected != (condition.when == "choice-selected"):
            return False
    return True


def _values(result: Result, control: Control | None) -> set[str]:
    """A rule may name a choice by its title or by its alias."""
    try:
        value = msgspec.json.decode(result.value, type=_Chosen)
    except (msgspec.DecodeError, UnicodeError):
        return set()  # the control's own reader reports it
    stored = {
        name for path in (*value.choices, *value.taxonomy) for name in ([path] if isinstance(path, str) else path)
    }
    return stored | {option.title for option in (control.options if control else ()) if option.path[-1] in stored}
