"""One project's tasks as they were last read, and what remains to be done for each. All of it can be read again."""

import sqlite3
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct, field

from labelquorum.report.headline import Headline
from labelquorum_worker.database import Migrations, database, set_aside
from labelquorum_worker.jobs import Compared, Decided, Undecided
from labelquorum_worker.plans import Held, Plan, Urgency
from labelquorum_worker.spec import Spec

_MIGRATIONS: Migrations = (
    (
        # `undecided` is 1 after the task's votes changed, else 2. `reread_at` is set while it is in doubt.
        "CREATE TABLE tasks (id INTEGER PRIMARY KEY, digest BLOB, counted INTEGER NOT NULL, published INTEGER NOT NULL,"
        " undecided INTEGER, urgency INTEGER, score REAL, reread_at REAL, failures INTEGER NOT NULL DEFAULT 0,"
        " problem TEXT, held BLOB NOT NULL, plan BLOB)",
        "CREATE TABLE summaries (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, summary BLOB NOT NULL)",
        "CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
        "CREATE INDEX counts ON tasks (counted, published)",
        *(
            f"CREATE INDEX by_{column} ON tasks ({column}{more}) WHERE {column} IS NOT NULL"
            for column, more in (("undecided", ""), ("urgency", ", score"), ("reread_at", ""), ("problem", ""))
        ),
    ),
)
# A task whose write keeps failing is tried again after 1 s, 2 s, 4 s and so on, up to about an hour.
_MOST_DOUBLINGS = 12
_IN = "IN (SELECT value FROM json_each(?))"
_encode = msgspec.msgpack.encode
_held = msgspec.msgpack.Decoder(list[Held]).decode


class Marks(Struct, kw_only=True):
    """How far the cache has come. Times of reads are by Label Studio's clock."""

    title: str = ""
    scan_started: float | None = None
    """Set while a read of the whole project is unfinished."""
    scan_after: int = 0
    scanned_at: float | None = None
    polled_at: float = 0
    read_at: float = 0
    surplus: tuple[int, int] = (0, 0)
    """Tasks and predictions that Label Studio counts but does not list."""
    last_surplus: tuple[int, int] = (0, 0)
    changes: int = 0
    """Tasks that changed since the last refit."""
    changed_at: float = field(default_factory=time.time)
    """When a task last changed, by our clock, whichever process read it."""
    fitted_at: float | None = None
    fit_seconds: float = 0
    headlines: tuple[Headline, ...] = ()
    failed_imports: int = 0


class Counts(Struct, frozen=True):
    tasks: int
    counted: int
    published: int


class _DamageError(Exception):
    """Bytes inside a value changed, which SQLite does not notice."""


def cache_file(folder: Path, project: int) -> Path:
    return folder / f"project-{project}.cache"


@contextmanager
def open_cache(folder: Path, project: int) -> Iterator["Cache"]:
    file = cache_file(folder, project)
    try:
        with database(file, _MIGRATIONS) as connection:
            yield Cache(connection)
    except (_DamageError, msgspec.DecodeError):
        raise set_aside(file) from None


