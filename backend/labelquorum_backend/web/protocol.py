"""The routes that Label Studio calls.

An annotator waits on each of them, so none reads the disk or the network: they note that a project changed, and
answer. The address and the token in Label Studio's requests are never decoded.
"""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from labelquorum.results.model import MODEL_VERSION
from labelquorum_backend.web.bodies import read_json
from labelquorum_backend.web.replies import json_reply
from labelquorum_worker.service import Service

ProjectId = Annotated[int, Meta(ge=1, lt=10**18)]


class About(Struct):
    project: Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,17}(\.[0-9]+)?$")]
    """The project's id, a dot, and the time at which it was created."""

    @property
    def id(self) -> int:
        return int(self.project.partition(".")[0])


class Setup(About):
    extra_params: dict[str, object] | str | None = None


class _Skipped(Struct, gc=False):
    """A task, of which nothing is read."""


class _Predict(About):
    tasks: list[_Skipped]


class _Project(Struct):
    id: ProjectId


class Event(Struct):
    action: str
    project: _Project | ProjectId | None = None
    """Absent if the webhook is set to send no payload."""

    def hint(self, service: Service) -> None:
        if self.project is None:
            projects = [status.project for status in service.statuses()]
        else:
            projects = [self.project if isinstance(self.project, int) else self.project.id]
        for project in projects:
            service.hint(project, force=self.action == "START_TRAINING")


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Label Studio's ML backend protocol"])

    @router.get("/health", openapi_extra={"security": []})
    async def health() -> Response:
        """Says that the server runs. Needs no secret."""
        return json_reply({"status": "UP"})

    @router.post("/setup")
    async def setup(request: Request) -> Response:
        """Answers with the model version that keeps the label stream blank, or pre-fills it if the lead chose so."""
        body = await read_json(request, Setup)
        return json_reply({"model_version": service.setup_version(body.id, body.extra_params)})

    @router.post("/predict")
    async def predict(request: Request) -> Response:
        """Asks for a sync, and answers `[]` for each task: any other answer would pre-fill an annotator's form."""
        body = await read_json(request, _Predict)
        service.hint(body.id)
        return json_reply({"results": [()] * len(body.tasks)})

    @router.post("/webhook")
    async def webhook(request: Request) -> Response:
        """Asks for a sync. "Start training" asks for a full one."""
        (await read_json(request, Event)).hint(service)
        return json_reply({"status": "accepted"})

    @router.get("/versions")
    async def versions() -> Response:
        """The one version under which predictions are written."""
        return json_reply({"versions": [MODEL_VERSION]})

    return router
