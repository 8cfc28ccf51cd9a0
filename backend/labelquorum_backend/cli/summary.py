"""The end of `analyze` and `sync`: the report in a few lines, then the quality gate."""

from pathlib import Path

import typer

from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.build import build_report
from labelquorum.report.gate import Gate, failures
from labelquorum.report.headline import headlines
from labelquorum.report.model import Report
from labelquorum.report.outputs import write_outputs
from labelquorum.report.wording import counted, decimal, percent
from labelquorum_backend.cli.options import GATE_FAILED
from labelquorum_backend.terminal import progress_bar, say, table

_COLOURS = {"good": "green", "fair": "yellow", "poor": "red", "unknown": ""}
# The report lists them all.
_SHOWN_OMISSIONS = 5


def conclude(analysis: Analysis, out: Path | None, gate: Gate) -> None:
    with progress_bar() as progress:
        progress("Writing the report", 0, None)
        report = write_outputs(analysis, out) if out else build_report(analysis)
    _show(report)
    if out:
        say(f"\nReport: {out / 'report.html'}")
    if missed := failures(gate, headlines(report)):
        say("\n  ".join(["The quality gate failed:", *missed]), "red", stderr=True)
        raise typer.Exit(GATE_FAILED)
    if gate != Gate():
        say("The quality gate passed.", "green")


def _show(report: Report) -> None:
    counts, verdict = report.counts, report.verdict
    sizes = (counted(counts.tasks, "task"), counted(counts.votes, "vote"), counted(counts.annotators, "annotator"))
    say(f"{report.title}: {', '.join(sizes)}\n", "bold")
    if rows := [
        (row.control, percent(row.agreement.value), decimal(row.alpha.value), percent(row.error_floor.value))
        for row in headlines(report)
    ]:
        table(("control", "agreement", "alpha", "error floor"), rows)
        say()
    say(f"Can you trust these labels? {verdict.trust.answer}", _COLOURS[verdict.grade])
    say(verdict.trust.detail)
    say(f"To review: {verdict.review.answer}")
    for notice in report.notices:
        say(f"Note: {notice}", "yellow")
    for omission in report.left_out[:_SHOWN_OMISSIONS]:
        example = f" (such as {omission.examples[0]})" if omission.examples else ""
        say(f"Left out, {counted(omission.count, 'time')}: {omission.reason}{example}", "yellow")
    if report.left_out[_SHOWN_OMISSIONS:]:
        say(f"The report names {len(report.left_out) - _SHOWN_OMISSIONS} more reasons.", "yellow")