class Cache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection
        self.spec: Spec | None = None
        self.marks = Marks()
        try:
            if spec := self._fact("spec"):
                self.spec = msgspec.json.decode(spec, type=Spec)
                self.marks = msgspec.json.decode(self._fact("marks") or b"{}", type=Marks)
        except msgspec.ValidationError:  # another release wrote them
            self.spec = None

    def adopt(self, spec: Spec) -> None:
        """Start anew, unless the cache was made under the same spec."""
        if spec != self.spec:
            self.spec, self.marks = spec, Marks()
            with self._sql:
                for table in ("tasks", "summaries", "facts"):
                    self._sql.execute(f"DELETE FROM {table}")
                self._set_fact("spec", msgspec.json.encode(spec))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """The marks are saved with every change, so that a crash leaves the two in step."""
        with self._sql:
            yield
            self._set_fact("marks", msgspec.json.encode(self.marks))

    def save_marks(self) -> None:
        with self._transaction():
            pass

    def _fact(self, name: str) -> bytes | None:
        row = self._sql.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return _checked(int.from_bytes(row[0][:4]), row[0][4:]) if row else None

    def _set_fact(self, name: str, value: bytes) -> None:
        self._sql.execute("REPLACE INTO facts VALUES (?, ?)", (name, zlib.crc32(value).to_bytes(4) + value))

    def _ids(self, where: str, *values: object) -> list[int]:
        return [task for (task,) in self._sql.execute(f"SELECT id FROM tasks WHERE {where}", values)]

    def counts(self) -> Counts:
        query = "SELECT count(*), coalesce(sum(counted), 0), coalesce(sum(published), 0) FROM tasks"
        return Counts(*self._sql.execute(query).fetchone())

    def digests(self, tasks: Collection[int]) -> dict[int, bytes | None]:
        return dict(self._sql.execute(f"SELECT id, digest FROM tasks WHERE id {_IN}", (_list(tasks),)))

    def ids_between(self, after: int, last: int | None) -> list[int]:
        return self._ids("id > ?", after) if last is None else self._ids("id > ? AND id <= ?", after, last)

    def put(self, compared: Sequence[Compared]) -> None:
        """Only summaries count as changes. Our own writes change a task, but not its summary."""
        with self._transaction():
            self._sql.executemany(
                "INSERT INTO tasks (id, digest, counted, published, held, problem, undecided)"
                " VALUES (?, ?, ?, ?, ?, ?, 1) ON CONFLICT (id) DO UPDATE SET digest = excluded.digest,"
                " counted = excluded.counted, published = excluded.published, held = excluded.held,"
                " problem = excluded.problem, urgency = NULL, plan = NULL, reread_at = NULL,"
                " undecided = CASE WHEN undecided = 1 OR urgency = 0 OR reread_at IS NOT NULL THEN 1 ELSE 2 END",
                [(c.task, c.digest, c.counted, bool(c.held), _encode(c.held), c.problem) for c in compared],
            )
            upsert = (
                "INSERT INTO summaries VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE"
                " SET checksum = excluded.checksum, summary = excluded.summary WHERE summary != excluded.summary"
            )
            changed = [
                c.task
                for c in compared
                if self._sql.execute(upsert, (c.task, zlib.crc32(c.summary), c.summary)).rowcount
            ]
            self._sql.execute(f"UPDATE tasks SET undecided = 1 WHERE id {_IN}", (_list(changed),))
            self._count_changes(len(changed))

    def remove(self, tasks: Collection[int]) -> None:
        if not tasks:
            return
        with self._transaction():
            self._sql.execute(f"DELETE FROM summaries WHERE id {_IN}", (_list(tasks),))
            self._count_changes(self._sql.execute(f"DELETE FROM tasks WHERE id {_IN}", (_list(tasks),)).rowcount)

    def _count_changes(self, tasks: int) -> None:
        if tasks:
            self.marks.changes += tasks
            self.marks.changed_at = time.time()

    def summaries(self) -> list[bytes]:
        return [_checked(*row) for row in self._sql.execute("SELECT checksum, summary FROM summaries ORDER BY id")]

    def fit(self) -> bytes | None:
        return self._fact("fit")

    def set_fit(self, fit: bytes) -> None:
        """Every task is then merged again."""
        with self._transaction():
            if fit != self.fit():
                self._set_fact("fit", fit)
                self._sql.execute(
                    "UPDATE tasks SET undecided = CASE urgency WHEN ? THEN 1 ELSE 2 END, urgency = NULL, plan = NULL"
                    " WHERE undecided IS NULL AND reread_at IS NULL",
                    (Urgency.FRESH,),
                )

    def undecided(self, fresh: bool) -> Iterator[Undecided]:
        """One at a time, so that the caller may write in between."""
        query = "SELECT checksum, summary, held FROM tasks JOIN summaries USING (id) WHERE id = ?"
        for task in self._ids("undecided = ?", 1 if fresh else 2):
            checksum, summary, held = self._sql.execute(query, (task,)).fetchone()
            yield Undecided(_checked(checksum, summary), _held(held), fresh)

    def decide(self, decided: Iterable[Decided]) -> None:
        rows = [
            (d.plan and d.plan.urgency, d.plan and d.plan.score, d.plan and _encode(d.plan), d.problem, d.task)
            for d in decided
        ]
        with self._transaction():
            self._sql.executemany(
                "UPDATE tasks SET undecided = NULL, urgency = ?, score = ?, plan = ?, problem = coalesce(?, problem)"
                " WHERE id = ?",
                rows,
            )

    def plans(self, up_to: Urgency) -> Iterator[Plan]:
        """The most urgent first, then the lowest score. Those that are settled meanwhile are passed over."""
        for task in self._ids("urgency <= ? ORDER BY urgency, score, id", up_to):
            (packed,) = self._sql.execute("SELECT plan FROM tasks WHERE id = ?", (task,)).fetchone()
            if packed:
                yield msgspec.msgpack.decode(packed, type=Plan)

    def backlog(self) -> int:
        query = "SELECT count(*) FROM tasks WHERE {} IS NOT NULL"
        return sum(self._sql.execute(query.format(column)).fetchone()[0] for column in ("undecided", "urgency"))

    def doubt(self, tasks: Collection[int]) -> None:
        """Comes before every write. Unless `settle` follows, the task is read again before anything else is sent."""
        with self._sql:
            self._sql.execute(
                f"UPDATE tasks SET reread_at = 0, digest = NULL, urgency = NULL, plan = NULL WHERE id {_IN}",
                (_list(tasks),),
            )

    def settle(self, tasks: Iterable[tuple[int, list[Held], int]]) -> None:
        """Each with our predictions on it now, and the change in their number."""
        with self._sql:
            self._sql.executemany(
                "UPDATE tasks SET held = ?, published = ?, counted = counted + ?, reread_at = NULL, failures = 0,"
                " urgency = NULL, plan = NULL WHERE id = ?",
                [(_encode(held), bool(held), change, task) for task, held, change in tasks],
            )

    def fail(self, task: int, problem: str) -> None:
        with self._sql:
            self._sql.execute(
                "UPDATE tasks SET reread_at = ? + (1 << min(failures, ?)), failures = failures + 1, problem = ?"
                " WHERE id = ?",
                (time.time(), _MOST_DOUBLINGS, problem, task),
            )

    def in_doubt(self) -> list[int]:
        return sorted(self._ids("reread_at <= ?", time.time()))

    def problems(self) -> list[tuple[int, str]]:
        return sorted(self._sql.execute("SELECT id, problem FROM tasks WHERE problem IS NOT NULL"))


def _list(tasks: Collection[int]) -> str:
    return msgspec.json.encode(list(tasks)).decode()


def _checked(checksum: int, value: bytes) -> bytes:
    if zlib.crc32(value) != checksum:
        raise _DamageError
    return value
