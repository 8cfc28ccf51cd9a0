"""One task's JSON as a `Task`. What is malformed is named in `Task.left_out`, and the rest is kept."""

import json
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct
from msgspec.structs import FieldInfo, replace

from labelquorum.errors import InputError
from labelquorum.limits import MAX_TASK_BYTES
from labelquorum.results.model import Annotation, LeftOut, Prediction, Result, Task

UNREADABLE_RESULT = "The result cannot be read"
UNREADABLE_ANNOTATION = "The annotation cannot be read"
UNREADABLE_PREDICTION = "The prediction cannot be read"
UNREADABLE_FIELD = "A field cannot be read and is ignored; the vote is kept"

NO_ID = -1
"""The id of a task that came without one, until the files are joined."""

Json = bytes | memoryview | Raw
_Id = Annotated[int, Meta(ge=0, le=2**53)]  # the whole numbers that a browser can hold
_Fields = dict[str, Raw]
S = TypeVar("S", bound=Struct)

# A vote means the same without these fields, so a bad one does not cost the vote.
_TASK_DETAILS = ("overlap", "project", "updated_at")
_ANNOTATION_DETAILS = ("id", "updated_by", "lead_time", "created_at", "updated_at", "prediction", "reviews")
_RESULT_DETAILS = ("origin", "score", "parentID")
_NULL = Raw(b"null")


class _Exported(Task, frozen=True, kw_only=True, gc=False):
    id: _Id = NO_ID
    completions: Raw = Raw()


_task = msgspec.json.Decoder(Task).decode
_exported = msgspec.json.Decoder(_Exported).decode
_result = msgspec.json.Decoder(Result).decode
_object = msgspec.json.Decoder(_Fields).decode
_list = msgspec.json.Decoder(list[Raw] | None).decode


def decode_task(raw: Json) -> Task:
    """Raises `InputError` if this is no task at all. The task refers to `raw` and does not copy it."""
    if len(raw) > MAX_TASK_BYTES:
        raise InputError(f"The task is over the limit of {MAX_TASK_BYTES:,} bytes")
    try:
        return _task(raw)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        task = _salvage(raw)
    if task.id == NO_ID:
        raise InputError("The task has no whole number as its id")
    return task


def decode_exported(raw: Json) -> Task:
    """A task from a file, where it may lack an id or be in the form of Label Studio 0.x."""
    try:
        task = _exported(raw)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return _salvage(raw)
    return _salvage(raw) if task.completions else task


def _salvage(raw: Json) -> Task:
    notes: list[LeftOut] = []
    fields = decode_object(raw)
    fields.pop("left_out", None)
    current = fields.pop("annotations", None)
    listed = fields.get("completions", current) if bytes(current or _NULL) in (b"null", b"[]") else current
    annotations = _each(listed, lambda entry: _annotation(entry, notes), UNREADABLE_ANNOTATION, notes)
    predictions = _each(fields.pop("predictions", None), _prediction, UNREADABLE_PREDICTION, notes)
    try:
        number = _decoder(_Id)(fields.get("id", _NULL))
    except (msgspec.DecodeError, UnicodeError):
        number = NO_ID
    task = _build(Task, fields | {"id": Raw(b"%d" % number)}, _TASK_DETAILS, notes)
    return replace(task, annotations=annotations, predictions=predictions, left_out=tuple(notes))


def decode_object(raw: Json) -> _Fields:
    """An object's fields, each still undecoded."""
    try:
        try:
            return _object(raw)
        except msgspec.DecodeError:
            return _object(_standard_json(bytes(raw)))
    except RecursionError:
        raise InputError("The JSON is nested too deeply") from None
    except UnicodeError:
        raise InputError("The text is not UTF-8") from None
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"The JSON is malformed: {error}") from None


def _standard_json(raw: bytes) -> bytes:
    """Python writes NaN for an empty cell, and a browser half an emoji at a span's end. JSON allows neither."""
    text = json.dumps(json.loads(raw.decode(), parse_constant=lambda _: None), ensure_ascii=False)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


