"""A loopback proxy in front of one of the tests' own servers. It records requests, and spoils those it is told to."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from labelquorum_backend.demo.processes import LOOPBACK

HOP_HEADERS = {"connection", "content-length", "content-encoding", "transfer-encoding", "host", "keep-alive"}


@dataclass
class Fault:
    """`effect` is a status to answer with, "lose reply" (after the server has acted), "repeat" or "delay"."""

    effect: int | str
    times: int = 1
    method: str = ""
    path: str = ""


class Proxy(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, target):
        super().__init__((LOOPBACK, 0), Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.target = httpx.Client(base_url=target, timeout=300, trust_env=False)
        self.requests = []
        self.seconds = 0.0
        """How long the server has taken over them."""
        self.faults = []
        self.on_request = lambda method, path: None
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients are killed in mid-request."""

    def writes(self):
        return [(method, path) for method, path in self.requests if method != "GET" and "/token/" not in path]

    def effect_on(self, method, path):
        with self._lock:
            self.requests.append((method, path))
            for fault in self.faults:
                if fault.times and fault.method in ("", method) and fault.path in path:
                    fault.times -= 1
                    return fault.effect
        return None


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name.lower() not in HOP_HEADERS}
        path = self.path.partition("?")[0]

        def forward():
            with suppress(httpx.TransportError):
                return self.server.target.send(
                    httpx.Request(
                        self.command, f"{self.server.target.base_url}{self.path}", content=body, headers=headers
                    )
                )
            return httpx.Response(502)

        effect = self.server.effect_on(self.command, path)
        self.server.on_request(self.command, path)
        if isinstance(effect, int):
            reply = httpx.Response(effect, json={"detail": "An injected fault"})
        elif effect == "delay":
            threading.Timer(1, forward).start()
            reply = httpx.Response(200)
        else:
            start = time.perf_counter()
            reply = forward()
            self.server.seconds += time.perf_counter() - start
        if effect == "repeat":
            forward()
        if effect != "lose reply":
            self.send_response_only(reply.status_code)
            for name, value in reply.headers.items():
                if name not in HOP_HEADERS:
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(reply.content)))
            self.end_headers()
            self.wfile.write(reply.content)

    do_GET = do_POST = do_PATCH = do_DELETE = relay
