"""Relations as a multiple choice about an ordered pair of matched objects."""

from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec import Raw

from labelquorum.answers.protocol import Anchor, Scene
from labelquorum.results.config import Control, Option
from labelquorum.results.model import Result

RELATIONS = "relation"
"""The `type` of a relation's result."""

_LINKED = "(linked)"
_BOTH_WAYS = "(both ways)"


def relations_control(taken: Collection[str]) -> Control:
    name = "relations"
    while name in taken:
        name += "_"
    options = (Option((_LINKED,), _LINKED),)
    return Control(name=name, tag="choices", to_name="", options=options, attributes={"choice": "multiple"})


def as_choices(
    relations: Sequence[Result], anchors: Mapping[str, Anchor], scene: Scene
) -> dict[tuple[Anchor, ...], list[Result]]:
    """One annotator's relations, by the objects that they lead from and to. `anchors` is keyed by region id."""
    chosen: dict[tuple[Anchor, ...], set[str]] = {}
    for relation in relations:
        start, end = anchors.get(str(relation.from_id)), anchors.get(str(relation.to_id))
        if start is None or end is None:
            scene.note("The relation's region is missing", f"{relation.from_id} to {relation.to_id}")
            continue
        both = relation.direction == "bi"
        swap = end < start if both else relation.direction == "left"
        names = chosen.setdefault((end, start) if swap else (start, end), {_LINKED})
        names.update(relation.labels or (), [_BOTH_WAYS] if both else ())
    return {
        pair: [Result(type="choices", value=Raw(msgspec.json.encode({"choices": sorted(names)})))]
        for pair, names in chosen.items()
    }


def as_relation(value: Mapping[str, object], start: str, end: str) -> Result | None:
    """The relation that a merged choice stands for, if any."""
    names = msgspec.convert(value.get("choices", ()), tuple[str, ...])
    if _LINKED not in names:
        return None
    labels = tuple(name for name in names if name not in (_LINKED, _BOTH_WAYS))
    direction = "bi" if _BOTH_WAYS in names else "right"
    return Result(type=RELATIONS, from_id=start, to_id=end, direction=direction, labels=labels)
