"""A table's rows, one for each annotation, gathered into tasks."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache

import msgspec
from msgspec import Raw

from labelquorum.errors import InputError
from labelquorum.results.config import Control
from labelquorum.results.files.cells import ERRORS, MISSING, attach, number_of, results_of, text_of
from labelquorum.results.files.decode import NO_ID, UNREADABLE_FIELD
from labelquorum.results.files.rows import UNREADABLE_ROW, Cell, Row, Table, fold
from labelquorum.results.files.sources import Held
from labelquorum.results.model import Annotation, LeftOut, Result, Task

NO_VALUE = "The cell stands for a missing value; list it in the labeling config if it is a label"
NO_VOTE = "The row has neither an annotator nor an answer, and was taken for a note"

# Rows with the same answers share one set of results; this many are remembered.
_DISTINCT_ANSWERS = 1_024
_WHOLE = re.compile(r"(0|[1-9][0-9]{0,14})(?:[.,]0+)?")
_WIDE_DIGITS = {0xFF10 + digit: str(digit) for digit in range(10)}  # as East Asian keyboards type them
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")
_DECIMAL_COMMA = re.compile(r"\s*-?[\d.]+,\d+\s*")
_POINT_OR_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*")

_Cells = tuple[tuple[str, Cell], ...]


def read_table(table: Table, controls: Sequence[Control], notices: list[str]) -> Held:
    reader = _Reader(table, controls)
    for number, row in table:
        try:
            reader.add(number, row)
        except InputError as error:
            raise InputError(f"Cannot use {table.where(number)}: {error}.") from None
    notices += [notice for notice in reader.notices() if notice not in notices]
    return reader.finish()


class _Reader:
    def __init__(self, table: Table, controls: Sequence[Control]) -> None:
        self._table = table
        self._layout = table.layout
        self._reserved = table.layout.reserved
        self._controls = controls
        self._control = lru_cache(None)(self._control_of)
        self._results = lru_cache(_DISTINCT_ANSWERS)(self._results_of)
        self._name = lru_cache(None)(_name)
        self._tasks: dict[tuple[int | str, _Cells], list[Annotation]] = {}
        self._shared: dict[int | str, set[tuple[str, Cell]]] = {}
        """In a plain table: for each task, the further cells that all its rows have in common."""
        self._varying: dict[str, set[int | str]] = {}
        """The further columns that differ between the rows of a task, with those tasks."""
        self._answered = False
        self._with_comma = self._with_point = ""

    def add(self, number: int, row: Row) -> None:
        layout = self._layout
        answers, data = [], []
        for entry in row.items():
            name, cell = entry
            if not (control := self._control(name)):
                if name not in self._reserved:
                    data.append(entry)
            elif cell in MISSING and not layout.exported and cell not in control.labels:
                self._table.left_out.append(LeftOut(NO_VALUE, f"{self._table.where(number)}: {text_of(cell)}"))
            else:
                answers.append(entry)
        task = self._name(row.get(layout.task or "", ""))
        if task in ERRORS or (task == "" and (layout.task or not data)):
            self._table.left_out.append(LeftOut(UNREADABLE_ROW, f"{self._table.where(number)}: it names no task"))
            return
        if not layout.exported:
            if isinstance(task, str) and not (answers or data or layout.annotator in row):
                self._table.left_out.append(LeftOut(NO_VOTE, f"{self._table.where(number)}: {task[:40]}"))
                return
            shared = self._shared.setdefault(task, set(data))
            if differing := shared.symmetric_difference(data):
                for name, _ in differing:
                    self._varying.setdefault(name, set()).add(task)
                shared -= differing
        annotations = self._tasks.setdefault((task, tuple(data) if layout.exported else ()), [])
        identifier = _name(row[layout.annotation]) if layout.annotation in row else None
        # The export has a row for a task that nobody annotated. An empty annotation has an id.
        if answers or identifier is not None:
            self._answered |= bool(answers)
            author = self._name(row.get(layout.annotator or "", ""))
            annotations.append(
                Annotation(
                    id=identifier,
                    completed_by=None if author in ("", "None", "{}") else author,
                    result=self._results(tuple(answers)),
                    lead_time=self._seconds(number, row),
                    created_at=self._time(number, row, layout.created),
                    updated_at=self._time(number, row, layout.updated),
                )
            )

    def notices(self) -> Iterator[str]:
        if self._varying:
            yield (
                f"These columns differ between the rows of one {self._layout.task}, and were not used: "
                f"{', '.join(sorted(self._varying))}. If one holds answers, give a labeling config with a control of "
                "that name; if one names the task, give it as --join-key."
            )

    def finish(self) -> Held:
        if not self._answered:
            names = ", ".join(control.name for control in self._controls)
            raise InputError(
                f"Cannot use {self._table.path}: no row has an answer in a column named after a control ({names})."
            )
        layout, tasks = self._layout, []
        # A column that mostly differs tells of the vote, such as who gave it. It is no data where a task has one row.
        compared = sum(len(annotations) > 1 for annotations in self._tasks.values())
        of_votes = {name for name, differing in self._varying.items() if 2 * len(differing) > compared}
        for (task, cells), annotations in self._tasks.items():
            own = cells or sorted(self._shared.get(task, ()))
            data = {name.removeprefix("_data_"): _value(cell) for name, cell in own if name not in of_votes}
            if layout.task and not (layout.exported and isinstance(task, int)):
                data[layout.task] = task
            number = task if isinstance(task, int) else NO_ID
            tasks.append(Task(id=number, data=Raw(msgspec.json.encode(data)), annotations=tuple(annotations)))
        return Held(self._table.path, tasks, self._table.left_out, None if layout.exported else layout.task)

    def _control_of(self, column: str) -> Control | None:
        if column in self._reserved:
            return None
        named = [c for c in self._controls if c.name == column] or [
            c for c in self._controls if fold(c.name) == fold(column)
        ]
        if named or column != self._layout.label:
            return named[0] if named else None
        if len(self._controls) > 1:
            names = ", ".join(control.name for control in self._controls)
            raise InputError(f"the column {column!r} could answer several controls; name it after one of {names}")
        return self._controls[0]

    def _results_of(self, answers: _Cells) -> tuple[Result, ...]:
        columns = [
            (control, results_of(cell, control, self._table.delimiter))
            for column, cell in answers
            if (control := self._control(column))
        ]
        for column, cell in answers:
            if (control := self._control(column)) and control.tag == "number":
                self._check_marks(text_of(cell))
        every = [results for _, results in columns]
        return tuple(r for c, results in columns for r in (attach(results, every) if c.flag("perregion") else results))

    def _check_marks(self, number: str) -> None:
        """Beside a decimal comma, 1.250 may well be over a thousand."""
        if _DECIMAL_COMMA.fullmatch(number):
            self._with_comma = number
        elif _POINT_OR_THOUSANDS.fullmatch(number):
            self._with_point = number
        if self._with_comma and self._with_point:
            raise InputError(
                f"{self._with_comma!r} has a decimal comma, so the point in {self._with_point!r} may separate "
                "thousands; write the numbers without thousands separators"
            )

    def _seconds(self, number: int, row: Row) -> float | None:
        if self._layout.seconds not in row:
            return None
        seconds = number_of(text_of(row[self._layout.seconds]), self._table.delimiter)
        if seconds is None:
            self._ignore(number, row, self._layout.seconds, "a number of seconds")
        return seconds

    def _time(self, number: int, row: Row, column: str | None) -> str | None:
        if column not in row:
            return None
        text = text_of(row[column]).strip()
        try:
            time = datetime.fromisoformat(text)
            if text[10:11] == "T" and text.endswith("Z"):
                return text
            return (time.astimezone(UTC) if time.tzinfo else time).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        except (ValueError, OverflowError):
            self._ignore(number, row, column, "a time such as 2025-01-31T09:30:00Z")
            return None

    def _ignore(self, number: int, row: Row, column: str, expected: str) -> None:
        detail = f"{self._table.where(number)}: {column} is {text_of(row[column])[:40]!r}, not {expected}"
        self._table.left_out.append(LeftOut(UNREADABLE_FIELD, detail))


def _name(cell: Cell) -> int | str:
    """A task, annotation or annotator. A spreadsheet may turn 7 into 7.0."""
    text = text_of(cell).strip()
    if whole := _WHOLE.fullmatch(text.translate(_WIDE_DIGITS)):
        return int(whole[1])
    if _ROUNDED.fullmatch(text):
        raise InputError(
            f"a spreadsheet has rounded the id {text}; use the original file, or format the column as text"
        )
    return text


def _value(cell: Cell) -> object:
    """CSV holds lists and objects of the data as JSON."""
    if isinstance(cell, bytes):
        return Raw(cell)
    try:
        return msgspec.json.decode(cell, type=Raw) if cell.startswith(('{"', '["', "[{", "[[")) else cell
    except (msgspec.DecodeError, RecursionError):
        return cell
