"""Relations as a nested multiple choice about a pair of matched objects: linked, then by which label, then which way.

So a link that most people drew stands, with a label and a direction that somebody gave it.
"""

from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec import Raw

from labelquorum.answers.protocol import Anchor, Scene
from labelquorum.results.config import Control, Option
from labelquorum.results.model import Result

RELATIONS = "relation"
"""The `type` of a relation's result."""

_LINKED, _NO_LABEL = "(linked)", "(no label)"
# From the first of the two objects to the second, as they are numbered.
_FORWARDS, _BACKWARDS, _BOTH_WAYS = "(forwards)", "(backwards)", "(both ways)"


def relations_control(taken: Collection[str]) -> Control:
    name = "relations"
    while name in taken:
        name += "_"
    options, attributes = (Option((_LINKED,), _LINKED),), {"choice": "multiple", "allownested": "true"}
    return Control(name=name, tag="choices", to_name="", options=options, attributes=attributes)


def as_choices(
    relations: Sequence[Result], anchors: Mapping[str, Anchor], scene: Scene
) -> dict[tuple[Anchor, ...], list[Result]]:
    """One annotator's relations, by the two objects in their order. `anchors` is keyed by region id."""
    chosen: dict[tuple[Anchor, ...], set[tuple[str, str, str]]] = {}
    for relation in relations:
        start, end = anchors.get(str(relation.from_id)), anchors.get(str(relation.to_id))
        if start is None or end is None:
            scene.note("The relation's region is missing", f"{relation.from_id} to {relation.to_id}")
            continue
        way = _BACKWARDS if (end < start) != (relation.direction == "left") else _FORWARDS
        chosen.setdefault((min(start, end), max(start, end)), set()).update(
            (_LINKED, label, _BOTH_WAYS if relation.direction == "bi" else way)
            for label in relation.labels or [_NO_LABEL]
        )
    return {
        pair: [Result(type="choices", value=Raw(msgspec.json.encode({"choices": sorted(paths)})))]
        for pair, paths in chosen.items()
    }


def as_relations(value: Mapping[str, object], first: str, second: str) -> list[Result]:
    """The relations that a merged choice stands for: one for each direction."""
    labels: dict[str, list[str]] = {}
    for _, label, way in msgspec.convert(value["choices"], list[tuple[str, str, str]]):
        labels.setdefault(way, []).append(label)
    return [
        Result(
            type=RELATIONS,
            from_id=second if way == _BACKWARDS else first,
            to_id=first if way == _BACKWARDS else second,
            direction="bi" if way == _BOTH_WAYS else "right",
            labels=tuple(label for label in own if label != _NO_LABEL),
        )
        for way, own in labels.items()
    ]
