"""The commands that work on a project in Label Studio."""

import sys
from pathlib import Path
from typing import Unpack

import click

from labelquorum.errors import LabelquorumError
from labelquorum_backend.cli import options

_MODES = {
    "backend": "as an ML backend",
    "webhook": "by a webhook alone, so that its other model keeps working",
    "polling": "by polling alone",
}


@click.command(epilog=options.PROJECT_HELP)
@options.project
@click.option("--overlap", type=click.IntRange(2), metavar="N", help="Ask N people to annotate each task.")
@click.option(
    "--prelabel-after",
    type=click.IntRange(2),
    metavar="N",
    help="After N votes, pre-fill the next person's form for review.",
)
@click.option(
    "--backend-url",
    metavar="URL",
    help="Where Label Studio reaches the backend. Unset: LABELQUORUM_BACKEND_URL, or http://localhost:9090.",
)
@options.settings_file
def connect(
    project: int, overlap: int | None, prelabel_after: int | None, backend_url: str | None, settings: Path | None
) -> None:
    """Register the running backend, its webhook and its tab in a project."""
    from labelquorum.report.wording import counted
    from labelquorum_backend.terminal import notes, say
    from labelquorum_worker import connection
    from labelquorum_worker.environment import Environment

    made = connection.connect(
        Environment.from_variables(),
        project,
        backend_url=backend_url,
        overlap=overlap,
        prelabel_after=prelabel_after,
        settings=options.read_settings(settings),
    )
    say(f"Connected {made.title} {_MODES[made.mode]}. Each task asks for {counted(made.overlap, 'annotation')}.")
    if made.mode == "polling":
        raise LabelquorumError(" ".join(made.notices))
    notes(made.notices)


@click.command(epilog=options.PROJECT_HELP)
@options.project
def disconnect(project: int) -> None:
    """Remove what labelquorum added to a project, and restore the settings that it changed."""
    from labelquorum.report.wording import counted
    from labelquorum_backend.terminal import notes, progress_bar, say
    from labelquorum_worker import connection
    from labelquorum_worker.environment import Environment

    with progress_bar() as progress:
        removal = connection.disconnect(Environment.from_variables(), project, progress)
    say(f"Disconnected {removal.title}, and removed {counted(removal.predictions, 'prediction')} of ours.")
    notes(removal.notices)


@click.command(epilog=options.PROJECT_HELP)
@options.project
@click.option("--dry-run", is_flag=True, help="Count the writes, and make none.")
@click.option("--out", type=options.PATH, metavar="DIR", help="Also write the report and the tables here.")
@options.settings_file
@options.gate
def sync(
    project: int, dry_run: bool, out: Path | None, settings: Path | None, **thresholds: Unpack[options.GateOptions]
) -> None:
    """Bring one project up to date, once. Needs no running backend."""
    from labelquorum.report.gate import Gate
    from labelquorum_backend.cli import summary
    from labelquorum_backend.terminal import notes, progress_bar, say
    from labelquorum_worker.commands import analysis_of, sync_once
    from labelquorum_worker.environment import Environment

    gate = Gate(**thresholds)
    env = Environment.from_variables()
    with progress_bar() as progress:
        outcome = sync_once(env, project, settings=options.read_settings(settings), dry_run=dry_run, progress=progress)
        analysis = analysis_of(env, project, progress) if out else None
    if analysis and out:
        summary.write(analysis, out)
    else:
        say(f"{outcome.title}: {outcome.published:,} of {outcome.tasks:,} tasks have a consensus\n", "bold")
        summary.show_figures(outcome.headlines)
    notes(outcome.notices)
    writes = outcome.writes
    counts = {
        "predictions created": writes.created,
        "predictions updated": writes.updated,
        "predictions withdrawn": writes.withdrawn,
        "tasks reopened": writes.reopened,
        "tasks given columns": writes.columns,
    }
    made = ", ".join(f"{what}: {count:,}" for what, count in counts.items() if count) or "none were needed"
    say(f"{'Writes that a real run would make' if dry_run else 'Writes to Label Studio'}: {made}.")
    if writes.failed:
        raise LabelquorumError(f"Label Studio refused {writes.failed:,} of the writes. Run `labelquorum doctor`.")
    summary.enforce(gate, outcome.headlines)


@click.command(epilog=f"{options.PROJECT_HELP} Without it, every connected project is checked.")
@click.argument("project", type=click.IntRange(1), required=False)
def doctor(project: int | None) -> None:
    """Check the token, both network directions, the queue and the projects' settings, and name each fix."""
    from labelquorum_backend.doctor import examine
    from labelquorum_backend.terminal import say
    from labelquorum_worker.environment import Environment

    failed = False
    for finding in examine(Environment.from_variables(), project):
        style = {"ok": "", "note": "yellow", "FAIL": "red"}[finding.level]
        say(f"{finding.level:<5}{finding.subject}: {finding.text}", style)
        failed |= finding.level == "FAIL"
    if failed:
        sys.exit(1)
