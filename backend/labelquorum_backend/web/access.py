"""Who may call what. One middleware decides for every route, so that a new route is closed by default."""

import base64
import binascii
import hmac
import logging
import time
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

# /login is the form that takes the secret; it shows nothing else.
OPEN_PATHS = ("/health", "/login")
COOKIE = "labelquorum_session"
SESSION_SECONDS = 7 * 24 * 3600
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_REFUSAL = (
    "Give the backend's secret, which `labelquorum secret` prints: as the password of Basic authentication, with any "
    "user name, or as a Bearer token."
)


class Lock:
    """Checks the secret, and the sessions that it signs. Changing the secret ends every session."""

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()

    def opens_with(self, candidate: bytes) -> bool:
        return hmac.compare_digest(candidate, self._secret)

    def accepts_header(self, authorization: str) -> bool:
        scheme, _, value = authorization.partition(" ")
        if scheme.lower() != "basic":
            return self.opens_with(value.encode("latin-1"))
        try:
            return self.opens_with(base64.b64decode(value.encode("latin-1")).partition(b":")[2])
        except binascii.Error:
            return False

    def session(self, ends: float) -> str:
        """Not the secret itself: a browser also sends its cookies to other ports of the same host."""
        return self._signed(str(int(ends)))

    def accepts_session(self, cookie: str) -> bool:
        ends = cookie.partition(".")[0]
        return hmac.compare_digest(cookie.encode(), self._signed(ends).encode()) and time.time() < int(ends)

    def _signed(self, text: str) -> str:
        return f"{text}.{hmac.digest(self._secret, text.encode(), 'sha256').hex()}"


def is_cross_origin(request: Request) -> bool:
    """Whether another site's page made the browser send this. Programs send neither header, and have no cookies."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers send Sec-Fetch-Site only over HTTPS and to loopback.
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def route_of(request: Request) -> str:
    """The path without the prefix under which a proxy serves us."""
    return str(request.scope["path"]).removeprefix(request.scope.get("root_path", ""))


def link(request: Request, route: str) -> str:
    return f"{request.scope.get('root_path', '')}{route}"


class Guard:
    def __init__(self, app: ASGIApp, lock: Lock) -> None:
        self._app = app
        self._lock = lock

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if request.method not in ("GET", "HEAD") and is_cross_origin(request):
            return JSONResponse({"detail": "This request came from another site's page."}, 403)
        route = route_of(request)
        if (
            route in OPEN_PATHS
            or self._lock.accepts_header(request.headers.get("authorization", ""))
            or self._lock.accepts_session(request.cookies.get(COOKIE, ""))
        ):
            return None
        if wants_page(request):
            wanted = route if request.method == "GET" else "/"
            return RedirectResponse(link(request, f"/login?next={quote(wanted)}"), 303)
        # The path is left out: someone may have put the secret in it.
        log.warning("Refused a request without the secret", extra={"client": request.client and request.client.host})
        return JSONResponse({"detail": _REFUSAL}, 401, {"WWW-Authenticate": "Bearer"})
