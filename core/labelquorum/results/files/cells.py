"""A table's cells as Label Studio results: the inverse of what its JSON-MIN and CSV exports do to them."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from labelquorum.errors import InputError
from labelquorum.results.config import Control
from labelquorum.results.files.rows import Cell
from labelquorum.results.model import Result

Entry = str | dict[str, Raw]
"""One result: its value, or the bare text of a single choice or a single TextArea entry."""

CLASSIFICATIONS = ("choices", "taxonomy", "rating", "number", "datetime", "textarea", "pairwise")
ERRORS = frozenset(("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"))
"""What a spreadsheet writes where a formula failed."""
MISSING = ERRORS | {"NA", "NaN", "nan", "NULL"}
"""What R, pandas, databases and spreadsheets write for no value."""

# The key of a value that shows its type, where no key ends in "labels". Earlier keys decide.
_TYPE_BY_KEY = {
    **{name: name for name in ("choices", "taxonomy", "rating", "number", "datetime", "ranker")},
    "selected": "pairwise",
    "sequence": "videorectangle",
    "labels": "labels",
    "rle": "brush",
    "imageDataURL": "bitmask",
    "points": "polygon",
    "radiusX": "ellipse",
    "height": "rectangle",
    "x": "keypoint",
}
_NOT_GEOMETRY = (*CLASSIFICATIONS, "text", "original_width", "original_height")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})")
# Digits in groups, where a space, a second group or a fraction shows that the first mark is no decimal one.
_GROUPED = re.compile(r"(-?[1-9]\d{0,2}(?:( )\d{3}|([.,])\d{3}(?=[.,]))(?:(?:\2|\3)\d{3})*)((?!\3)[.,]\d+)?")

_entries = msgspec.json.Decoder(list[Entry] | dict[str, Raw]).decode
_encode = msgspec.json.Encoder().encode


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.decode()


def entries_of(cell: Cell) -> list[Entry] | None:
    """None for a cell that is not a JSON list or object."""
    if cell[:1] not in ("[", "{", b"[", b"{"):
        return None
    try:
        found = _entries(cell)
    except (msgspec.DecodeError, RecursionError):
        return None
    return found if isinstance(found, list) else [found]


def type_of(value: Mapping[str, Raw], column: str) -> str | None:
    """The export drops each result's type. None if this is no result's value."""
    if bytes(value.get("text", b"")).startswith(b"["):
        return "textarea"
    found = next((name for key, name in _TYPE_BY_KEY.items() if key in value), None)
    if found in CLASSIFICATIONS:
        return found
    found = next((key for key in value if key.endswith("labels") and key != "labels"), found)
    return "magicwand" if found == "brush" and "wand" in column.casefold() else found  # their values are alike


def number_of(text: str, delimiter: str) -> float | None:
    """Spreadsheets write a decimal comma where they separate cells with semicolons."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip()
    if delimiter != ";" and _THOUSANDS.fullmatch(text):
        raise InputError(f"{text!r} may have a decimal comma or a thousands separator; write it with a decimal point")
    if grouped := _GROUPED.fullmatch(text):
        text = re.sub("[ .,]", "", grouped[1]) + (grouped[4] or "")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def results_of(cell: Cell, control: Control, delimiter: str) -> list[Result]:
    """What cannot be read stays in the results as it is, for the control's reader to refuse by name."""
    name, tag = control.name, control.tag
    entries = entries_of(cell)
    if entries is None or (tag == "textarea" and not all(isinstance(e, str) or "text" in e for e in entries)):
        entries = [text_of(cell)]
    if tag == "choices" and not control.flag("perregion") and entries and all(isinstance(e, str) for e in entries):
        labels = [_label(str(entry), control.labels) for entry in entries]
        paths = _paths(labels[0], control) if len(labels) == 1 else []
        chosen: object = [path[-1] for path in paths] or labels
        if control.flag("allownested"):
            chosen = paths or [labels]
        # A spreadsheet cuts a cell at 32,767 characters, and what is left of the JSON is no label.
        value = text_of(cell) if labels[0].startswith('{"') else {"choices": chosen}
        return [Result(from_name=name, type=tag, value=Raw(_encode(value)))]
    return [
        Result(from_name=name, type=tag, value=Raw(_encode(_bare(entry, control, delimiter))))
        if isinstance(entry, str)
        else _structured(entry, name, tag)
        for entry in entries
    ]


def _bare(text: str, control: Control, delimiter: str) -> object:
    if control.tag in ("number", "rating"):
        number = number_of(text, delimiter)
        return {control.tag: text if number is None else int(number) if number.is_integer() else number}
    label = _label(text, control.labels)
    values = {
        "textarea": {"text": [text]},
        "choices": {"choices": [label]},
        "taxonomy": {"taxonomy": _paths(label, control) or [(label,)]},
        "pairwise": {"selected": label},
        "datetime": {"datetime": label},
    }
    return values.get(control.tag, text)


def _paths(text: str, control: Control) -> list[tuple[str, ...]]:
    """The options that a typed cell names: by alias or title, as "Pet > Dog", or several as "Cat, Dog"."""

    def named(name: str) -> tuple[str, ...] | None:
        if stored := [option.path for option in control.options if option.path[-1] == name]:
            return min(stored, key=len)
        wanted = spelling(name)
        alike = {o.path for o in control.options if wanted in map(spelling, (o.title, o.path[-1], " > ".join(o.path)))}
        return alike.pop() if len(alike) == 1 else None

    if whole := named(text):
        return [whole]
    several = control.tag == "taxonomy" or control.attributes.get("choice") == "multiple"
    pieces = [named(piece.strip()) for piece in re.split("[,;|]", text)] if several else []
    return [piece for piece in pieces if piece] if all(pieces) else []


def _label(text: str, labels: Collection[str]) -> str:
    """A spreadsheet turns true into TRUE and 1 into 1.0. The config, if there is one, has the right spelling."""
    if text in labels:
        return text
    alike = [label for label in labels if spelling(label) == spelling(text)]
    return alike[0] if len(alike) == 1 else text.strip()


def spelling(label: str) -> str:
    """The same for all ways to type one label. A lone letter keeps its case, which may be the answer."""
    label = " ".join(unicodedata.normalize("NFKC", label).split())
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", label.casefold() if len(label) > 1 else label)


def _structured(value: dict[str, Raw], name: str, tag: str) -> Result:
    width, height = (
        number_of(bytes(value.pop(key, b"")).decode(), ";") for key in ("original_width", "original_height")
    )
    geometry = {
        key: raw for key, raw in sorted(value.items()) if key not in _NOT_GEOMETRY and not key.endswith("labels")
    }
    # The export drops ids too. The results of one region are those with the same geometry.
    region = blake2b(_encode(geometry), digest_size=5).hexdigest() if geometry else None
    return Result(
        id=region, from_name=name, type=tag, value=Raw(_encode(value)), original_width=width, original_height=height
    )


def attach(answers: Sequence[Result], columns: Sequence[Sequence[Result]]) -> list[Result]:
    """Give perRegion answers their regions' ids, where the export left nothing of the region but its order."""
    if all(answer.id for answer in answers):
        return list(answers)
    regions = {result.id for column in columns for result in column if result.type not in CLASSIFICATIONS}
    for column in columns:
        if len(column) == len(answers) == len(regions) and {result.id for result in column} == regions:
            return [replace(answer, id=region.id) for answer, region in zip(answers, column, strict=True)]
    return list(answers)
