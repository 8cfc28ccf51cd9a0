"""`labelquorum serve` and `labelquorum worker` as child processes."""

import httpx

from labelquorum_backend.demo.processes import LOOPBACK, Server, answers, free_port
from tests.support.commands import LABELQUORUM, variables
from tests.support.label_studio import eventually


class Backend(Server):
    """`settings` are its environment variables, which other commands need too. `api` is a client with its secret."""

    def __init__(self, folder, studio, command=(LABELQUORUM, "serve"), **settings):
        port = free_port()
        self.url = f"http://{LOOPBACK}:{port}"
        self.secret = f"the-secret-of-the-backend-at-{port}"
        self.settings = {
            "LABEL_STUDIO_URL": studio.url,
            "LABEL_STUDIO_API_KEY": studio.personal_token,
            "LABELQUORUM_DATA_DIR": folder / "data",
            "LABELQUORUM_SECRET": self.secret,
            "LABELQUORUM_BACKEND_URL": self.url,
        } | settings
        self.api = httpx.Client(base_url=self.url, auth=("anyone", self.secret), timeout=120, trust_env=False)
        super().__init__(
            [*command, "--host", LOOPBACK, "--port", str(port)],
            folder / "backend.log",
            lambda: answers(f"{self.url}/health"),
            variables(**self.settings),
        )

    def settled(self, project, published):
        """Wait until that many of the project's tasks carry a prediction, and return its status."""

        def status():
            found = self.api.get(f"/api/projects/{project}").json()
            return found.get("published") == published and not found["syncing"] and found

        return eventually(status, seconds=240)


def workers(folder, redis_url):
    from labelquorum_worker.queue import RqRunner

    command = [LABELQUORUM, "worker"]
    return Server(command, folder / "worker.log", RqRunner(redis_url).workers, variables(REDIS_URL=redis_url))
