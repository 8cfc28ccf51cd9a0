"""The command that works offline."""

from pathlib import Path
from typing import Unpack

import click

from labelquorum_backend.cli import options, process
from labelquorum_backend.cli.options import PATH


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.option(
    "--out", type=PATH, required=True, metavar="DIR", help="The folder for the report, the consensus and the tables."
)
@click.option("--config", type=PATH, metavar="XML", help="The labeling config. Without it, the controls are inferred.")
@options.settings_file
@click.option("--gold", type=PATH, metavar="FILE", help="The true answers to some of the tasks.")
@click.option("--join-key", metavar="KEY", help="The key of the tasks' data that names a task across files.")
@click.option("--label-studio-url", metavar="URL", help="Link the report's tasks and images to this Label Studio.")
@options.gate
def analyze(
    files: tuple[Path, ...],
    out: Path,
    config: Path | None,
    settings: Path | None,
    gold: Path | None,
    join_key: str | None,
    label_studio_url: str | None,
    **thresholds: Unpack[options.GateOptions],
) -> None:
    """Analyse export files, offline.

    FILES are JSON, JSON-MIN or CSV exports, task-annotator-label tables, or folders of them.
    """
    process.prepare()

    from labelquorum.api import analyze_files
    from labelquorum.report.gate import Gate
    from labelquorum_backend.cli import summary
    from labelquorum_backend.terminal import progress_bar

    gate = Gate(**thresholds)
    chosen = options.read_settings(settings)
    with progress_bar() as progress:
        analysis = analyze_files(
            files, config, chosen, progress, gold=gold, join_key=join_key, label_studio_url=label_studio_url
        )
    process.keep_to_the_end(analysis)
    summary.enforce(gate, summary.write(analysis, out))
