"""Adding labelquorum to a project, and taking it out again."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from labelquorum.errors import InputError, LabelquorumError
from labelquorum.pipeline.analysis import Progress, no_progress
from labelquorum.pipeline.steps import Pipeline
from labelquorum.report.wording import counted
from labelquorum.results.config import parse_config
from labelquorum.results.files.decode import decode_task
from labelquorum.results.model import MODEL_VERSION, Task
from labelquorum.settings import Settings
from labelquorum_worker import description, hooks, tab
from labelquorum_worker.cache import cache_file
from labelquorum_worker.commands import session_of
from labelquorum_worker.environment import Environment, web_address, without_login
from labelquorum_worker.plans import columns_in, held_by
from labelquorum_worker.publishing import write_columns
from labelquorum_worker.remote import SECRET_REFUSED
from labelquorum_worker.session import Session
from labelquorum_worker.situation import require_overlap
from labelquorum_worker.store import Record
from labelquorum_worker.transport import RefusedError

DEFAULT_BACKEND_URL = "http://localhost:9090"
Mode = Literal["backend", "webhook", "polling"]


class Connection(Struct, frozen=True, kw_only=True):
    title: str
    mode: Mode
    """How we learn of changes: as an ML backend, by a webhook alone, or by polling alone."""
    overlap: int
    notices: tuple[str, ...]


class Removal(Struct, frozen=True, kw_only=True):
    title: str
    predictions: int
    notices: tuple[str, ...]


def connect(
    environment: Environment,
    project: int,
    *,
    backend_url: str | None = None,
    overlap: int | None = None,
    prelabel_after: int | None = None,
    settings: Settings | None = None,
) -> Connection:
    """Register the backend, its webhook and its tab. Running it again changes only what is given."""
    given = backend_url or environment.backend_url
    url = given and web_address(given, "The backend's address")
    if any(number is not None and number < 2 for number in (overlap, prelabel_after)):
        raise InputError("--overlap and --prelabel-after must be 2 or more: a consensus needs two votes.")
    with session_of(environment, project) as session:
        found = session.situation
        url = url or (found.backend and found.backend.url) or found.record.backend_url or DEFAULT_BACKEND_URL
        settings = settings or found.settings()
        if prelabel_after:
            settings = replace(settings, prelabel_after=prelabel_after)
        Pipeline(parse_config(found.project.label_config, "the project's labeling config"), settings)
        if overlap is None:
            require_overlap(session.gateway, found.project)
        wanted = overlap or found.project.maximum_annotations
        if prelabel_after and prelabel_after >= wanted:
            raise InputError(
                f"With an overlap of {wanted}, nobody opens a task after {prelabel_after} votes. "
                f"Add --overlap {prelabel_after + 1}."
            )
        mode, notices = _register(session, url, settings, environment)
        public_url = environment.public_url or found.record.public_url
        session.remember(followed=True, polling=mode == "polling", settings=settings, backend_url=url)
        session.remember(public_url=public_url, tab="")
        if overlap:
            _set_overlap(session, overlap)
        session.look_again()
        session.step_aside(environment.secret())
        session.make_safe(settings, published=session.situation.has_published)
        session.put_tab(settings)
        notices += session.situation.notices(settings)
        return Connection(title=found.project.title or "", mode=mode, overlap=wanted, notices=tuple(notices))


def _register(session: Session, url: str, settings: Settings, environment: Environment) -> tuple[Mode, list[str]]:
    gateway, found, secret = session.gateway, session.situation, environment.secret()
    mode: Mode = "backend" if found.backend or found.other_model is None else "webhook"
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": MODEL_VERSION, "basic_auth_pass": secret}
    fields = {"project": session.project, "url": url, "extra_params": _as_text(settings), **login}
    try:
        if found.backend:
            gateway.update("ml", found.backend.id, fields)
        elif mode == "backend":
            gateway.create("ml", {"title": MODEL_VERSION, **fields})
        hooks.ensure(gateway, session.project, url, secret)
    except RefusedError as error:
        shown = without_login(url)
        if error.status == HTTPStatus.FORBIDDEN:
            return "polling", [
                f"Label Studio refused the backend's address {shown}: {error.detail}. The project is connected by "
                f"polling alone, so changes show within {environment.poll_seconds:g} s. For updates at once, start "
                "Label Studio with ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false, and connect again."
            ]
        if error.status != HTTPStatus.BAD_REQUEST:
            raise
        raise LabelquorumError(f"Label Studio cannot use the backend at {shown}: {_fix(error.detail)}") from None
    return mode, []


def _as_text(settings: Settings) -> str:
    """Label Studio's form shows the extra params only if they are text."""
    return msgspec.json.encode(settings).decode()


