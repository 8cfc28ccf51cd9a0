"""What commands print. Labels, names and servers' replies pass through here, so none can drive the terminal."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from labelquorum.pipeline.analysis import Progress

# Control characters but the line feed, and those that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """Lines are left for the terminal to wrap, so that addresses and paths can be copied whole."""
    Console(stderr=stderr).print(Text(inert(text), style), soft_wrap=True)


def notes(texts: Sequence[str]) -> None:
    for text in texts:
        say(f"Note: {text}", "yellow")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    shown = Table(box=None, pad_edge=False)
    for title in header:
        shown.add_column(title, overflow="fold")
    for row in rows:
        shown.add_row(*(Text(inert(cell)) for cell in row))
    Console().print(shown)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """One line on a terminal, which vanishes at the end. Nothing in a pipe or a log."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda stage, done, total: None
        return
    label, count = bars.TextColumn("{task.description}", markup=False), bars.TextColumn("{task.fields[count]}")
    with bars.Progress(
        label, bars.BarColumn(), count, bars.TimeElapsedColumn(), console=console, transient=True
    ) as bar:

        def show(stage: str, done: int, total: int | None) -> None:
            counted = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
            if bar.tasks and bar.tasks[0].description == stage:
                bar.update(bar.task_ids[0], completed=done, total=total, count=counted)
                return
            for finished in bar.task_ids:
                bar.remove_task(finished)
            bar.add_task(stage, completed=done, total=total, count=counted)

        yield show
