"""The command line."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True)


@app.callback()
def about() -> None:
    """Agreement, error bounds and consensus for Label Studio projects."""


@app.command()
def analyze(
    files: list[Path],
    config: Annotated[Path, typer.Option()],
    out: Annotated[Path, typer.Option()],
    settings: Path | None = None,
) -> None:
    """Analyse export files, offline."""
    from labelquorum.api import analyze_files
    from labelquorum.report.outputs import write_outputs
    from labelquorum.settings import parse_settings

    write_outputs(analyze_files(files, config, parse_settings(settings.read_bytes() if settings else {})), out)


def main() -> None:
    app()