def _fix(detail: str) -> str:
    if "health check" in detail:
        return (
            "it does not answer. Start `labelquorum serve`, and give --backend-url as Label Studio reaches it. "
            "Inside a container, localhost is the container itself."
        )
    if SECRET_REFUSED in detail:
        return (
            "it refused the secret. Run `connect` with the same LABELQUORUM_DATA_DIR or LABELQUORUM_SECRET as `serve`."
        )
    if "valid URL" in detail:
        return "a webhook's host name needs a dot. Give the backend a name such as labelquorum.local."
    return f"{detail}. Check --backend-url."


def _set_overlap(session: Session, overlap: int) -> None:
    found = session.situation
    if overlap == found.project.maximum_annotations:
        return
    before = found.record.overlap_before or found.project.maximum_annotations
    session.remember(overlap_before=before, overlap_set=overlap)
    # With tasks that we reopened, Label Studio would change those alone.
    _close_reopened(session)
    session.gateway.update("projects", session.project, {"maximum_annotations": overlap})


def _close_reopened(session: Session) -> None:
    """Give the tasks that we reopened their first overlap back, unless the lead has set another since."""
    asked = session.store.reopenings(session.project)
    for page in session.gateway.tasks_by_id(session.project, sorted({task for task, _ in asked})):
        for task, raw in page.items():
            overlap = now = decode_task(raw).overlap or 1
            while (task, overlap) in asked:
                overlap = asked[task, overlap]
            if overlap != now:
                session.gateway.update("tasks", task, {"overlap": overlap, "is_labeled": True})


def disconnect(environment: Environment, project: int, progress: Progress = no_progress) -> Removal:
    """Remove all that we added, and restore the settings that we changed. If it is cut short, run it again."""
    with session_of(environment, project) as session:
        gateway, found = session.gateway, session.situation
        address = found.backend.url if found.backend else found.record.backend_url
        session.remember(followed=False, polling=False, versions=found.versions, backend_url=address)
        if found.project.model_version in found.versions:  # first, or our predictions would pre-fill the form
            gateway.update("projects", project, {"model_version": found.other_model or ""})
        for webhook in hooks.find(gateway, project, address, environment.secret()):
            gateway.delete("webhooks", webhook.id)
        if found.backend:
            gateway.delete("ml", found.backend.id)
        removed, kept = _clear_tasks(session, progress)
        _close_reopened(session)
        tab.remove(gateway, project)
        description.put(gateway, found.project, None)
        notices = _restore_settings(session)
        if kept:
            notices.append(f"Kept {counted(kept, 'prediction')} from which an annotation was made.")
        session.store.forget(project, keep_reviews=True)
        session.store.save(project, Record(created_at=found.project.created_at, versions=found.versions))
        cache_file(session.store.folder, project).unlink(missing_ok=True)
        return Removal(title=found.project.title or "", predictions=removed, notices=tuple(notices))


def _clear_tasks(session: Session, progress: Progress) -> tuple[int, int]:
    """One prediction at a time: Label Studio's bulk delete locks its database, and annotators' submits then fail."""
    removed = kept = 0
    for task in _tasks(session, progress):
        for held in held_by(task, session.situation.versions):
            if held.reviewed or held.id is None:
                kept += 1
            else:
                session.gateway.delete("predictions", held.id)
                removed += 1
        if columns_in(bytes(task.data)):
            write_columns(session.gateway, session.project, task.id, {})
    return removed, kept


def _tasks(session: Session, progress: Progress) -> Iterator[Task]:
    done = 0
    for page, remaining in session.gateway.pages(session.project):
        total = done + len(page) + remaining
        for raw in page.values():
            yield decode_task(raw)
            done += 1
            progress("Removing", done, total)


def _restore_settings(session: Session) -> list[str]:
    """A setting that the lead has changed since stays as it is."""
    session.look_again()
    project, record = session.situation.project, session.situation.record
    fields: dict[str, object] = {}
    notices = []
    if record.prelabeling_before is not None:
        fields |= {"show_collab_predictions": record.prelabeling_before, "model_version": project.model_version or ""}
    if record.overlap_before and record.overlap_set == project.maximum_annotations:
        fields["maximum_annotations"] = record.overlap_before
        notices.append(f"The overlap is {record.overlap_before} again.")
    if fields:
        session.gateway.update("projects", project.id, fields)
    return notices
