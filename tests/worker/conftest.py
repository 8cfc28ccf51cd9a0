from contextlib import ExitStack

import pytest

from labelquorum_worker.environment import Environment
from tests.support.backend import Backend, workers
from tests.support.proxy import Proxy
from tests.support.servers import RedisServer


@pytest.fixture
def proxy(studio):
    with Proxy(studio.url) as proxy:
        yield proxy


@pytest.fixture
def env(studio, proxy, tmp_path):
    """Reaches Label Studio through `proxy`."""
    return Environment(label_studio_url=proxy.url, api_key=studio.personal_token, data_dir=tmp_path / "data")


class Deployment(ExitStack):
    """A backend, perhaps with Redis and a worker, with a proxy on each way between it and Label Studio."""

    def __init__(self, studio, folder, queued, poll_seconds):
        super().__init__()
        self.to_studio = self.enter_context(Proxy(studio.url))
        settings = {"LABEL_STUDIO_URL": self.to_studio.url, "LABELQUORUM_POLL_SECONDS": poll_seconds}
        if queued:
            self.redis = self.enter_context(RedisServer(folder))
            self.worker = self.enter_context(workers(folder, self.redis.url))
            settings["REDIS_URL"] = self.redis.url
        self.backend = Backend(folder, studio, **settings)
        self.to_backend = self.enter_context(Proxy(self.backend.url))
        self.enter_context(self.backend)
        variables = self.backend.settings | {"LABELQUORUM_BACKEND_URL": self.to_backend.url}
        self.env = Environment.from_variables({name: str(value) for name, value in variables.items()})


@pytest.fixture(scope="module")
def deploy(studio, tmp_path_factory):
    """Starts a Deployment that lasts until the module's last test."""
    with ExitStack() as stack:
        yield lambda queued=False, poll_seconds=1: stack.enter_context(
            Deployment(studio, tmp_path_factory.mktemp("deployment"), queued, poll_seconds)
        )


@pytest.fixture
def new_project(studio):
    """Makes projects, and deletes them afterwards so that no backend goes on polling them."""
    made = []

    def create(*rows, **fields):
        made.append(project := studio.create_project(**fields))
        return project, studio.add_choices(project, *rows) if rows else []

    yield create
    for project in made:
        if any(found["id"] == project for found in studio.api.get("/api/projects/?include=id").json()["results"]):
            studio.api.delete(f"/api/projects/{project}/")
