"""labelquorum for teams that deploy with `label-studio-ml start`. docs/deploying.md gives the steps.

That package's server has no authentication, makes up a new model version after each webhook, and forks a process
that saves the webhook's body, project token included. Importing this module corrects all three.
"""

import atexit
from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock as Mutex
from typing import Any

import msgspec
from flask import Response, request
from label_studio_ml.api import _server as server
from label_studio_ml.model import LabelStudioMLBase

from labelquorum.errors import LabelquorumError
from labelquorum.limits import MAX_REQUEST_BYTES
from labelquorum_backend.logs import start_logging
from labelquorum_backend.web.access import Lock
from labelquorum_backend.web.protocol import Event, Setup
from labelquorum_backend.web.reports import Reports
from labelquorum_worker.environment import Environment
from labelquorum_worker.service import Service


class LabelQuorum(LabelStudioMLBase):  # type: ignore[misc]
    """Both methods only ask for a sync, which is the one writer of predictions."""

    def predict(self, tasks: Sequence[dict[str, Any]], **_: object) -> list[list[object]]:
        for project in {int(task["project"]) for task in tasks}:
            _running().service.hint(project)
        return [[] for _ in tasks]

    def fit(self, tasks: object, workdir: object = None, data: object = None, **_: object) -> dict[str, object]:
        msgspec.convert(data, Event).hint(_running().service)
        return {}


class _Running:
    def __init__(self) -> None:
        env = Environment.from_variables()
        start_logging([env.api_key, env.secret()])
        self.lock = Lock(env.secret())
        self.service = Service(env)
        self.reports = Reports(self.service)
        self.service.start()
        atexit.register(self.service.stop)


_starting = Mutex()
_started: Callable[[], _Running] = cache(_Running)


def _running() -> _Running:
    """Started by the first request, not on import, since a server may fork in between."""
    with _starting:
        return _started()


def _before_request() -> Response | None:
    lock = _running().lock
    if request.path != "/health" and not lock.accepts_header(request.headers.get("Authorization", "")):
        return Response("Give the backend's secret as the password.", 401, {"WWW-Authenticate": "Basic"})
    if (request.content_length or 0) > MAX_REQUEST_BYTES:
        return Response(f"The request is over the limit of {MAX_REQUEST_BYTES:,} bytes.", 413)
    if request.path == "/webhook":
        LabelQuorum().fit((), data=request.get_json())
        return Response("{}", mimetype="application/json")
    return None


def _after_request(reply: Response) -> Response:
    if request.path == "/setup" and reply.status_code == 200:
        setup = msgspec.convert(request.get_json(), Setup)
        version = _running().service.setup_version(setup.id, setup.extra_params)
        reply.set_data(msgspec.json.encode({"model_version": version}))
    return reply


def _report(project: int) -> Response:
    try:
        return Response(_running().reports.of(project).html())
    except LabelquorumError as error:
        return Response(str(error), 404, mimetype="text/plain")


# First in line: the package's own hook reads the whole body.
server.before_request_funcs.setdefault(None, []).insert(0, _before_request)
server.after_request(_after_request)
server.add_url_rule("/projects/<int:project>", view_func=_report)
