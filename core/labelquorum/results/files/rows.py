"""A CSV, TSV or JSON-MIN file as rows, and which of its columns name the task, the annotator and the label."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TextIO

import msgspec
from msgspec import Struct

from labelquorum.errors import InputError
from labelquorum.limits import MAX_TASK_BYTES
from labelquorum.results.files.decode import decode_object
from labelquorum.results.files.scan import NOT_UTF8, objects
from labelquorum.results.files.sources import File
from labelquorum.results.model import LeftOut

UNREADABLE_ROW = "The row cannot be read"

Cell = str | bytes
"""Text, or the JSON of any other value."""
Row = dict[str, Cell]
"""Empty cells are missing."""

# The names that a plain table's columns go by, the likeliest first.
_TASK = ("task", "task_id", "item", "item_id", "id", "unit", "question", "image", "file", "filename", "text")
_ANNOTATOR = ("annotator", "annotator_id", "worker", "worker_id", "rater", "rater_id", "coder", "user", "completed_by")
_LABEL = ("label", "answer", "choice", "response", "rating", "class", "category", "value", "gold", "truth")
_TIME = ("created_at", "timestamp", "time", "date")

_DELIMITERS = ",;\t|"
# Lines searched for the header, since people put a title above it.
_PREAMBLE = 20
_LONGEST_HEADER = 1_000_000

_string = msgspec.json.Decoder(str).decode


class Layout(Struct, frozen=True, kw_only=True):
    """The columns with a fixed meaning, by their names in the file."""

    exported: bool
    """Label Studio wrote it, with a column for each control and each field of the data."""
    task: str | None
    label: str | None
    annotator: str | None
    annotation: str | None
    created: str | None
    updated: str | None
    seconds: str | None

    @property
    def reserved(self) -> set[str | None]:
        extras = {"agreement", "history"} if self.exported else set()
        return {self.task, self.annotator, self.annotation, self.created, self.updated, self.seconds, *extras}


def fold(name: str) -> str:
    """A column's name without the case and spacing that people vary."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _layout(header: Collection[str], controls: Collection[str], key: str | None) -> Layout | None:
    """None if this is no header."""
    names = {fold(name): name for name in header} | {name: name for name in header}

    def first(*candidates: str) -> str | None:
        return next((names[candidate] for candidate in candidates if candidate in names), None)

    exported = bool(first("annotator") and first("annotation_id"))
    answers = {fold(control) for control in controls} & names.keys()
    label = None if exported or answers else first(*_LABEL)
    task = (
        first("id")
        if exported
        else first(*[name for name in (fold(key or ""), *_TASK) if name and name not in answers])
    )
    if not (exported or (task and (label or answers or first(*_ANNOTATOR)))):
        return None
    return Layout(
        exported=exported,
        task=task,
        label=label,
        annotator=first(*_ANNOTATOR),
        annotation=first("annotation_id"),
        created=first("created_at") if exported else first(*[name for name in _TIME if name not in answers]),
        updated=first("updated_at"),
        seconds=first("lead_time"),
    )


class Table:
    """Rows that can be read more than once. `controls` and `key` are further names to look for in the header."""

    def __init__(self, file: File, controls: Collection[str], key: str | None) -> None:
        self._file = file
        self.path = file.path
        self.left_out: list[LeftOut] = []
        self.delimiter = ""
        self._header: list[str] = []
        self._header_line = 0
        self._padded = False
        self.is_json = file.is_json()
        if self.is_json:
            self._header = list(dict.fromkeys(name for _, row in islice(self._objects(), _PREAMBLE) for name in row))
            layout = _layout(self._header, controls, key)
        else:
            layout = self._find_header(controls, key)
        if layout is None and not self.is_json and self.path.suffix.lower() == ".json":
            raise InputError(f"Cannot read {self.path} as JSON: it does not start with [ or {{. Remove what precedes.")
        if layout is None:
            raise InputError(
                f"Cannot use {self.path}: it is not a Label Studio export (JSON, JSON-MIN, CSV or TSV), and has no "
                "header with the columns task, annotator and label. A table needs one row for each vote."
            )
        self.layout = layout

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        """Each row, with a number for `where`."""
        self.left_out = []
        if not self.is_json:
            return self._lines()
        return (
            (number, {name: cell for name, cell in row.items() if cell not in (b"null", "")})
            for number, row in self._objects()
        )

    def where(self, number: int) -> str:
        return f"{self.path.name}, {'row' if self.is_json else 'line'} {number}"

    def _objects(self) -> Iterator[tuple[int, Row]]:
        with self._file.open() as file:
            for number, (_, raw) in enumerate(objects(file, str(self.path)), 1):
                try:
                    yield number, {name: _cell(bytes(value)) for name, value in decode_object(raw).items()}
                except (InputError, msgspec.DecodeError) as error:
                    self.left_out.append(LeftOut(UNREADABLE_ROW, f"{self.where(number)}: {error}"))

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        try:
            with self._file.open() as file, io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
                yield text
        except UnicodeError:
            raise InputError(f"Cannot read {self.path}: {NOT_UTF8}.") from None

    def _find_header(self, controls: Collection[str], key: str | None) -> Layout | None:
        csv.field_size_limit(MAX_TASK_BYTES)  # a cell may hold masks
        with self._text() as text:
            for number in range(1, _PREAMBLE + 1):
                line = text.readline(_LONGEST_HEADER)
                for delimiter in _DELIMITERS:
                    header = [
                        name.strip()
                        for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                    ]
                    if layout := _layout(header, controls, key):
                        named = [name for name in header if name]
                        if len(set(named)) < len(named):
                            twice = next(name for name in named if named.count(name) > 1)
                            raise InputError(f"Cannot use {self.path}: two columns are named {twice!r}. Rename one.")
                        self.delimiter, self._header, self._header_line = delimiter, header, number
                        self._padded = f"{delimiter} " in line  # elsewhere a leading space is part of a text
                        return layout
        return None

    def _lines(self) -> Iterator[tuple[int, Row]]:
        header, width = self._header, len(self._header)
        with self._text() as text:
            reader = csv.reader(
                islice(text, self._header_line, None),
                delimiter=self.delimiter,
                skipinitialspace=self._padded,
                strict=True,
            )
            try:
                for cells in reader:
                    number = self._header_line + reader.line_num
                    if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                        problem = f"{len(cells)} cells under {width} columns; quote text that holds {self.delimiter!r}"
                        self.left_out.append(LeftOut(UNREADABLE_ROW, f"{self.where(number)}: {problem}"))
                    elif cells != header:
                        row: Row = {n: c for n, c in zip(header, cells, strict=False) if n and c.strip()}
                        if row:
                            yield number, row
            except csv.Error as error:
                raise InputError(
                    f"Cannot read {self.where(self._header_line + reader.line_num)}: {error}. "
                    "The file is cut short or has a stray quote; export it again."
                ) from None


def _cell(raw: bytes) -> Cell:
    return _string(raw) if raw.startswith(b'"') else raw
