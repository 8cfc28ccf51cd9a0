"""Puts a sample project into Label Studio."""

import httpx

from labelquorum_backend.demo.label_studio import import_tasks, user
from labelquorum_backend.demo.samples import OVERLAP, TEAM, Sample

# Django's limit on the files of one request.
FILES_PER_UPLOAD = 100
REVIEWER = "simulated-reviewer"
DESCRIPTION = "Generated data, answered by simulated annotators."


def create(api: httpx.Client, sample: Sample) -> int:
    """Returns the new project's id."""
    fields = {"title": sample.title, "description": DESCRIPTION, "label_config": sample.config}
    project = int(api.post("/api/projects/", json=fields | {"maximum_annotations": OVERLAP}).json()["id"])
    users = {annotator.name: user(api, annotator.name) for annotator in TEAM}
    tasks = list(sample.tasks())
    pictures = iter(_upload(api, project, [content for content, _ in tasks if isinstance(content, bytes)]))
    body = [
        {
            "data": {"text": content} if isinstance(content, str) else {"image": next(pictures)},
            "annotations": [
                # An import flags every annotation as ground truth unless it is told not to.
                {"completed_by": users[v.annotator], "result": v.result, "lead_time": v.seconds, "ground_truth": False}
                for v in votes
            ],
        }
        for content, votes in tasks
    ]
    import_tasks(api, project, body, annotations=sum(len(votes) for _, votes in tasks))
    return project


def review(api: httpx.Client, project: int) -> None:
    """Review every other pre-label: submit it as it is or, one time in four, without its last region."""
    reviewer = user(api, REVIEWER)
    predictions = sorted(api.get("/api/predictions/", params={"project": project}).json(), key=lambda p: p["task"])
    for number, prediction in enumerate(predictions[1::2], 1):
        result = prediction["result"] if number % 4 else prediction["result"][:-1]
        body = {"completed_by": reviewer, "parent_prediction": prediction["id"], "result": result, "lead_time": 6}
        api.post(f"/api/tasks/{prediction['task']}/annotations/", json=body)


def _upload(api: httpx.Client, project: int, pictures: list[bytes]) -> list[str]:
    """Returns the addresses at which Label Studio serves the pictures."""
    addresses = []
    for start in range(0, len(pictures), FILES_PER_UPLOAD):
        batch = enumerate(pictures[start : start + FILES_PER_UPLOAD], start)
        files = {f"{number}.jpg": (f"{number}.jpg", picture) for number, picture in batch}
        reply = api.post(f"/api/projects/{project}/import", params={"commit_to_project": "false"}, files=files)
        ids = reply.json()["file_upload_ids"]
        uploads = api.get(f"/api/projects/{project}/file-uploads", params={"ids": str(ids)}).json()
        addresses += [f"/data/{upload['file']}" for upload in sorted(uploads, key=lambda upload: upload["id"])]
    return addresses
