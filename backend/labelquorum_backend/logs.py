"""Logs for the long-running commands: a JSON object on each line, or plain text on a terminal."""

import logging
import sys
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from labelquorum_backend.terminal import inert
from labelquorum_worker.environment import HIDDEN, hide_logins

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
# httpx logs each request's address, and the servers' own start-up lines repeat ours.
_QUIET = ("httpx", "httpcore", "uvicorn")


class Formatter(logging.Formatter):
    """No code logs a secret on purpose, but an exception can quote one."""

    def __init__(self, secrets: Iterable[str], as_json: bool) -> None:
        super().__init__()
        self._secrets = [secret for secret in secrets if secret]
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        extra = {name: self._clean(value) for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        message = self._clean(record.getMessage())
        trace = {"exception": self._clean(self.formatException(record.exc_info))} if record.exc_info else {}
        if self._as_json:
            head = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
            return msgspec.json.encode(head | extra | trace).decode()
        line = " ".join([time, record.levelname, str(message), *(f"{name}={value}" for name, value in extra.items())])
        # Only a line that starts at the margin is a record, so no text can forge one.
        return "\n".join([line, *map(str, trace.values())]).replace("\n", "\n    ")

    def _clean(self, value: object) -> str | float | None:
        if value is None or isinstance(value, int | float):
            return value
        text = hide_logins(str(value))
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return inert(text)


def start_logging(secrets: Iterable[str], level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(secrets, as_json=not sys.stderr.isatty()))
    logging.basicConfig(level=level, handlers=[handler], force=True)
    for name in _QUIET:
        logging.getLogger(name).setLevel(max(level, logging.WARNING))
