"""Sets up and inspects projects in a real Label Studio, through its HTTP API alone.

`python -m tests.support.label_studio FILE` runs one until Ctrl-C and describes it in FILE. Tests run with
LABELQUORUM_TEST_LABEL_STUDIO=FILE use that server, and skip the start of their own.
"""

import json
import signal
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from labelquorum_backend.demo.label_studio import Account, LabelStudio, import_tasks, launch, user

CHOICES = """<View><Text name="text" value="$text"/>
<Choices name="animal" toName="text"><Choice value="Cat"/><Choice value="Dog"/><Choice value="Bird"/></Choices>
</View>"""


def choice(label):
    """A result for CHOICES."""
    return [{"from_name": "animal", "to_name": "text", "type": "choices", "value": {"choices": [label]}}]


def eventually(check, seconds=90):
    """Call `check` until it returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"still {found!r} after {seconds} s"
        time.sleep(0.2)
    return found


class Studio:
    """A running Label Studio. `api` is its owner's httpx client; `server` can stop() and start() it."""

    def __init__(self, label_studio, server=None):
        self.url = label_studio.url
        self.owner = label_studio.owner
        self.personal_token = label_studio.personal_token
        self.legacy_token = label_studio.legacy_token
        self.sign_up = label_studio.sign_up
        self.api = label_studio.api()
        self.server = server
        self._users = {}

    @classmethod
    def described_in(cls, file):
        fields = json.loads(Path(file).read_text())
        return cls(LabelStudio(**fields | {"owner": Account(**fields["owner"])}))

    def user(self, name):
        """The id of the simulated annotator NAME@example.com, created on first use."""
        if name not in self._users:
            self._users[name] = user(self.api, name)
        return self._users[name]

    def create_project(self, config=CHOICES, overlap=3, **fields):
        fields = {"title": "Test project", "label_config": config, "maximum_annotations": overlap} | fields
        return self.api.post("/api/projects/", json=fields).json()["id"]

    def add_tasks(self, project, tasks):
        """Import (data, {annotator's name: result}) pairs, and return the tasks' ids."""
        body = [
            {
                "data": data,
                "annotations": [
                    {"completed_by": self.user(name), "result": result, "ground_truth": False}
                    for name, result in votes.items()
                ],
            }
            for data, votes in tasks
        ]
        return import_tasks(self.api, project, body, annotations=sum(len(task["annotations"]) for task in body))

    def add_choices(self, project, *rows):
        """One CHOICES task for each row such as "Cat Cat Dog", answered by ann1, ann2 and so on."""
        votes = [{f"ann{n}": choice(label) for n, label in enumerate(row.split(), 1)} for row in rows]
        return self.add_tasks(project, [({"text": f"Text {n}"}, row) for n, row in enumerate(votes)])

    def annotate(self, task, name, result, **fields):
        """Submit an annotation, which fires the webhooks, and return its id."""
        body = {"completed_by": self.user(name), "result": result} | fields
        return self.api.post(f"/api/tasks/{task}/annotations/", json=body).json()["id"]

    def project(self, project):
        return self.api.get(f"/api/projects/{project}/").json()

    def tasks(self, project):
        """{id: task with its annotations and predictions}. Unlike opening one task, this calls no ML backend."""
        query = {"project": project, "fields": "all", "page_size": 10_000, "resolve_uri": "false"}
        return {task["id"]: task for task in self.api.get("/api/tasks/", params=query).json()["tasks"]}

    def predictions(self, project):
        return self.api.get("/api/predictions/", params={"project": project}).json()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, launch(Path(folder), say=print) as (running, server):
        Path(sys.argv[1]).write_text(json.dumps(asdict(running)))
        print(f"Label Studio is at {running.url}", flush=True)
        server.process.wait()
