"""What a sync did, and how a project stands."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import astuple

from labelquorum.report.headline import Headline


class Writes(Struct, frozen=True):
    created: int = 0
    updated: int = 0
    withdrawn: int = 0
    reopened: int = 0
    columns: int = 0
    failed: int = 0

    @property
    def total(self) -> int:
        """Of those that succeeded."""
        return self.created + self.updated + self.withdrawn + self.reopened + self.columns

    def __add__(self, other: "Writes") -> "Writes":
        return Writes(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Outcome(Struct, frozen=True, kw_only=True):
    """Of one sync. In a dry run, `writes` holds those that it would make."""

    title: str
    tasks: int
    published: int
    """Tasks that carry our prediction."""
    backlog: int
    """Tasks that wait for their turn to be merged or written."""
    changed_at: float
    """While this and the title stay the same, so does the report."""
    writes: Writes
    notices: tuple[str, ...]
    headlines: tuple[Headline, ...]


class Snapshot(Struct, frozen=True):
    """A project's figures after one refit."""

    time: datetime
    tasks: int
    headlines: tuple[Headline, ...]


class Status(Struct, frozen=True, kw_only=True):
    """A project in the running service. The counters start with the process."""

    project: int
    title: str = ""
    syncing: bool = False
    last_sync: datetime | None = None
    """The end of the last sync that succeeded."""
    error: str | None = None
    retry_at: datetime | None = None
    notices: tuple[str, ...] = ()
    headlines: tuple[Headline, ...] = ()
    tasks: int = 0
    published: int = 0
    backlog: int = 0
    lag_seconds: float = 0
    """The age of the oldest hint that no sync has answered yet."""
    revision: int = 0
    """Grows whenever the report changes."""
    syncs: int = 0
    failures: int = 0
    writes: Writes = Writes()
