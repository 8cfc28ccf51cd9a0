"""Our one line in the project's description. The rest of the text is the user's."""

import re
from collections.abc import Sequence

from labelquorum.report.headline import Headline
from labelquorum.report.wording import percent
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.remote import Project

MARK = "[labelquorum]"
# Exactly what `line` writes. The user may type before or after it, or start a line of their own with the mark.
_OURS = re.compile(
    re.escape(MARK)
    + r" (No task has two votes yet|(Lowest a|A)greement -?[\d.]+%)(, (highest )?error floor -?[\d.]+%)?\."
    + r"( Report: \S+/projects/\d+)?"
)


def line(headlines: Sequence[Headline], report_url: str | None) -> str:
    """With several controls it gives the worst, for the project's card has room for no more."""
    agreements = [h.agreement.value for h in headlines if h.agreement.value is not None]
    floors = [h.error_floor.value for h in headlines if h.error_floor.value is not None]
    figures = "No task has two votes yet"
    if agreements:
        figures = f"{'Lowest agreement' if len(agreements) > 1 else 'Agreement'} {percent(min(agreements))}"
    if floors:
        figures += f", {'highest ' if len(floors) > 1 else ''}error floor {percent(max(floors))}"
    return f"{MARK} {figures}." + (f" Report: {'%20'.join(report_url.split())}" if report_url else "")


def with_line(description: str, ours: str | None) -> str:
    """None takes our line out."""
    lines = description.split("\n") if description else []
    for place, text in enumerate(lines):
        if found := _OURS.search(text):
            changed = text[: found.start()] + (ours or "") + text[found.end() :]
            lines[place : place + 1] = [changed] if changed.strip() else []
            break
    else:
        lines += [ours] if ours else []
    return "\n".join(lines)


def put(gateway: Gateway, project: Project, ours: str | None) -> None:
    if with_line(project.description or "", ours) != (project.description or ""):
        current = gateway.project(project.id).description  # the lead may have edited it during a long sync
        gateway.update("projects", project.id, {"description": with_line(current or "", ours)})
