"""The end of `analyze` and `sync`: the report in a few lines, then the quality gate."""

import sys
from collections.abc import Sequence
from pathlib import Path

from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.gate import Gate, failures
from labelquorum.report.headline import Headline, headlines
from labelquorum.report.model import Report
from labelquorum.report.outputs import write_outputs
from labelquorum.report.wording import counted, decimal, percent
from labelquorum_backend.cli.options import GATE_FAILED
from labelquorum_backend.terminal import notes, progress_bar, say, table

_COLOURS = {"good": "green", "fair": "yellow", "poor": "red", "unknown": ""}
# The report lists them all.
_SHOWN_OMISSIONS = 5


def write(analysis: Analysis, out: Path) -> tuple[Headline, ...]:
    with progress_bar() as progress:
        progress("Writing the report", 0, None)
        report = write_outputs(analysis, out)
    _show(report)
    say(f"\nReport: {out / 'report.html'}")
    return headlines(report)


def enforce(gate: Gate, figures: Sequence[Headline]) -> None:
    if missed := failures(gate, figures):
        say("\n  ".join(["The quality gate failed:", *missed]), "red", stderr=True)
        sys.exit(GATE_FAILED)
    if gate != Gate():
        say("The quality gate passed.", "green")


def show_figures(figures: Sequence[Headline]) -> None:
    if rows := [
        (row.control, percent(row.agreement.value), decimal(row.alpha.value), percent(row.error_floor.value))
        for row in figures
    ]:
        table(("control", "agreement", "alpha", "error floor"), rows)
        say()


def _show(report: Report) -> None:
    counts, verdict = report.counts, report.verdict
    sizes = (counted(counts.tasks, "task"), counted(counts.votes, "vote"), counted(counts.annotators, "annotator"))
    say(f"{report.title}: {', '.join(sizes)}\n", "bold")
    show_figures(headlines(report))
    say(f"Can you trust these labels? {verdict.trust.answer}", _COLOURS[verdict.grade])
    say(verdict.trust.detail)
    say(f"To review: {verdict.review.answer}")
    notes(report.notices)
    for omission in report.left_out[:_SHOWN_OMISSIONS]:
        example = f" (such as {omission.examples[0]})" if omission.examples else ""
        say(f"Left out, {counted(omission.count, 'time')}: {omission.reason}{example}", "yellow")
    if report.left_out[_SHOWN_OMISSIONS:]:
        say(f"The report names {len(report.left_out) - _SHOWN_OMISSIONS} more reasons.", "yellow")
