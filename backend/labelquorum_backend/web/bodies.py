"""Reads request bodies, within limits."""

import io
from typing import TypeVar

import msgspec
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from labelquorum.errors import InputError
from labelquorum.limits import MAX_JSON_DEPTH, MAX_REQUEST_BYTES
from labelquorum.results.files.scan import objects

T = TypeVar("T")

# Up to here, decoding takes about a millisecond: less than a busy process needs to hand it to a thread and back.
_INLINE_BYTES = 256_000


async def read_bytes(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"The request is over the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = io.BytesIO()
    try:
        async for chunk in request.stream():
            if body.tell() + len(chunk) > limit:
                raise too_large
            body.write(chunk)
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    return body.getvalue()


async def read_json(request: Request, shape: type[T]) -> T:
    body = await read_bytes(request, MAX_REQUEST_BYTES)
    return _decode(body, shape) if len(body) <= _INLINE_BYTES else await run_in_threadpool(_decode, body, shape)


def _decode(body: bytes, shape: type[T]) -> T:
    try:
        # The scan refuses deep nesting without recursion.
        next(objects(io.BytesIO(body), "the request"), None)
        return msgspec.json.decode(body, type=shape)
    except msgspec.ValidationError as error:
        raise HTTPException(422, f"This is not what Label Studio sends: {error}.") from None
    except (InputError, msgspec.DecodeError, RecursionError):
        raise HTTPException(400, f"Send one JSON object in UTF-8, nested at most {MAX_JSON_DEPTH} deep.") from None
