"""The JSON API. Its functions are not `async`, so they run in threads and cannot hold up Label Studio's calls."""

from mimetypes import guess_type
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response
from fastapi.responses import StreamingResponse

from labelquorum.report.model import Report
from labelquorum_backend.web.replies import Schemas, json_reply
from labelquorum_backend.web.reports import FILES, Reports, status_of
from labelquorum_worker.service import Service
from labelquorum_worker.status import Snapshot, Status

Project = Annotated[int, Path(ge=1, lt=10**18, description="The project's id in Label Studio.")]


def routes(service: Service, reports: Reports, schemas: Schemas) -> APIRouter:
    router = APIRouter(prefix="/api/projects", tags=["Projects"])

    @router.get("", responses=schemas.reply(list[Status]))
    def list_projects() -> Response:
        """The state of every connected project."""
        return json_reply(service.statuses())

    @router.get("/{project}", responses=schemas.reply(Status))
    def get_project(project: Project) -> Response:
        """The last sync, its error if it failed, and the headline figures."""
        return json_reply(status_of(service, project))

    @router.get("/{project}/report", responses=schemas.reply(Report))
    def get_report(project: Project) -> Response:
        """Every figure, as in report.json. Answers 409 before the first sync."""
        return json_reply(reports.of(project).report)

    @router.get("/{project}/history", responses=schemas.reply(list[Snapshot]))
    def get_history(project: Project) -> Response:
        """The headline figures at earlier times."""
        return json_reply(service.history(status_of(service, project).project))

    @router.get("/{project}/files/{name}", response_class=Response)
    def download(project: Project, name: Annotated[str, Path(json_schema_extra={"enum": list(FILES)})]) -> Response:
        """One of the files that `labelquorum sync --out` writes."""
        if name not in FILES:
            raise HTTPException(404, f"There is no such file. Ask for one of: {', '.join(FILES)}.")
        headers = {"Content-Disposition": f'attachment; filename="project-{project}-{name}"'}
        return StreamingResponse(reports.of(project).file(name), media_type=guess_type(name)[0], headers=headers)

    @router.post("/{project}/recompute", status_code=202)
    def recompute(project: Project) -> Response:
        """Asks for a full sync and a new fit. The project's `syncs` goes up when it is done."""
        service.hint(status_of(service, project).project, force=True)
        return json_reply({"status": "accepted"}, 202)

    return router
