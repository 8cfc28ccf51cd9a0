"""consensus.json and dataset.json: task lists that Label Studio imports, encoded a few tasks at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec
from msgspec import Raw, Struct

from labelquorum.pipeline.analysis import Analysis
from labelquorum.pipeline.final import final_answer
from labelquorum.results.model import Result

# Tasks encoded at a time: small even where each holds megabytes of masks.
_BATCH = 64


class _Prediction(Struct, gc=False):
    model_version: str
    score: float
    result: tuple[Result, ...]


class _PredictedTask(Struct, gc=False):
    id: int
    data: Raw
    predictions: tuple[_Prediction]


class _Annotation(Struct, gc=False):
    id: int
    """The task's id again: the SDK's converter names its files after it."""
    result: tuple[Result, ...]
    ground_truth: bool = False
    """Stated, because an import takes an annotation without it for ground truth."""


class _AnnotatedTask(Struct, gc=False):
    id: int
    data: Raw
    annotations: tuple[_Annotation]


def consensus_chunks(analysis: Analysis) -> Iterator[bytes]:
    """Every task that has a vote, with its consensus as a prediction."""
    version = analysis.pipeline.model_version
    return _array(
        _PredictedTask(task.id, Raw(task.data), (_Prediction(version, merged.verdict.score, merged.result),))
        for task in analysis.summaries
        if (merged := analysis.merged.get(task.id))
    )


def dataset_chunks(analysis: Analysis) -> Iterator[bytes]:
    """One annotation per task that has a final answer."""
    return _array(
        _AnnotatedTask(task.id, Raw(task.data), (_Annotation(task.id, result),))
        for task in analysis.summaries
        if (result := final_answer(task, analysis.merged.get(task.id), analysis.pipeline.form)) is not None
    )


def _array(entries: Iterable[Struct]) -> Iterator[bytes]:
    remaining, separator = iter(entries), b""
    yield b"["
    while batch := list(islice(remaining, _BATCH)):
        yield separator + msgspec.json.encode(batch)[1:-1]
        separator = b",\n"
    yield b"]\n"
