"""What is remembered of each task while files are joined: enough to recognise it, and to find it again."""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b

import msgspec
from msgspec import Struct

from labelquorum.errors import InputError
from labelquorum.results.files.decode import NO_ID
from labelquorum.results.files.sources import Place, Tasks
from labelquorum.results.model import Annotation, Person, Task

Author = int | str | None
Key = tuple[str, ...]
"""The same for one task in every file. Empty for a task that cannot be recognised."""
Stamp = tuple[int, int, str, str | None]
"""A task's id with the id and times of its first annotation, which only exports of one project share."""

# Each project keeps an uploaded file under its own number and a random prefix.
_UPLOAD = re.compile(
    r"(?:https?://[^/\s\"]+)?(?:/data/|/storage-data/uploaded/\?filepath=)upload/(?:\d+/)?(?:[0-9a-f]{8}-)?"
)
# Our own Data Manager columns differ from project to project.
_OUR_FIELDS = "labelquorum"
# Longer values are remembered by their hash.
_LONGEST_VALUE = 64


class Entry(Struct, gc=False):
    source: Tasks
    place: Place
    id: int
    project: int | None
    fields: dict[str, str]
    authors: tuple[Author, ...]
    stamp: Stamp | None
    key: Key = ()

    def load(self) -> Task:
        return self.source.load(self.place)


def entry_of(source: Tasks, place: Place, task: Task) -> Entry:
    dated = [
        (task.id, a.id, a.created_at, a.updated_at) for a in task.annotations if isinstance(a.id, int) and a.created_at
    ]
    stamp = min(dated, key=lambda stamp: stamp[1], default=None)
    authors = tuple([author_of(annotation) for annotation in task.annotations])
    return Entry(source, place, task.id, task.project, fields_of(task), authors, stamp)


def author_of(annotation: Annotation) -> Author:
    author = annotation.completed_by
    return author.email or author.id if isinstance(author, Person) else author


def fields_of(task: Task) -> dict[str, str]:
    """The data, without what differs between two copies of one task."""
    try:
        data = msgspec.json.decode(task.data, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}
    return {
        name: text for name, value in data.items() if not name.startswith(_OUR_FIELDS) and (text := _comparable(value))
    }


def _comparable(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else msgspec.json.encode(value, order="sorted").decode()
    text = (_UPLOAD.sub("", text) if "upload/" in text else text).replace("\r", "").strip()
    return text if len(text) <= _LONGEST_VALUE else blake2b(text.encode(), digest_size=16).hexdigest()


def field_names(entries: Iterable[Entry]) -> set[str]:
    return {name for entry in entries for name in entry.fields}


def key_of(entry: Entry, names: Sequence[str]) -> Key:
    """With no names, the task's id is its key."""
    if not names:
        return () if entry.id == NO_ID else (str(entry.id),)
    key = tuple([entry.fields.get(name, "") for name in names])
    return key if any(key) else ()


def key_names(files: Sequence[Sequence[Entry]], join_key: str | None) -> list[list[str]]:
    """For each file, the fields that make up its keys: the named one, a table's task column, or all that are shared."""
    names = [field_names(entries) for entries in files]
    if join_key:
        for entries, own in zip(files, names, strict=True):
            if join_key not in own and join_key != "id" and not entries[0].source.key:
                raise InputError(
                    f"Cannot join {entries[0].source.path} on {join_key!r}: its tasks have no such field. "
                    f"Use one of: {', '.join(sorted(own | {'id'}))}."
                )
        return [
            [join_key] if join_key in own else [column] if (column := entries[0].source.key) else []
            for entries, own in zip(files, names, strict=True)
        ]
    columns = [entries[0].source.key for entries in files]
    if all(columns):
        return [[str(column)] for column in columns]
    shared = set.intersection(*names)
    return [sorted(shared.intersection(columns) or shared)] * len(files)
