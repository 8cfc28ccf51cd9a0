"""Without a labeling config: which of a table's columns hold answers, and to what kind of control."""

from collections import Counter
from collections.abc import Sequence

from labelquorum.errors import InputError
from labelquorum.results.config import Control, Option
from labelquorum.results.files.cells import CLASSIFICATIONS, MISSING, entries_of, number_of, spelling, text_of, type_of
from labelquorum.results.files.rows import Cell, Table

# More distinct values than this are not a list that someone picks from.
_MAX_CHOICES = 1_000
# Whole numbers with no more distinct values than this are class codes.
_MAX_CODES = 20
# A label is seldom longer than this, and a transcript seldom shorter.
_WORDS_IN_LABEL = 3
# Examples in a notice.
_SHOWN = 5


class _Column:
    def __init__(self, name: str) -> None:
        self.name = name
        self.types: Counter[str] = Counter()
        self.values: Counter[str] = Counter()
        self.filled = self.words = self.numbers = self.addresses = 0
        self.fractions = self.lists = False
        self.typed = self.declared = self.is_data = self.compared = self.varies = False

    def add(self, cell: Cell) -> None:
        entries = entries_of(cell)
        self.lists |= bool(entries and len(entries) > 1 and isinstance(entries[0], str))
        for entry in [text_of(cell)] if entries is None else entries:
            if not isinstance(entry, str):
                self.types[type_of(entry, self.name) or ""] += 1
                continue
            self.filled += 1
            self.words += len(entry.split())
            self.addresses += entry.startswith("/") or "://" in entry
            if len(self.values) <= _MAX_CHOICES:
                self.values[entry] += 1
            if not entry[:1].isalpha() and (number := number_of(entry, ";")) is not None:
                self.numbers += 1
                self.fractions |= not number.is_integer()

    @property
    def structured(self) -> str:
        return min(self.types, key=lambda name: (-self.types[name], name), default="")

    @property
    def repeats(self) -> bool:
        return 0 < len(self.values) <= min(self.filled / 2, _MAX_CHOICES) and not self.addresses

    @property
    def tag(self) -> str:
        if self.structured:
            return self.structured
        numeric = self.numbers == self.filled or (2 * self.numbers > self.filled and not self.repeats)
        if numeric and (self.fractions or len(self.values) > _MAX_CODES):
            return "number"
        wordy = self.words > _WORDS_IN_LABEL * self.filled or len(self.values) > _MAX_CODES
        return "textarea" if wordy and not self.repeats else "choices"

    def options(self, notices: list[str]) -> tuple[Option, ...]:
        """Where labels were typed by hand, the commonest spelling of each stands for the others."""
        if not self.typed or self.tag != "choices":
            return ()
        usual: dict[str, str] = {}
        others = []
        for value in sorted(self.values.keys() - MISSING, key=lambda value: (-self.values[value], value)):
            if (label := usual.setdefault(spelling(value), value.strip())) != value.strip():
                others.append(f"{value!r} as {label!r}")
        if others:
            notices.append(f"Labels that differ in spelling alone were taken as one: {', '.join(others[:_SHOWN])}.")
        return tuple(Option((label,), label) for label in usual.values())


def guess_controls(tables: Sequence[Table], notices: list[str]) -> list[Control]:
    """A column holds answers if the file says so, if it holds results, or if it differs between the rows of a task.

    Where no task has two rows to compare, a column with few distinct values does.
    """
    columns: dict[str, _Column] = {}
    for table in tables:
        _survey(table, columns)
    found = [c for c in columns.values() if c.declared or c.structured or (c.varies and not (c.addresses or c.is_data))]
    unsure = [c for c in columns.values() if c.repeats and not c.is_data and c not in found]
    found += [column for column in unsure if not (found and column.compared)]
    if not found:
        raise InputError(
            f"Cannot tell which columns of {tables[0].path} hold answers: {', '.join(columns) or 'none is filled'}. "
            "Give the labeling config with --config, or export as JSON."
        )
    if unused := [c.name for c in columns.values() if c not in found and not (c.is_data or c.addresses)]:
        notices.append(f"These columns were taken for the tasks' data, not for answers: {', '.join(sorted(unused))}.")
    regions = any(column.tag not in CLASSIFICATIONS for column in found)
    return [
        Control(
            name=c.name,
            tag=c.tag,
            to_name="",
            options=c.options(notices),
            attributes={"perregion": "true"} if regions and c.lists else {},
        )
        for c in found
    ]


def _survey(table: Table, columns: dict[str, _Column]) -> None:
    layout, reserved = table.layout, table.layout.reserved
    seen: dict[tuple[Cell, str], int] = {}
    for _, row in table:
        task = row.get(layout.task or "")
        # JSON-MIN lists the data, the id, the answers and the annotator, in that order.
        names = list(row) if table.is_json and layout.exported and {"id", "annotator"} <= row.keys() else []
        ordered = bool(names) and 0 < names.index("id") < names.index("annotator")
        answers = names[names.index("id") : names.index("annotator")] if ordered else [layout.label]
        for name, cell in row.items():
            if name in reserved or (layout.label and name != layout.label):
                continue
            column = columns.get(name) or columns.setdefault(name, _Column(name))
            column.add(cell)
            column.typed |= not layout.exported
            column.declared |= name in answers
            column.is_data |= ordered and name not in answers
            if task and not column.varies:
                column.compared |= (task, name) in seen
                column.varies = seen.setdefault((task, name), hash(cell)) != hash(cell)
