"""The form's rules: which controls the editor shows and submits, given the other answers.

They follow Visibility.js, PerRegion.js and `canBeSubmitted` in Result.js of Label Studio's editor.
"""

from collections.abc import Iterable, Mapping, Sequence

import msgspec
from msgspec import Raw

from labelquorum.results.config import Condition, Control
from labelquorum.results.model import Result

# The editor ignores `visibleWhen` on any other tag, such as Rating or Number.
_CAN_HIDE = ("view", "choices", "taxonomy", "textarea")
_CHOOSERS = ("choices", "taxonomy")

_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_options = msgspec.json.Decoder(list[str | list[str]] | str).decode


def is_tick_box(control: Control) -> bool:
    """Whether the control is one optional box, so that leaving it empty answers "no"."""
    fixed = len(control.options) == 1 and "value" not in control.attributes
    return control.tag == "choices" and fixed and not control.flag("required")


class FilledForm:
    """One annotation or consensus, whose answers decide what else the form asks."""

    def __init__(self, results: Iterable[Result], controls: Mapping[str, Control]) -> None:
        self._controls = controls
        self._by_control: dict[str, list[Result]] = {}
        self._by_region: dict[str, list[Result]] = {}
        for result in results:
            self._by_control.setdefault(result.from_name, []).append(result)
            self._by_region.setdefault(str(result.id), []).append(result)

    def shows(
        self, control: Control, image: int | None = None, region: str | None = None, asking: tuple[str, ...] = ()
    ) -> bool:
        """`region` is the id that a perRegion control is asked of. `asking` names the controls that depend on it."""
        if not control.flag("perregion"):
            region = None
        elif region is not None and not self._has_label(region, control.attributes.get("whenlabelvalue", "")):
            return False
        asking = (*asking, control.name)
        return all(self._meets(rule, image, region, asking) for rule in control.conditions if rule.tag in _CAN_HIDE)

    def _meets(self, rule: Condition, image: int | None, region: str | None, asking: tuple[str, ...]) -> bool:
        if rule.when == "region-selected" and region is not None:
            labelled_by = {result.from_name for result in self._by_region.get(region, ())}
            return (not rule.control or rule.control in labelled_by) and self._has_label(region, rule.labels)
        if rule.when not in ("choice-selected", "choice-unselected", ""):
            return True  # it depends on a click that is not recorded
        names, wanted = [rule.control] if rule.control else list(self._controls), rule.values
        if rule.when and not rule.control and rule.tag == "view":
            # Such a View reacts to any Choices at all, whatever value it names.
            names, wanted = [name for name in names if self._controls[name].tag == "choices"], ()
        chosen = set().union(*(self._chosen(name, image, region, asking) for name in names))
        selected = not chosen.isdisjoint(wanted) if wanted else bool(chosen)
        return selected != (rule.when == "choice-unselected")

    def _chosen(self, name: str, image: int | None, region: str | None, asking: tuple[str, ...]) -> set[str]:
        """The titles and aliases that are chosen in one control. Of a path only the leaf counts."""
        control = self._controls.get(name)
        if control is None or control.tag not in _CHOOSERS or name in asking:
            return set()
        results: Sequence[Result] = self._by_control.get(name, ())
        if region is not None and control.flag("perregion"):
            results = [result for result in self._by_region.get(region, ()) if result.from_name == name]
        elif image is not None and control.flag("peritem"):
            results = [result for result in results if (result.item_index or 0) == image]
        if not results or not self.shows(control, image, region, asking):
            return set()
        stored = {leaf for result in results for leaf in _leaves(result, control.tag)}
        return stored | {option.title for option in control.options if option.path[-1] in stored}

    def _has_label(self, region: str, wanted: str) -> bool:
        """`wanted` is one label, which may hold a comma, or a list of them. Empty stands for any."""
        if not wanted:
            return True
        labelling = (result for result in self._by_region.get(region, ()) if result.type.endswith("labels"))
        labels = {label for result in labelling for label in _leaves(result, result.type)}
        return not labels.isdisjoint((wanted, *wanted.split(",")))


def is_conditional(control: Control) -> bool:
    """Whether other answers can hide the control."""
    return bool(control.conditions) or "whenlabelvalue" in control.attributes


def submittable(results: Sequence[Result], controls: Mapping[str, Control]) -> list[Result]:
    """The results without those of controls that the others hide."""
    form = FilledForm(results, controls)
    return [
        result
        for result in results
        if result.from_name not in controls or form.shows(controls[result.from_name], result.item_index, str(result.id))
    ]


def _leaves(result: Result, key: str) -> list[str]:
    try:
        chosen = _options(_fields(result.value).get(key, b"[]"))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return []  # the control's own reader reports it
    return [chosen] if isinstance(chosen, str) else [p if isinstance(p, str) else p[-1] for p in chosen if p]
