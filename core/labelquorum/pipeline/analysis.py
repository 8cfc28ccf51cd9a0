"""A whole project after all four steps: what the report and the output files are made from."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from labelquorum.pipeline.final import needs_review
from labelquorum.pipeline.steps import Pipeline
from labelquorum.pipeline.summary import Fit, Merged, TaskSummary
from labelquorum.results.model import LeftOut, Task

# Tasks merged at a time: enough for vectorised kinds, few enough for a progress bar to move.
_BATCH = 2_000
# Merged regions past this size are held compressed, which costs about as much time as merging them.
_PLAIN_BYTES = 128_000_000

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much of it is done, and the total if that is known."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    """The `Progress` of a caller who does not watch."""


class Source(Struct, frozen=True, kw_only=True):
    """Where the tasks came from."""

    title: str
    label_studio_url: str | None = None
    """The address that a browser opens, for links to tasks and for images."""
    project: int | None = None
    notices: tuple[str, ...] = ()
    """What the reader wants the lead to know, such as that the controls were inferred."""
    left_out: tuple[LeftOut, ...] = ()
    """Rows and tasks that could not be read at all."""


class Analysis(Struct, frozen=True):
    source: Source
    pipeline: Pipeline
    summaries: Sequence[TaskSummary]
    """Every task, sorted by id."""
    fit: Fit
    merged: dict[int, Merged]
    """By task id, for the tasks that have a vote."""

    def needs_review(self, task: TaskSummary) -> bool:
        merged = self.merged.get(task.id)
        return merged is not None and needs_review(task, merged, self.pipeline.settings.review_below)


def compare_all(pipeline: Pipeline, tasks: Iterable[Task]) -> list[TaskSummary]:
    """Steps 1 and 2 over a stream of tasks. If an id comes again, the later task replaces the earlier."""
    return list({task.id: pipeline.compare(task) for task in tasks}.values())


def conclude(
    source: Source, pipeline: Pipeline, summaries: Iterable[TaskSummary], progress: Progress = no_progress
) -> Analysis:
    """Steps 3 and 4."""
    ordered = sorted(summaries, key=lambda summary: summary.id)
    progress("Fitting", 0, None)
    fit = pipeline.fit(ordered)
    merged: dict[int, Merged] = {}
    room = _PLAIN_BYTES
    for start in range(0, len(ordered), _BATCH):
        progress("Merging", start, len(ordered))
        batch = pipeline.merge(ordered[start : start + _BATCH], fit)
        if pipeline.form.regions:
            room -= sum(len(result.value) for task in batch for result in task.result)
        merged.update({task.id: task if room >= 0 else task.deflate() for task in batch})
    progress("Merging", len(ordered), len(ordered))
    return Analysis(source, pipeline, ordered, fit, merged)
