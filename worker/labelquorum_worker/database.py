"""SQLite files that carry a schema version."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from labelquorum.errors import LabelquorumError

log = logging.getLogger(__name__)

Migrations = Sequence[Sequence[str]]
"""The statements that lead from each schema version to the next. Append to it; never edit a released step."""

_BUSY_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DamagedError(LabelquorumError):
    """A file was deleted, or unreadable and set aside, so the next attempt starts with an empty one."""


@contextmanager
def database(file: Path, migrations: Migrations) -> Iterator[sqlite3.Connection]:
    """A connection to a file of the latest schema. `with connection:` makes a transaction."""
    try:
        if not file.exists():
            file.touch(mode=0o600)
        with closing(sqlite3.connect(file, timeout=_BUSY_SECONDS)) as connection:
            _migrate(connection, file, migrations)
            connection.execute("PRAGMA synchronous = NORMAL")
            yield connection
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_READONLY_DBMOVED:
            raise DamagedError(f"{file} was deleted while in use. Run the command again.") from None
        if code & 0xFF in _DAMAGE:
            raise set_aside(file) from None
        if isinstance(error, sqlite3.OperationalError):
            raise _unusable(file, str(error)) from None
        raise
    except OSError as error:
        raise _unusable(file, error.strerror or str(error)) from None


def set_aside(file: Path) -> DamagedError:
    kept = file.with_suffix(".damaged")
    file.replace(kept)
    log.warning("%s was damaged, and is now %s", file, kept.name)
    return DamagedError(f"{file} was damaged and has been set aside. Run the command again.")


def _migrate(connection: sqlite3.Connection, file: Path, migrations: Migrations) -> None:
    def version() -> int:
        return int(connection.execute("PRAGMA user_version").fetchone()[0])

    if version() > len(migrations):
        raise LabelquorumError(
            f"{file} was written by a newer labelquorum (schema {version()}; this one knows {len(migrations)}). "
            "Upgrade labelquorum, or set LABELQUORUM_DATA_DIR to another folder."
        )
    if version() < len(migrations):
        with connection:
            connection.execute("BEGIN IMMEDIATE")  # another process may be migrating too
            for step in migrations[version() :]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")


def _unusable(file: Path, why: str) -> LabelquorumError:
    return LabelquorumError(f"Cannot use {file}: {why}. Check that its disk has room and that you may write to it.")
