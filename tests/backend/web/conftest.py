from datetime import UTC, datetime

import pytest

from labelquorum.errors import LabelquorumError
from tests.support.label_studio import CHOICES, choice

SECRET = "correct-horse-battery"
TITLE = "<script>alert(1)</script> & co"


class RecordingService:
    """Stands in for the worker's Service. Project 1 is synced; the first sync of project 2 failed."""

    def __init__(self):
        from labelquorum.report.build import build_report
        from labelquorum.report.headline import headlines
        from labelquorum_worker.status import Status, Writes
        from tests.support.pipeline import analysis_of

        votes = list(enumerate([choice("Cat"), choice("Cat"), choice("Dog")], 1))
        annotations = [{"id": who, "completed_by": who, "result": result} for who, result in votes]
        self._analysis = analysis_of(CHOICES, [{"id": 1, "data": {"text": "A"}, "annotations": annotations}])
        figures = headlines(build_report(self._analysis))
        synced = {"last_sync": datetime.now(UTC), "tasks": 1, "syncs": 4, "writes": Writes(created=1)}
        self.known = {
            1: Status(project=1, title=TITLE, headlines=figures, **synced),
            2: Status(project=2, title="Second", error="Label Studio refused the <token>.", failures=2),
        }
        self.hints, self.analyses, self.depth = [], 0, 3

    def hint(self, project, force=False):
        self.hints.append((project, force))

    def setup_version(self, project, extra_params):
        return f"{project} {extra_params}"

    def statuses(self):
        return list(self.known.values())

    def status(self, project):
        return self.known.get(project)

    def queue_depth(self):
        if self.depth is None:
            raise LabelquorumError("Redis does not answer.")
        return self.depth

    def analysis(self, project):
        if project == 2:
            raise LabelquorumError("Project 2 has not been synced yet.")
        self.analyses += 1
        return self._analysis

    def history(self, project):
        return []


@pytest.fixture
def service():
    return RecordingService()


@pytest.fixture
def stranger(service):
    """A client without the secret, which it holds in `.secret`."""
    from fastapi.testclient import TestClient

    from labelquorum_backend.web.app import create_app

    client = TestClient(create_app(service, SECRET, "http://me:hunter2@127.0.0.1:8080"), follow_redirects=False)
    client.secret = SECRET
    return client


@pytest.fixture
def client(stranger):
    stranger.headers["Authorization"] = f"Bearer {SECRET}"
    return stranger
