"""The files that were named, each opened as what it turns out to be: an export or a table."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from labelquorum.errors import InputError
from labelquorum.results.files.decode import decode_exported, decode_object
from labelquorum.results.files.scan import BOM, objects
from labelquorum.results.model import LeftOut, Task

UNREADABLE_TASK = "The task cannot be read"

_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv")
# Enough to get past a byte order mark and blank lines.
_HEAD = 4_096
# Objects that are looked at to tell tasks from rows, since the first may be damaged.
_SAMPLED = 20

Place = tuple[int, int]


class File(NamedTuple):
    path: Path
    content: bytes | None = None
    """Set for what is not on disk, or cannot be read twice."""

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") if self.content is None else io.BytesIO(self.content) as file:
                yield file
        except OSError as error:
            raise _unreadable(self.path, error) from None

    def is_json(self) -> bool:
        with self.open() as file:
            head = file.read(_HEAD).removeprefix(BOM)
        if not head:
            raise InputError(f"Cannot use {self.path}: it is empty. Export the project again.")
        return head.lstrip()[:1] in (b"[", b"{")

    def is_export(self) -> bool:
        """Whether it holds whole tasks, and not one row for each annotation."""
        if not self.is_json():
            return False
        found = False
        with self.open() as file:
            for _, raw in islice(objects(file, str(self.path)), _SAMPLED):
                try:
                    fields = decode_object(raw)
                except InputError:
                    continue
                if "annotation_id" in fields:
                    return False
                if "annotations" in fields or "completions" in fields or bytes(fields.get("data", b""))[:1] == b"{":
                    return True
                found = True
        if not found:
            raise InputError(f"Cannot use {self.path}: it holds no task that can be read. Export the project again.")
        return False


class Tasks(Protocol):
    """The tasks of one file, which can be read more than once."""

    path: Path
    key: str | None
    """The field of the data that names a task, if the file says so."""
    left_out: list[LeftOut]

    def __iter__(self) -> Iterator[tuple[Place, Task]]: ...

    def load(self, place: Place) -> Task: ...


class Streamed:
    """A JSON export. It is never in memory as a whole."""

    def __init__(self, file: File) -> None:
        self._file = file
        self.path = file.path
        self.key: str | None = None
        self.left_out: list[LeftOut] = []

    def __iter__(self) -> Iterator[tuple[Place, Task]]:
        self.left_out = []
        with self._file.open() as file:
            for offset, raw in objects(file, str(self.path)):
                try:
                    task = decode_exported(raw)
                except InputError as error:
                    self.left_out.append(LeftOut(UNREADABLE_TASK, f"{self.path.name}, byte {offset:,}: {error}"))
                else:
                    yield (offset, len(raw)), task

    def load(self, place: Place) -> Task:
        offset, length = place
        with self._file.open() as file:
            file.seek(offset)
            return decode_exported(file.read(length))


class Held:
    """Tasks in memory: those of a table, or of a folder with a file for each."""

    def __init__(self, path: Path, tasks: Sequence[Task], left_out: list[LeftOut], key: str | None = None) -> None:
        self._tasks = tasks
        self.path = path
        self.key = key
        self.left_out = left_out

    def __iter__(self) -> Iterator[tuple[Place, Task]]:
        return (((index, 1), task) for index, task in enumerate(self._tasks))

    def load(self, place: Place) -> Task:
        return self._tasks[place[0]]


def find(given: Sequence[Path | File]) -> tuple[list[Tasks], list[File]]:
    """The exports and the tables among files and folders, in the order of their names."""
    exports: list[Tasks] = []
    tables = []
    numbered: dict[Path, list[File]] = {}
    files = {file.path.absolute(): file for entry in given for file in _files(entry)}
    for path, file in sorted(files.items()):
        if not file.is_export():
            tables.append(file)
        elif path.stem.isdecimal() and _is_one_task(file):
            numbered.setdefault(path.parent, []).append(file)
        else:
            exports.append(Streamed(file))
    for folder, members in numbered.items():
        # Label Studio 0.x kept a project's tasks as completions/1.json, completions/2.json and so on.
        streams = [Streamed(file) for file in members]
        tasks = [task for stream in streams for _, task in stream]
        exports.append(Held(folder, tasks, [note for stream in streams for note in stream.left_out]))
    return exports, tables


def _files(entry: Path | File) -> list[File]:
    if isinstance(entry, File):
        return [entry]
    try:
        if not entry.is_dir():
            return [File(entry, None if entry.is_file() else entry.read_bytes())]
        inside = [path for path in entry.iterdir() if path.suffix.lower() in _SUFFIXES and path.name[0] != "."]
    except OSError as error:
        raise _unreadable(entry, error) from None
    if not inside:
        raise InputError(f"Cannot use the folder {entry}: it holds no {', '.join(_SUFFIXES)} file.")
    return [File(path) for path in inside]


def _is_one_task(file: File) -> bool:
    with file.open() as stream:
        bare = stream.read(_HEAD).removeprefix(BOM).lstrip().startswith(b"{")
        stream.seek(0)
        return bare and len(list(islice(objects(stream, str(file.path)), 2))) == 1


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.")
