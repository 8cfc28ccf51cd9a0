"""The parts of Label Studio's replies that the service uses."""

from typing import Any

from msgspec import Raw, Struct

SECRET_REFUSED = "401 Client Error"
"""In Label Studio's message on a backend that refused its password. The bare number could be part of a port."""


class Project(Struct, frozen=True, kw_only=True):
    id: int
    created_at: str
    title: str | None = None
    description: str | None = None
    label_config: str
    maximum_annotations: int = 1
    overlap_cohort_percentage: int = 100
    model_version: str | None = None
    """Whose predictions pre-fill the form and feed the score column."""
    show_collab_predictions: bool = True
    """The switch "Use predictions to prelabel tasks"."""


class Backend(Struct, frozen=True, kw_only=True):
    id: int
    url: str
    title: str | None = None
    model_version: str | None = None
    """What it last answered to /setup."""
    extra_params: Any = None
    state: str = ""
    error_message: str | None = None


class Version(Struct, frozen=True):
    model_version: str | None
    count: int


class Models(Struct, frozen=True):
    static: tuple[Version, ...] = ()
    """The versions of stored predictions, the latest first."""
    live: tuple[Backend, ...] | None = None
    """Label Studio asks only the first for predictions."""


class Webhook(Struct, frozen=True, kw_only=True):
    id: int
    url: str
    headers: dict[str, Any] = {}
    is_active: bool = True


class View(Struct, frozen=True):
    """A tab of the Data Manager."""

    id: int
    data: dict[str, Any] | None = None


class Page(Struct, frozen=True):
    total: int
    """Tasks that match the query, on all pages."""
    tasks: list[Raw]


class Identified(Struct, frozen=True):
    id: int
