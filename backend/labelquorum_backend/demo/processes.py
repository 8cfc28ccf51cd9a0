"""Servers run as child processes, on loopback."""

import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

import httpx

from labelquorum.errors import LabelquorumError
from labelquorum_backend.demo.environments import SHOWN_OUTPUT_CHARACTERS

LOOPBACK = "127.0.0.1"
# Label Studio needs 7 s on a quiet machine, and 35 s when it has to migrate; a busy one is several times slower.
START_SECONDS = 300
STOP_SECONDS = 20
POLL_SECONDS = 0.1


def free_port(preferred: int = 0) -> int:
    """The preferred port if it is free, else any that is."""
    try:
        listener = socket.create_server((LOOPBACK, preferred))
    except OSError:
        listener = socket.create_server((LOOPBACK, 0))
    with listener:
        return int(listener.getsockname()[1])


def answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


class Server:
    """A program that runs for the length of a `with` block, and can be stopped and started again inside it."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        ready: Callable[[], bool],
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.log = log
        self._command = command
        self._ready = ready
        self._variables = variables
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.log.parent,
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not self._ready():
                self.check()
                if time.monotonic() > deadline:
                    raise self._failure(f"did not start within {START_SECONDS} s")
                time.sleep(POLL_SECONDS)
        except BaseException:
            self.stop()
            raise

    def check(self) -> None:
        if self.process and self.process.poll() is not None:
            raise self._failure(f"stopped with status {self.process.returncode}")

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self.kill()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def _failure(self, what: str) -> LabelquorumError:
        ending = self.log.read_text(errors="replace")[-SHOWN_OUTPUT_CHARACTERS:]
        return LabelquorumError(f"{Path(self._command[0]).name} {what}. Its log ends:\n{ending}")
