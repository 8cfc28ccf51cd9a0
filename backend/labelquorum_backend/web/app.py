"""Puts the routes together behind the guard."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline

from labelquorum.errors import LabelquorumError
from labelquorum_backend.web import api, metrics, pages, protocol
from labelquorum_backend.web.access import Guard, Lock, wants_page
from labelquorum_backend.web.replies import Schemas, json_reply
from labelquorum_backend.web.reports import Reports, UnknownProjectError
from labelquorum_worker.service import Service


def create_app(service: Service, secret: str, label_studio_url: str) -> FastAPI:
    """`label_studio_url` is the address that a browser opens."""
    app = FastAPIOffline(
        title="labelquorum",
        version=version("labelquorum"),
        description="Send the backend's secret as a Bearer token. `labelquorum secret` prints it.",
        redoc_url=None,
        # By default the page sends this server's address to an online validator.
        swagger_ui_parameters={"validatorUrl": None},
    )
    lock, reports, schemas = Lock(secret), Reports(service), Schemas()
    app.include_router(protocol.routes(service))
    app.include_router(api.routes(service, reports, schemas))
    app.include_router(metrics.routes(service))
    app.include_router(pages.login_routes(lock))
    app.include_router(pages.routes(service, reports, label_studio_url))
    app.add_middleware(Guard, lock)
    app.add_exception_handler(LabelquorumError, _explain)
    _complete(app.openapi(), schemas)
    return app


def _complete(document: dict[str, Any], schemas: Schemas) -> None:
    """FastAPI keeps the document that it built, so what is added here is served."""
    document["components"]["schemas"] |= schemas.components
    document["components"]["securitySchemes"] = {"secret": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"secret": []}]


def _explain(request: Request, error: Exception) -> Response:
    status = 404 if isinstance(error, UnknownProjectError) else 409
    if wants_page(request):
        return pages.page(request, "problem.html", status, message=str(error))
    return json_reply({"detail": str(error)}, status)
