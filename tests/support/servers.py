"""Redis, run as a child process."""

import shutil

import pytest
import redis

from labelquorum_backend.demo.processes import LOOPBACK, Server, free_port


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH. `python3 run.py test` installs it.")


class RedisServer(Server):
    """Keeps nothing on disk, so kill() and start() lose every job."""

    def __init__(self, folder, options=("--save", "")):
        self.port = port = free_port()
        self.url = f"redis://{LOOPBACK}:{port}/0"
        command = [program("redis-server"), "--bind", LOOPBACK, "--port", str(port), *options]
        super().__init__(command, folder / "redis.log", self._answers)

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False
