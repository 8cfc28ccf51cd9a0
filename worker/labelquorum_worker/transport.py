"""Requests through the SDK's HTTP client, with our own rules for retries and errors that name the fix.

The SDK's typed methods are passed over: they decode every mask into Python lists, and repeat a create that failed.
"""

import time
from collections.abc import Mapping
from http import HTTPStatus
from typing import TypeVar

import httpx
import msgspec
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from labelquorum.errors import InputError, LabelquorumError
from labelquorum_worker.environment import Environment, hide_logins, web_address, without_login

T = TypeVar("T")

REQUEST_SECONDS = 120
_CONNECT_SECONDS = 10
# Only reads are repeated. A write that failed may have been applied, so its task is read again instead.
_READ_PAUSES = (0.2, 1.0)
_SHOWN_CHARACTERS = 300
_NEW_TOKEN = "Copy a token from Account & Settings in Label Studio into LABEL_STUDIO_API_KEY."


class UnavailableError(LabelquorumError):
    """Label Studio did not answer, is overloaded, or does not know us. No other request would fare better."""


class RefusedError(LabelquorumError):
    """Label Studio answered one request with an error."""

    def __init__(self, reply: httpx.Response) -> None:
        self.status = reply.status_code
        self.detail = _detail(reply)
        request = reply.request
        super().__init__(f"Label Studio answered {request.method} {request.url.path} with {self.status}: {self.detail}")


class Transport:
    def __init__(self, environment: Environment) -> None:
        if not environment.label_studio_url:
            raise InputError("Set LABEL_STUDIO_URL to Label Studio's address, such as http://localhost:8080.")
        url, key = web_address(environment.label_studio_url, "LABEL_STUDIO_URL"), environment.api_key
        if not key or not (key.isascii() and key.isprintable()):
            raise InputError(f"LABEL_STUDIO_API_KEY holds no token. {_NEW_TOKEN}")
        self.url = without_login(url)
        self._personal = key.count(".") == 2
        # A redirect could lead to another host, and would turn a write into a read.
        self._http = httpx.Client(follow_redirects=False, timeout=httpx.Timeout(30, connect=_CONNECT_SECONDS))
        try:
            self._sdk = LabelStudio(base_url=url, api_key=key, httpx_client=self._http)  # type: ignore[no-untyped-call]
        except ApiError:
            raise UnavailableError(f"The token in LABEL_STUDIO_API_KEY has expired. {_NEW_TOKEN}") from None

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, shape: type[T], **params: object) -> T:
        return self.decode(self.request("GET", path, params), shape)

    def send(self, method: str, path: str, body: object = None, seconds: int = REQUEST_SECONDS) -> httpx.Response:
        return self.request(method, path, {}, None if body is None else msgspec.json.encode(body), seconds)

    def decode(self, reply: httpx.Response, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(reply.content, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise self.stranger(f"its reply to {reply.url.path} cannot be read ({error})") from None

    def stranger(self, why: str) -> UnavailableError:
        return UnavailableError(
            f"{self.url} does not answer like Label Studio: {why}. "
            "Set LABEL_STUDIO_URL to the address of its start page, without /projects or /api."
        )

    def request(
        self,
        method: str,
        path: str,
        params: Mapping[str, object],
        content: bytes | None = None,
        seconds: int = REQUEST_SECONDS,
    ) -> httpx.Response:
        for pause in _READ_PAUSES if method == "GET" else ():
            try:
                return self._authorized(method, path, params, content, seconds)
            except (UnavailableError, RefusedError) as error:
                if isinstance(error, RefusedError) and error.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                    raise
            time.sleep(pause)
        return self._authorized(method, path, params, content, seconds)

    def _authorized(
        self, method: str, path: str, params: Mapping[str, object], content: bytes | None, seconds: int
    ) -> httpx.Response:
        def attempt(fresh_token: bool) -> httpx.Response:
            self._renew(fresh_token)
            return self._sdk._client_wrapper.httpx_client.request(
                path,
                method=method,
                params=dict(params),
                content=content,
                headers={"Content-Type": "application/json"},
                request_options={"max_retries": 0, "timeout_in_seconds": seconds},
            )

        try:
            reply = attempt(False)
            if reply.status_code == HTTPStatus.UNAUTHORIZED:  # the token expired in flight; nothing was applied
                reply = attempt(True)
        except (httpx.HTTPError, httpx.InvalidURL, ApiError) as error:
            raise UnavailableError(
                f"Cannot reach Label Studio at {self.url}: {str(error).rstrip('.') or type(error).__name__}. "
                "Check that it runs, and LABEL_STUDIO_URL. Inside a container, localhost is the container itself."
            ) from None
        if reply.is_success:
            return reply
        if reply.status_code == HTTPStatus.UNAUTHORIZED:
            raise self._unauthorized(_detail(reply))
        if reply.is_redirect:
            raise self.stranger(f"it redirects to {reply.headers.get('location', '').partition('?')[0]}")
        if reply.status_code in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE):
            raise UnavailableError(
                f"Label Studio at {self.url} is busy or down ({reply.status_code}). Try again later."
            )
        raise RefusedError(reply)

    def _renew(self, force: bool) -> None:
        try:
            self._sdk.get_auth_headers(refresh=force)
        except ApiError as error:
            if error.status_code in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise self._unauthorized("it is revoked, or belongs to another server") from None
            raise UnavailableError(
                f"Label Studio failed to renew the token ({error.status_code}). Check LABEL_STUDIO_URL, or try later."
            ) from None
        except ValueError:
            raise self.stranger("it does not renew personal tokens") from None

    def _unauthorized(self, detail: str) -> UnavailableError:
        if self._personal:
            return UnavailableError(f"Label Studio refused the personal token: {detail}. {_NEW_TOKEN}")
        return UnavailableError(
            f"Label Studio refused the legacy token: {detail}. {_NEW_TOKEN} "
            "Legacy tokens work only once they are enabled under Organization > API Tokens Settings."
        )


class _Problem(msgspec.Struct):
    detail: str = ""
    validation_errors: dict[str, list[object]] = {}


def _detail(reply: httpx.Response) -> str:
    try:
        problem = msgspec.json.decode(reply.content, type=_Problem)
    except (msgspec.DecodeError, UnicodeError):
        return reply.reason_phrase
    reasons = [str(reason) for field in problem.validation_errors.values() for reason in field]
    return hide_logins(" ".join(reasons) or problem.detail or reply.reason_phrase)[:_SHOWN_CHARACTERS].rstrip(". ")
