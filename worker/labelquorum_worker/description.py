"""Our one line in the project's description. The rest of the text is the user's."""

from collections.abc import Sequence

from labelquorum.report.headline import Headline
from labelquorum.report.wording import percent
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.remote import Project

MARK = "[labelquorum]"


def line(headlines: Sequence[Headline], report_url: str | None) -> str:
    """With several controls it gives the worst, for the project's card has room for no more."""
    agreements = [h.agreement.value for h in headlines if h.agreement.value is not None]
    floors = [h.error_floor.value for h in headlines if h.error_floor.value is not None]
    figures = "No task has two votes yet"
    if agreements:
        figures = f"{'Lowest agreement' if len(agreements) > 1 else 'Agreement'} {percent(min(agreements))}"
    if floors:
        figures += f", {'highest ' if len(floors) > 1 else ''}error floor {percent(max(floors))}"
    return f"{MARK} {figures}." + (f" Report: {report_url}" if report_url else "")


def with_line(description: str, ours: str | None) -> str:
    """None takes our line out."""
    lines = description.split("\n") if description else []
    place = next((n for n, text in enumerate(lines) if text.startswith(MARK)), len(lines))
    lines[place : place + 1] = [] if ours is None else [ours]
    return "\n".join(lines)


def put(gateway: Gateway, project: Project, ours: str | None) -> None:
    if with_line(project.description or "", ours) != (project.description or ""):
        current = gateway.project(project.id).description  # the lead may have edited it during a long sync
        gateway.update("projects", project.id, {"description": with_line(current or "", ours)})
