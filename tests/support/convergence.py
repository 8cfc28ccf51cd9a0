"""What a live project should hold, worked out afresh and with no part of the service."""

import json

from labelquorum.pipeline.analysis import Source, compare_all, conclude
from labelquorum.pipeline.steps import Pipeline
from labelquorum.results.config import parse_config
from labelquorum.results.files.decode import decode_task
from labelquorum.settings import Settings
from tests.support.label_studio import eventually
from tests.support.pipeline import as_json


def ours(task, version="labelquorum"):
    return [prediction for prediction in task["predictions"] if prediction["model_version"] == version]


def answers(studio, project, version="labelquorum"):
    """{task: the choice in each of our predictions}"""
    return {
        number: [prediction["result"][0]["value"]["choices"][0] for prediction in ours(task, version)]
        for number, task in studio.tasks(project).items()
    }


def differences(studio, project, **settings):
    names = {user["id"]: user["email"] for user in studio.api.get("/api/users/").json()}
    pipeline = Pipeline(parse_config(studio.project(project)["label_config"]), Settings(**settings), names=names)
    tasks = studio.tasks(project)
    summaries = compare_all(pipeline, (decode_task(json.dumps(task).encode()) for task in tasks.values()))
    merged = conclude(Source(title=""), pipeline, summaries).merged
    found = []
    for number, task in tasks.items():
        people = {a["completed_by"] for a in task["annotations"] if not a["was_cancelled"]}
        held = ours(task)
        if len(held) != (len(people) >= max(2, task["overlap"])):
            found.append(f"task {number} has {len(people)} votes and {len(held)} predictions")
        elif held:
            have, want = held[0], merged[number]
            results = as_json(want.result)
            same = [(r["value"], r["meta"]["text"][0]) for r in have["result"]] == [
                (r["value"], r["meta"]["text"][0]) for r in results
            ]
            if not same or abs(have["score"] - want.verdict.score) > 0.05:
                found.append(f"task {number} holds {have['result']}, not {results}")
    return found


class _Agreed(list):
    """True when empty, so that `eventually` shows what still differs."""

    def __bool__(self):
        return not len(self)


def converges(studio, project, **settings):
    eventually(lambda: _Agreed(differences(studio, project, **settings)))


def users_work(studio, project):
    """All that we must never change."""
    return {
        number: (
            task["data"],
            [(a["id"], a["result"], a["updated_at"], a["parent_prediction"]) for a in task["annotations"]],
            [(p["id"], p["result"], p["score"], p["updated_at"]) for p in task["predictions"] if p not in ours(task)],
        )
        for number, task in studio.tasks(project).items()
    }


def prefill(studio, project):
    """The choices with which the label stream pre-fills the next form. The owner has annotated nothing."""
    task = studio.api.get(f"/api/projects/{project}/next/").json()
    return [prediction["result"][0]["value"]["choices"][0] for prediction in task["predictions"]]
