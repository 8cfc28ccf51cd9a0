"""The Compose file's own commands and variables, run as processes."""

import re
from pathlib import Path

import pytest
import yaml

from labelquorum_backend.demo.processes import LOOPBACK, Server
from tests.support.backend import Backend
from tests.support.commands import LABELQUORUM, variables
from tests.support.servers import RedisServer

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()
EXAMPLE = dict(re.findall(r"^(\w+)=(.*)$", (ROOT / ".env.example").read_text(), re.MULTILINE))


def services(**env):
    def value(match):
        return (EXAMPLE | env).get(match["name"]) or match["default"] or ""

    return yaml.safe_load(re.sub(r"\$\{(?P<name>\w+)(:-(?P<default>[^}]*)|:\?[^}]*)?\}", value, COMPOSE))["services"]


def test_the_example_sets_only_what_compose_reads():
    assert EXAMPLE.keys() <= set(re.findall(r"\$\{(\w+)", COMPOSE))


def test_nothing_is_published_beyond_loopback_and_workers_get_no_token():
    found = services(LABEL_STUDIO_API_KEY="the-token")
    assert "ports" not in found["redis"]
    assert {port.partition(":")[0] for service in found.values() for port in service.get("ports", ())} == {LOOPBACK}
    assert [name for name, service in found.items() if "the-token" in str(service)] == ["backend"]


@pytest.mark.live
@pytest.mark.slow
def test_its_redis_worker_and_backend_keep_a_project_up_to_date(run, studio, project, tmp_path):
    from labelquorum_worker.queue import RqRunner

    found = services(
        REDIS_PASSWORD="redispassword", LABEL_STUDIO_URL=studio.url, LABEL_STUDIO_API_KEY=studio.personal_token
    )
    redis = RedisServer(tmp_path, found["redis"]["command"][1:])
    # The containers' names and ports give way to loopback and free ports.
    url = found["worker"]["environment"]["REDIS_URL"].replace("redis:6379", f"{LOOPBACK}:{redis.port}")
    settings = {name: value or "" for name, value in found["backend"]["environment"].items()} | {"REDIS_URL": url}
    del settings["LABELQUORUM_BACKEND_URL"], settings["LABELQUORUM_SECRET"]
    worker_command, backend_command = ([LABELQUORUM, *found[name]["command"][1:]] for name in ("worker", "backend"))
    worker = Server(worker_command, tmp_path / "worker.log", RqRunner(url).workers, variables(REDIS_URL=url))

    with redis, worker, Backend(tmp_path, studio, backend_command, **settings) as backend:
        assert run("connect", project, **backend.settings).returncode == 0
        backend.settled(project, published=2)
        assert "1 worker" in run("doctor", **backend.settings).stdout
        assert "labelquorum_queue_up 1" in backend.api.get("/metrics").text
    assert (backend.process.returncode, worker.process.returncode) == (0, 0)
    assert "redispassword" not in backend.log.read_text() + worker.log.read_text()
