"""Checks a deployment from end to end. It writes nothing to a project."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

import msgspec

from labelquorum.errors import LabelquorumError
from labelquorum.pipeline.steps import Pipeline
from labelquorum.report.wording import counted
from labelquorum.results.config import Control, parse_config
from labelquorum.results.files.decode import decode_task
from labelquorum.results.model import Prediction, Result
from labelquorum.settings import Settings
from labelquorum_worker import hooks
from labelquorum_worker.environment import Environment, without_login
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.queue import RqRunner
from labelquorum_worker.remote import SECRET_REFUSED, Backend
from labelquorum_worker.situation import Situation, look, require_overlap
from labelquorum_worker.store import Store

_CONNECTED = "CO"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# The kinds of result whose value lists the labels themselves, under the kind's own name.
_LABELLED = ("choices", "labels")


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def examine(env: Environment, project: int | None) -> Iterator[Finding]:
    yield from _checked("Data folder", _data_folder(env))
    yield from _checked("Queue", _queue(env))
    yield from _checked("labelquorum -> Label Studio", _label_studio(env, project))


def _checked(subject: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """An error ends one check, and not the others."""
    try:
        yield from findings
    except LabelquorumError as error:
        yield Finding("FAIL", subject, str(error))


def _data_folder(env: Environment) -> Iterator[Finding]:
    env.secret()
    Store(env.folder()).records()
    yield Finding("ok", "Data folder", str(env.data_dir))


def _queue(env: Environment) -> Iterator[Finding]:
    if not env.redis_url:
        yield Finding("ok", "Queue", "REDIS_URL is not set, so jobs run inside the backend.")
    elif workers := (runner := RqRunner(env.redis_url)).workers():
        yield Finding("ok", "Queue", f"{counted(workers, 'worker')}, and {counted(runner.depth(), 'job')} waiting.")
    else:
        fix = "Run `labelquorum worker` of the same release with the same REDIS_URL, or unset REDIS_URL."
        yield Finding("FAIL", "Queue", f"Redis answers, but no worker listens. {fix}")


def _label_studio(env: Environment, project: int | None) -> Iterator[Finding]:
    with Gateway(env) as gateway:
        gateway.check_token()
        yield Finding("ok", "labelquorum -> Label Studio", f"{gateway.url} accepts the token.")
        yield from _checked("Projects", _projects(env, gateway, project))


def _projects(env: Environment, gateway: Gateway, project: int | None) -> Iterator[Finding]:
    store = Store(env.folder())
    projects = [project] if project else sorted(number for number, record in store.records().items() if record.followed)
    if not projects:
        text = "None is connected, so Label Studio's calls to the backend are not checked."
        yield Finding("note", "Projects", f"{text} Run `labelquorum connect PROJECT` or `labelquorum doctor PROJECT`.")
    for number in projects:
        yield from _checked(f"Project {number}", _project(env, gateway, store, number))


def _project(env: Environment, gateway: Gateway, store: Store, project: int) -> Iterator[Finding]:
    found = look(gateway, project, store.record(project))
    name = f"Project {project}"
    tasks = counted(gateway.count_tasks(project), "task")
    yield Finding("ok", name, f"{found.project.title}: {tasks}, read a page at a time and never as one export.")
    for subject, check in (
        ("Label Studio -> backend", _calls),
        ("overlap", _overlap),
        ("settings", _settings),
        ("predictions", _predictions),
    ):
        yield from _checked(f"{name}, {subject}", check(f"{name}, {subject}", env, gateway, found))


def _calls(subject: str, env: Environment, gateway: Gateway, found: Situation) -> Iterator[Finding]:
    project, ours = found.project.id, found.backend
    connect = f"`labelquorum connect {project}`"
    webhooks = hooks.find(gateway, project, ours.url if ours else None, env.secret())
    if found.record.polling:
        text = f"Label Studio refused the backend's address, so changes take up to {env.poll_seconds:g} s to show."
        yield Finding("note", subject, f"{text} {connect} says how to allow it.")
    elif not ours and not webhooks:
        yield Finding("note", subject, f"Not connected, so only `labelquorum sync` updates it. Run {connect}.")
    elif ours and (fault := _fault(next((b for b in gateway.backends(project) if b.id == ours.id), ours), connect)):
        yield Finding("FAIL", subject, fault)
    elif not any(webhook.is_active and hooks.is_ours(webhook, env.secret()) for webhook in webhooks):
        text = "No active webhook carries this secret, so changes wait for the next poll."
        yield Finding("FAIL", subject, f"{text} Run {connect}, with the same secret or data folder as `serve`.")
    elif ours:
        yield Finding("ok", subject, f"Label Studio reaches {without_login(ours.url)}, and the webhook is in place.")
    else:
        text = f"A webhook to {without_login(webhooks[0].url)} is in place."
        yield Finding("note", subject, f"{text} Label Studio cannot test one, so check that it reaches that address.")


def _fault(backend: Backend, connect: str) -> str | None:
    """Label Studio has just called the backend."""
    if backend.state == _CONNECTED:
        return None
    address = without_login(backend.url)
    if SECRET_REFUSED in (backend.error_message or ""):
        return f"The backend at {address} refuses the password that Label Studio has. Run {connect} to renew it."
    inside = " Inside a container, localhost is that container itself." * (urlsplit(address).hostname in _LOOPBACK)
    return (
        f"Label Studio gets no answer from {address}. Start `labelquorum serve`, with --host 0.0.0.0 if Label Studio "
        f"runs elsewhere, or run {connect} with another --backend-url.{inside}"
    )


def _overlap(subject: str, env: Environment, gateway: Gateway, found: Situation) -> Iterator[Finding]:
    require_overlap(gateway, found.project)
    yield Finding("ok", subject, f"Each task asks for {counted(found.project.maximum_annotations, 'annotation')}.")


def _settings(subject: str, env: Environment, gateway: Gateway, found: Situation) -> Iterator[Finding]:
    settings = found.settings()
    Pipeline(_controls(found), settings)
    yield from (Finding("note", subject, notice) for notice in found.notices(settings))
    if fault := _unsafe(found, settings):
        yield Finding("FAIL", subject, f"{fault} `labelquorum sync {found.project.id}` puts that right.")
    else:
        yield Finding("ok", subject, "The settings are valid, and show no voter the consensus.")


def _unsafe(found: Situation, settings: Settings) -> str | None:
    if found.blocks_a_backend:
        return "Label Studio calls only a project's first backend, and ours stands before another model."
    project = found.project
    version, prelabeling = found.wanted(settings, published=found.has_published)
    if project.show_collab_predictions and not prelabeling:
        return '"Use predictions to prelabel tasks" is on, so annotators see the consensus before they vote.'
    if (project.model_version or "") != (version or ""):
        effect = "the other model's pre-labels are hidden" if found.other_model else "the score column is blank"
        return f"The project's model is {project.model_version or 'unset'} and not {version}, so {effect}."
    return None


def _predictions(subject: str, env: Environment, gateway: Gateway, found: Situation) -> Iterator[Finding]:
    controls = {control.name: control for control in _controls(found)}
    first_page, _ = next(gateway.pages(found.project.id), ({}, 0))
    for task in map(decode_task, first_page.values()):
        ours = (p for p in task.predictions if isinstance(p, Prediction) and p.model_version in found.versions)
        if not all(_is_drawn(result, controls) for prediction in ours for result in prediction.result):
            text = f"Ours on task {task.id} is counted but not drawn: the config lacks its control or label."
            fix = f"Run `labelquorum sync {found.project.id}`. If votes hold an old label, put it back in the config."
            yield Finding("FAIL", subject, f"{text} {fix}")
            return
    count = found.count(set(found.versions))
    yield Finding(
        "ok",
        subject,
        f"{count:,} of ours; those on the first {counted(len(first_page), 'task')} fit the config. A task gets one "
        'once it has all its votes. "Retrieve predictions" only asks for a sync, and never adds a second.',
    )


def _controls(found: Situation) -> tuple[Control, ...]:
    return parse_config(found.project.label_config, "the project's labeling config")


def _is_drawn(result: Result, controls: dict[str, Control]) -> bool:
    if not result.from_name:  # a relation
        return True
    if not (control := controls.get(result.from_name)):
        return False
    # A `value` attribute loads the labels from each task's data.
    if not result.type.endswith(_LABELLED) or "value" in control.attributes or control.flag("allownested"):
        return True
    value = msgspec.json.decode(result.value, type=dict[str, msgspec.Raw])
    return all(label in control.labels for label in msgspec.json.decode(value.get(result.type, b"[]")))
