"""What the report says of a single task."""

from bisect import bisect_left

from labelquorum.pipeline.analysis import Analysis, Source
from labelquorum.pipeline.summary import TaskSummary


def task_by_id(analysis: Analysis, number: int) -> TaskSummary:
    return analysis.summaries[bisect_left(analysis.summaries, number, key=lambda task: task.id)]


def has_gold(task: TaskSummary) -> bool:
    return task.votes < len(task.ballots) and any(ballot.role == "gold" for ballot in task.ballots)


def label_studio_address(source: Source) -> str | None:
    """Without a closing slash. None unless it is a web address, the only kind that is safe in a link."""
    address = source.label_studio_url or ""
    return address.rstrip("/") if address.lower().startswith(("http://", "https://")) else None


def task_link(source: Source, task: TaskSummary | None = None) -> str | None:
    """With no task, the link lacks only an id at its end."""
    address, project = label_studio_address(source), (task and task.project) or source.project
    return f"{address}/projects/{project}/data?task={task.id if task else ''}" if address and project else None
