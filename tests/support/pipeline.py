"""The four steps on tasks given as plain JSON values."""

import msgspec

from labelquorum.pipeline.analysis import Source, compare_all, conclude
from labelquorum.pipeline.steps import Pipeline
from labelquorum.results.config import parse_config
from labelquorum.results.model import Result, Task
from labelquorum.settings import Settings


def analysis_of(config, tasks, **settings):
    pipeline = Pipeline(parse_config(config), Settings(**settings))
    typed = msgspec.json.decode(msgspec.json.encode(tasks), type=list[Task])
    return conclude(Source(title="test"), pipeline, compare_all(pipeline, typed))


def task_with(*votes, data=None):
    annotations = [{"completed_by": number, "result": results} for number, results in enumerate(votes, 1)]
    return {"id": 1, "data": data or {}, "annotations": annotations}


def as_json(results):
    return msgspec.json.decode(msgspec.json.encode(results))


def as_results(results):
    return msgspec.json.decode(msgspec.json.encode(results), type=tuple[Result, ...])
