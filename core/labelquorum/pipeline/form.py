"""A labeling config as the questions that are merged, and which results answer which."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.answers.protocol import RegionKind, Scene
from labelquorum.answers.registry import AnyKind, kind_of
from labelquorum.answers.sets import SetKind
from labelquorum.errors import InputError
from labelquorum.pipeline.relations import RELATIONS, relations_control
from labelquorum.results.config import Control
from labelquorum.results.model import Result
from labelquorum.results.rules import is_conditional
from labelquorum.settings import Settings

NOT_MERGED = "The control is not merged"
UNKNOWN_CONTROL = "The control is not in the labeling config"

# On these objects a Labels control has no geometry of its own: it labels what a drawing tool marks.
_DRAWN_ON = ("image", "video")


class Question(Struct, frozen=True):
    """A control that is merged."""

    control: Control
    kind: AnyKind
    labellers: tuple[Control, ...] = ()
    """In a split form, the Labels controls that name its regions."""
    known: dict[bytes, object] = msgspec.field(default_factory=dict)
    """If the kind's answers recur: those read so far, by value. Each is parsed once, and its votes share it."""


class _Labelled(Struct):
    labels: tuple[str, ...] = ()


class Form:
    def __init__(self, controls: Sequence[Control], settings: Settings) -> None:
        self.controls = {control.name: control for control in controls}
        self.direct: dict[str, Question] = {}
        """Questions about a task or one of its images."""
        self.per_region: dict[str, Question] = {}
        self.relations: Question | None = None
        self.not_merged: list[Control] = []

        used = [control for control in controls if settings.read_as.get(control.name) != "ignore"]
        labellers = [c for c in used if c.tag == "labels" and c.object_tag in _DRAWN_ON]
        for control in controls:
            if control not in used:
                self.not_merged.append(control)
            elif control not in labellers:
                self._add(control, labellers, settings)
        self.regions = {name: q.kind for name, q in self.direct.items() if isinstance(q.kind, RegionKind)}
        self._labellers: dict[str, int] = {}
        """Each one's place in the form."""
        for control in labellers:
            self._add_labeller(control, settings)
        self.questions = self.direct | self.per_region
        self.conditional = {name for name, question in self.questions.items() if is_conditional(question.control)}
        """The questions that other answers can hide."""
        if self.regions:
            control = relations_control(self.controls)
            kind = kind_of(control)
            assert kind is not None
            # Only pairs that somebody linked are seen, which would mislead a model of the annotators.
            self.relations = Question(control, kind(control, replace(settings, label_method="majority")))
            self.questions[control.name] = self.relations
        self.implied = {*self._labellers, *([self.relations.control.name] if self.relations else ())}
        """The questions that the form allows but does not put, which the report lists only if they were answered."""
        self._check_costs(settings)
        self._check_readings(settings)

    def _add(self, control: Control, labellers: list[Control], settings: Settings) -> None:
        kind = kind_of(control)
        if kind is None:
            self.not_merged.append(control)
        elif issubclass(kind, RegionKind):
            split = not control.tag.endswith("labels")
            own = tuple(c for c in labellers if split and c.to_name == control.to_name)
            options = control.options + tuple(option for c in own for option in c.options)
            self.direct[control.name] = Question(control, kind(replace(control, options=options), settings), own)
        else:
            group = self.per_region if control.flag("perregion") else self.direct
            others = tuple(c for c in self.controls.values() if c is not control) if control.tag == "textarea" else ()
            group[control.name] = Question(control, kind(replace(control, neighbours=others), settings))

    def _add_labeller(self, control: Control, settings: Settings) -> None:
        """On a region that has a label already, its labels are an answer of their own, such as a car's colour."""
        tools = [self.direct[name] for name in self.regions if self.controls[name].to_name == control.to_name]
        if not tools:
            self.not_merged.append(control)
            return
        self._labellers[control.name] = len(self._labellers)
        if any(tool.labellers[:1] != (control,) for tool in tools):
            self.per_region[control.name] = Question(control, SetKind(control, settings))

    def _check_readings(self, settings: Settings) -> None:
        for name, reading in settings.read_as.items():
            if name not in self.controls:
                raise InputError(f"read_as names the control {name!r}. Use one of: {', '.join(self.controls)}.")
            allowed = [*(self.questions[name].kind.methods if name in self.questions else ()), "ignore"]
            if reading not in allowed:
                raise InputError(f"The control {name!r} cannot be read as {reading!r}. Use: {', '.join(allowed)}.")

    def _check_costs(self, settings: Settings) -> None:
        for name, costs in settings.costs.items():
            if name not in self.questions:
                raise InputError(f"The costs name the control {name!r}. Use one of: {', '.join(self.questions)}.")
            labels = self.questions[name].kind.control.labels
            if labels and (unknown := sorted(set(costs) - set(labels))):
                raise InputError(f"The costs of {name!r} name {unknown[0]!r}. Use any of: {', '.join(labels)}.")

    def route(self, results: Sequence[Result], scene: Scene) -> dict[str, list[Result]]:
        """One annotation's results by question. A split form's labels are moved onto their regions."""
        routed: dict[str, list[Result]] = {}
        naming = []
        for result in results:
            name = result.from_name
            if result.item_index is not None:
                scene.has_images = True
            if name in routed:
                routed[name].append(result)
            elif name in self._labellers:
                naming.append(result)
            elif name in self.questions:
                routed[name] = [result]
            elif result.type == RELATIONS and self.relations:
                routed.setdefault(self.relations.control.name, []).append(result)
            else:
                scene.note(NOT_MERGED if name in self.controls else UNKNOWN_CONTROL, name or result.type)
        if naming:
            self._name_regions(routed, naming, scene)
        return routed

    def _name_regions(self, routed: dict[str, list[Result]], naming: list[Result], scene: Scene) -> None:
        """A region with no label of its own takes those of the first Labels control that gave it any."""
        tools = {r.id: name for name in self.regions for r in routed.get(name, ())}
        naming.sort(key=lambda result: self._labellers[result.from_name])
        labels: dict[str | int | None, tuple[str, ...]] = {}
        for result, names in scene.each(naming, lambda r: (r, msgspec.json.decode(r.value, type=_Labelled).labels)):
            if result.id not in tools:
                scene.note("The labels belong to no region that is merged", f"region {result.id}")
            elif self.direct[tools[result.id]].labellers and not labels.get(result.id):
                labels[result.id] = names
            elif result.from_name in self.per_region:
                routed.setdefault(result.from_name, []).append(result)
            else:
                labels[result.id] += names
        for name in self.regions.keys() & routed.keys():
            routed[name] = [replace(r, labels=labels[r.id]) if r.id in labels else r for r in routed[name]]
