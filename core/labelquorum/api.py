"""The whole analysis from export files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from labelquorum.errors import InputError
from labelquorum.limits import MAX_CONFIG_BYTES
from labelquorum.pipeline.analysis import Analysis, Progress, Source, compare_all, conclude, no_progress
from labelquorum.pipeline.steps import Pipeline
from labelquorum.results.config import Control, parse_config
from labelquorum.results.files.read import read_files
from labelquorum.results.files.sources import File
from labelquorum.results.model import Task
from labelquorum.settings import Settings

# Often enough for a counter to move on masks, seldom enough to cost nothing on labels.
_TASKS_PER_UPDATE = 100


def analyze_files(
    files: Sequence[Path | File],
    config: Path | File | None = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
    *,
    gold: Path | File | None = None,
    join_key: str | None = None,
    label_studio_url: str | None = None,
) -> Analysis:
    """All four steps on exports, tables or folders of them. Without a config, the controls are inferred."""
    if label_studio_url and not label_studio_url.lower().startswith(("http://", "https://")):
        raise InputError(f"Cannot link to {label_studio_url!r}. Start Label Studio's address with http:// or https://.")
    progress("Reading", 0, None)
    controls, tasks = read_files(files, () if config is None else _controls(config), gold, join_key)
    pipeline = Pipeline(controls, settings or Settings())
    summaries = compare_all(pipeline, _counted(tasks, progress))
    names = sorted({(file.path if isinstance(file, File) else file).absolute().name for file in files})
    if not summaries:
        raise InputError(f"Cannot use {names[0]}: it holds no task that can be read. Export the project again.")
    projects = {summary.project for summary in summaries}
    source = Source(
        title=" and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} more files",
        label_studio_url=label_studio_url.rstrip("/") if label_studio_url else None,
        project=projects.pop() if len(projects) == 1 else None,
        notices=tuple(tasks.notices),
        left_out=tuple(tasks.left_out),
    )
    del tasks  # a table is held in memory, which the fit needs
    return conclude(source, pipeline, summaries, progress)


def _controls(config: Path | File) -> Sequence[Control]:
    file = config if isinstance(config, File) else File(config)
    with file.open() as xml:
        return parse_config(xml.read(MAX_CONFIG_BYTES + 1), str(file.path))


def _counted(tasks: Iterable[Task], progress: Progress) -> Iterator[Task]:
    for done, task in enumerate(tasks, 1):
        if done % _TASKS_PER_UPDATE == 0:
            progress("Reading", done, None)
        yield task
