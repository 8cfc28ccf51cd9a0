"""JSON replies, and their schemas for the OpenAPI document."""

from typing import Any

import msgspec
from fastapi import Response

_REFERENCE = "#/components/schemas/{name}"


def json_reply(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


class Schemas:
    """FastAPI describes only Pydantic's types, so msgspec describes ours."""

    def __init__(self) -> None:
        self.components: dict[str, Any] = {}

    def reply(self, shape: object) -> dict[int | str, dict[str, Any]]:
        (schema,), components = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
        self.components |= components
        return {200: {"content": {"application/json": {"schema": schema}}}}
