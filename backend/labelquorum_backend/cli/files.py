"""The command that works offline."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from labelquorum_backend.cli import options


def analyze(
    files: Annotated[
        list[Path], Argument(help="JSON, JSON-MIN or CSV exports, task-annotator-label tables, or folders of them.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the report, the consensus and the tables.")],
    config: Annotated[
        Path | None, Option(metavar="XML", help="The labeling config. Without it, the controls are inferred.")
    ] = None,
    settings: options.SettingsFile = None,
    gold: Annotated[Path | None, Option(metavar="FILE", help="The true answers to some of the tasks.")] = None,
    join_key: Annotated[
        str | None, Option(metavar="KEY", help="The key of the tasks' data that names a task across files.")
    ] = None,
    label_studio_url: Annotated[
        str | None, Option(metavar="URL", help="Link the report's tasks and images to this Label Studio.")
    ] = None,
    min_agreement: options.MinAgreement = None,
    min_alpha: options.MinAlpha = None,
    max_error_floor: options.MaxErrorFloor = None,
    gate_controls: options.GateControls = None,
) -> None:
    """Analyse export files, offline."""
    from labelquorum.api import analyze_files
    from labelquorum_backend.cli import summary
    from labelquorum_backend.terminal import progress_bar

    # Nearly all that is allocated lives to the end, so frequent collections would find nothing.
    gc.set_threshold(100_000)
    gate = options.gate(min_agreement, min_alpha, max_error_floor, gate_controls)
    chosen = options.read_settings(settings)
    with progress_bar() as progress:
        analysis = analyze_files(
            files, config, chosen, progress, gold=gold, join_key=join_key, label_studio_url=label_studio_url
        )
    summary.enforce(gate, summary.write(analysis, out))
