"""Which kind of answer reads which control. Kinds are imported on first use, since some load OpenCV."""

from importlib import import_module
from typing import Any

from labelquorum.answers.protocol import Kind
from labelquorum.results.config import Control
from labelquorum.results.rules import is_tick_box

AnyKind = Kind[Any, Any, Any]

_CHOICE = "choice:ChoiceKind"
_SET = "sets:SetKind"
_NUMBER = "number:NumberKind"
_MASK = "masks.kind:MaskKind"
_BOX = "boxes:BoxKind"
_POINT = "points:PointKind"
_SPAN = "spans.kind:SpanKind"

_KINDS = {
    "choices": _CHOICE,
    "pairwise": _CHOICE,
    "rating": _CHOICE,
    "taxonomy": _SET,
    "number": _NUMBER,
    "datetime": "dates:DateKind",
    "textarea": "text.kind:TextKind",
    "brushlabels": _MASK,
    "brush": _MASK,
    "bitmasklabels": _MASK,
    "bitmask": _MASK,
    "magicwand": _MASK,
    "polygonlabels": _MASK,
    "polygon": _MASK,
    "rectanglelabels": _BOX,
    "rectangle": _BOX,
    "ellipselabels": _BOX,
    "ellipse": _BOX,
    "keypointlabels": _POINT,
    "keypoint": _POINT,
    "labels": _SPAN,
    "paragraphlabels": _SPAN,
    "hypertextlabels": _SPAN,
    "timeserieslabels": _SPAN,
    "timelinelabels": _SPAN,
}


def kind_of(control: Control) -> type[AnyKind] | None:
    """None for a control that is not merged."""
    several = control.tag == "choices" and control.attributes.get("choice") == "multiple"
    path = _SET if several or is_tick_box(control) else _KINDS.get(control.tag)
    if path is None:
        return None
    module, name = path.split(":")
    kind: type[AnyKind] = getattr(import_module(f"labelquorum.answers.{module}"), name)
    return kind