@cache
def _decoder(shape: Any) -> Callable[[Json], Any]:
    return msgspec.json.Decoder(shape, strict=False).decode


@cache
def _declared(struct: type[Struct]) -> tuple[FieldInfo, ...]:
    return msgspec.structs.fields(struct)


def _build(struct: type[S], fields: _Fields, details: Collection[str], notes: list[LeftOut]) -> S:
    """Numbers may be spelled as text, and null stands for the default."""
    values = {}
    for field in _declared(struct):
        name = field.encode_name
        if (raw := fields.get(name, _NULL)) == _NULL:
            continue
        try:
            values[field.name] = _decoder(field.type)(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            if name not in details:
                raise msgspec.ValidationError(f"{name}: {error}") from None
            notes.append(LeftOut(UNREADABLE_FIELD, f"{name}: {error}"))
    return struct(**values)


def _each(listed: Raw | None, read: Callable[[Raw], Any], reason: str, notes: list[LeftOut]) -> tuple[Any, ...]:
    try:
        entries = _list(listed or _NULL) or []
    except msgspec.DecodeError as error:
        notes.append(LeftOut(reason, str(error)))
        return ()
    found = []
    for entry in entries:
        try:
            found.append(read(entry))
        except (msgspec.DecodeError, UnicodeError) as error:
            notes.append(LeftOut(reason, f"id {_text(entry, 'id') or 'unknown'}: {error}"))
    return tuple(found)


def _text(entry: Raw, name: str) -> str:
    """A field of a malformed entry, if that much can be read."""
    try:
        return str(_decoder(str | int)(_object(entry).get(name, _NULL)))
    except (msgspec.DecodeError, UnicodeError):
        return ""


def _prediction(raw: Raw) -> Prediction | int:
    """One with an unreadable result is refused whole, since a part of it would be taken for the model's answer."""
    if bytes(raw).isdigit():
        return int(_decoder(int)(raw))
    return _build(Prediction, _object(raw), ("score",), [])


def _annotation(raw: Raw, notes: list[LeftOut]) -> Annotation:
    fields = _object(raw)
    entries = _list(fields.pop("result", _NULL)) or []
    for name in ("created_at", "updated_at"):
        if name in fields:
            fields[name] = _iso_time(fields[name])
    if bytes(fields.get("skipped", _NULL)) == b"true":
        fields["was_cancelled"] = fields["skipped"]
    annotation = _build(Annotation, fields, _ANNOTATION_DETAILS, notes)

    results, lost = [], set()
    for entry in entries:
        try:
            results.append(_one_result(entry, notes))
        except (msgspec.DecodeError, UnicodeError) as error:
            lost.add(_text(entry, "from_name"))
            where = f"annotation {annotation.id}, region {_text(entry, 'id') or 'unknown'}"
            notes.append(LeftOut(UNREADABLE_RESULT, f"{where}: {error}"))
    if entries and not results:
        raise msgspec.ValidationError("none of its results can be read")
    # A control left with no result would vote for "nothing here". A null value makes it abstain.
    silent = lost - {result.from_name for result in results} - {""}
    return replace(annotation, result=(*results, *(Result(from_name=name, value=_NULL) for name in sorted(silent))))


def _one_result(raw: Raw, notes: list[LeftOut]) -> Result:
    try:
        return _result(raw)
    except msgspec.ValidationError:
        return _build(Result, _object(raw), _RESULT_DETAILS, notes)


def _iso_time(raw: Raw) -> Raw:
    """Label Studio 0.x wrote seconds since 1970."""
    try:
        time = datetime.fromtimestamp(float(bytes(raw)), UTC)
    except (ValueError, OverflowError, OSError):
        return raw
    return Raw(time.strftime('"%Y-%m-%dT%H:%M:%S.%fZ"').encode())
