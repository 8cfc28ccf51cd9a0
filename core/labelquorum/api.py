"""The whole analysis from export files."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from labelquorum.errors import InputError
from labelquorum.pipeline.analysis import Analysis, Progress, Source, compare_all, conclude, no_progress
from labelquorum.pipeline.steps import Pipeline
from labelquorum.results.config import parse_config
from labelquorum.results.model import Task
from labelquorum.settings import Settings


def analyze_files(
    files: Sequence[Path],
    config: Path | None = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
    *,
    gold: Path | None = None,
    join_key: str | None = None,
    label_studio_url: str | None = None,
) -> Analysis:
    if config is None or gold or join_key:
        raise InputError("Give a labeling config, and no gold file or join key.")
    pipeline = Pipeline(parse_config(config.read_bytes(), str(config)), settings or Settings())
    tasks = (task for file in files for task in msgspec.json.decode(file.read_bytes(), type=list[Task]))
    source = Source(title=files[0].name, label_studio_url=label_studio_url)
    return conclude(source, pipeline, compare_all(pipeline, tasks), progress)
