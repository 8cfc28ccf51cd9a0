"""What cannot be read from Label Studio again: how projects were connected, review verdicts, reopenings, history."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from labelquorum.errors import LabelquorumError
from labelquorum.settings import Settings
from labelquorum_worker.database import Migrations, database, set_aside
from labelquorum_worker.status import Snapshot

FILE = "labelquorum.sqlite3"
MIGRATIONS: Migrations = (
    (
        "CREATE TABLE projects (project INTEGER PRIMARY KEY, record BLOB NOT NULL)",
        "CREATE TABLE reviews (project INTEGER, task INTEGER, annotation INTEGER,"
        " PRIMARY KEY (project, task, annotation)) WITHOUT ROWID",
        "CREATE TABLE reopenings (project INTEGER, task INTEGER, overlap INTEGER, before INTEGER NOT NULL,"
        " PRIMARY KEY (project, task, overlap)) WITHOUT ROWID",
        "CREATE TABLE history (project INTEGER, hour INTEGER, snapshot BLOB NOT NULL, PRIMARY KEY (project, hour))",
    ),
)


class BusyError(LabelquorumError):
    """Another process holds the project's lease."""


class Record(Struct, frozen=True, kw_only=True):
    """What is remembered of one project."""

    created_at: str = ""
    """Tells it from a project with the same number in another Label Studio."""
    followed: bool = False
    """The service keeps it in sync."""
    polling: bool = False
    """It is connected although Label Studio calls us in no way."""
    settings: Settings = Settings()
    """In force while the project has no ML backend of ours to hold them."""
    versions: tuple[str, ...] = ()
    """The model versions under which we have published."""
    backend_url: str | None = None
    public_url: str | None = None
    tab: str = ""
    """The "Needs review" tab as we last wrote it. A tab that the lead edits or deletes stays so."""
    # The project's settings before we changed them; None if we have not.
    prelabeling_before: bool | None = None
    overlap_before: int | None = None
    overlap_set: int | None = None


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection lasts for one call, so any thread may make it, and a deleted file is noticed at once."""
        try:
            with database(self.folder / FILE, MIGRATIONS) as connection, connection:
                yield connection
        except msgspec.DecodeError:
            raise set_aside(self.folder / FILE) from None

    @contextmanager
    def lease(self, project: int, wait_seconds: float) -> Iterator[None]:
        """The right to sync a project. It is a file lock, which ends with the process that holds it."""
        lock = FileLock(self.folder / f"project-{project}.lock")
        try:
            lock.acquire(timeout=wait_seconds)
        except Timeout:
            raise BusyError(f"Another labelquorum process is syncing project {project}. Try again later.") from None
        try:
            yield
        finally:
            lock.release()

    def records(self) -> dict[int, Record]:
        with self._transaction() as connection:
            rows = connection.execute("SELECT project, record FROM projects").fetchall()
            return {project: msgspec.json.decode(record, type=Record) for project, record in rows}

    def record(self, project: int) -> Record:
        with self._transaction() as connection:
            row = connection.execute("SELECT record FROM projects WHERE project = ?", (project,)).fetchone()
            return msgspec.json.decode(row[0], type=Record) if row else Record()

    def save(self, project: int, record: Record) -> None:
        with self._transaction() as connection:
            connection.execute("REPLACE INTO projects VALUES (?, ?)", (project, msgspec.json.encode(record)))

    def forget(self, project: int, *, keep_reviews: bool = False) -> None:
        with self._transaction() as connection:
            for table in ("projects", "reopenings", "history", *([] if keep_reviews else ["reviews"])):
                connection.execute(f"DELETE FROM {table} WHERE project = ?", (project,))

    def reviews(self, project: int, first_task: int, last_task: int) -> list[int]:
        """Annotations that were made from our prediction. Label Studio forgets that once the prediction is gone."""
        with self._transaction() as connection:
            query = "SELECT annotation FROM reviews WHERE project = ? AND task BETWEEN ? AND ?"
            return [annotation for (annotation,) in connection.execute(query, (project, first_task, last_task))]

    def add_reviews(self, project: int, tasks_and_annotations: Iterable[tuple[int, int]]) -> None:
        if rows := [(project, *pair) for pair in tasks_and_annotations]:
            with self._transaction() as connection:
                connection.executemany("INSERT OR IGNORE INTO reviews VALUES (?, ?, ?)", rows)

    def reopenings(self, project: int) -> dict[tuple[int, int], int]:
        """For each task and overlap that we asked for, the overlap before."""
        with self._transaction() as connection:
            rows = connection.execute("SELECT task, overlap, before FROM reopenings WHERE project = ?", (project,))
            return {(task, overlap): before for task, overlap, before in rows}

    def add_reopening(self, project: int, task: int, overlap: int, before: int) -> None:
        with self._transaction() as connection:
            connection.execute("REPLACE INTO reopenings VALUES (?, ?, ?, ?)", (project, task, overlap, before))

    def history(self, project: int) -> list[Snapshot]:
        with self._transaction() as connection:
            rows = connection.execute("SELECT snapshot FROM history WHERE project = ? ORDER BY hour", (project,))
            return [msgspec.json.decode(snapshot, type=Snapshot) for (snapshot,) in rows]

    def add_snapshot(self, project: int, snapshot: Snapshot) -> None:
        """The last one of each hour is kept."""
        row = project, int(snapshot.time.timestamp()) // 3600, msgspec.json.encode(snapshot)
        with self._transaction() as connection:
            connection.execute("REPLACE INTO history VALUES (?, ?, ?)", row)
