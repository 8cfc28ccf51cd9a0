"""Runs the backend until it is told to stop."""

import gc
import logging
import signal
import socket
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import uvicorn

from labelquorum.errors import LabelquorumError
from labelquorum_backend.web.app import create_app
from labelquorum_worker.environment import Environment
from labelquorum_worker.service import Service

log = logging.getLogger(__name__)

# A download that is still running after this long is cut off.
_DRAIN_SECONDS = 5
# A request gives up the interpreter lock at each system call, and waits this long to get it back from a busy sync.
_SWITCH_SECONDS = 0.0005


def serve(env: Environment, host: str, port: int) -> None:
    service = Service(env)
    label_studio = env.label_studio_public_url or env.label_studio_url
    config = uvicorn.Config(
        create_app(service, env.secret(), label_studio),
        root_path=urlsplit(env.public_url or "").path.rstrip("/"),
        log_config=None,
        # Addresses can hold secrets.
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A full collection stops every thread. This keeps the imported modules out of it.
    gc.freeze()
    # Once it has drained, uvicorn raises the signal again. As an exception, it lets the service finish its writes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _listen(host, port) as listener, service:
        log.info("Listening on http://%s:%d. `labelquorum secret` prints the login.", host, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])
    log.info("Stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise LabelquorumError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Give another --port or --host."
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
