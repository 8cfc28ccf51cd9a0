"""The pages: login, the list of projects, and each project's live report."""

import re
import time
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from labelquorum.report import wording
from labelquorum_backend.web.access import COOKIE, SESSION_SECONDS, Lock, link
from labelquorum_backend.web.api import Project
from labelquorum_backend.web.bodies import read_bytes
from labelquorum_backend.web.reports import FILES, Reports, status_of
from labelquorum_worker.environment import without_login
from labelquorum_worker.service import Service

# The one body that is read from someone who has not shown the secret.
_LOGIN_BYTES = 4096
# Anything else could name another site.
_OWN_ROUTE = re.compile(r"(/[\w-][\w.-]*)+", re.ASCII)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'"
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def _distance(moment: datetime) -> str:
    """From now, in the largest unit that fits."""
    seconds = max(1, abs((datetime.now(UTC) - moment).total_seconds()))
    return next(wording.counted(int(seconds // size), unit) for unit, size in _UNITS if seconds >= size)


_templates = Environment(
    loader=PackageLoader("labelquorum_backend.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(percent=wording.percent, decimal=wording.decimal, counted=wording.counted, distance=_distance)


def page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    html = _templates.get_template(template).render(root=link(request, ""), **values)
    return HTMLResponse(html, status, {"Content-Security-Policy": _POLICY})


def login_routes(lock: Lock) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/login")
    def login_form(request: Request, next: str = "/") -> Response:
        return page(request, "login.html", next=next, refused=False)

    @router.post("/login")
    async def login(request: Request) -> Response:
        form = dict(parse_qsl((await read_bytes(request, _LOGIN_BYTES)).decode("latin-1")))
        wanted = form.get("next", "")
        if not lock.opens_with(form.get("secret", "").strip().encode()):
            return page(request, "login.html", 403, next=wanted, refused=True)
        reply = RedirectResponse(link(request, wanted if _OWN_ROUTE.fullmatch(wanted) else "/"), 303)
        session, secure = lock.session(time.time() + SESSION_SECONDS), request.url.scheme == "https"
        reply.set_cookie(COOKIE, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
        return reply

    @router.post("/logout")
    def logout(request: Request) -> Response:
        reply = RedirectResponse(link(request, "/login"), 303)
        reply.delete_cookie(COOKIE)
        return reply

    return router


def routes(service: Service, reports: Reports, label_studio_url: str) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    label_studio = without_login(label_studio_url)

    @router.get("/")
    def projects(request: Request, asked: int | None = None) -> Response:
        statuses = sorted(service.statuses(), key=lambda status: (status.error is None, status.project))
        return page(request, "projects.html", statuses=statuses, asked=asked, files=FILES, label_studio=label_studio)

    @router.get("/projects/{project}")
    def report(request: Request, project: Project) -> Response:
        text = "Last sync failed: see why" if status_of(service, project).error else "Projects and downloads"
        return HTMLResponse(reports.of(project).html((text, link(request, f"/#project-{project}"))))

    @router.post("/projects/{project}/recompute")
    def recompute(request: Request, project: Project) -> Response:
        service.hint(status_of(service, project).project, force=True)
        return RedirectResponse(link(request, f"/?asked={project}#project-{project}"), 303)

    return router
