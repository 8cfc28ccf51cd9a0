"""The whole analysis from export files."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from labelquorum.pipeline.analysis import Analysis, Progress, Source, compare_all, conclude, no_progress
from labelquorum.pipeline.steps import Pipeline
from labelquorum.results.config import parse_config
from labelquorum.results.model import Task
from labelquorum.settings import Settings


def analyze_files(
    files: Sequence[Path], config: Path, settings: Settings, progress: Progress = no_progress
) -> Analysis:
    pipeline = Pipeline(parse_config(config.read_bytes(), str(config)), settings)
    tasks = (task for file in files for task in msgspec.json.decode(file.read_bytes(), type=list[Task]))
    return conclude(Source(title=files[0].name), pipeline, compare_all(pipeline, tasks), progress)
