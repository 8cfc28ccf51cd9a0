"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import sys
from typing import Annotated

import typer

from labelquorum.errors import LabelquorumError
from labelquorum_backend.cli import files, projects, service

# Typer's own tracebacks can show local variables, and with them tokens.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    service.demo,
    files.analyze,
    service.serve,
    service.worker,
    projects.connect,
    projects.disconnect,
    projects.sync,
    projects.doctor,
    service.secret,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("labelquorum"))
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Agreement, error bounds and consensus for Label Studio projects."""


def main() -> None:
    try:
        app()
    except LabelquorumError as error:
        from labelquorum_backend.terminal import say

        say(f"Error: {error}", "red", stderr=True)
        sys.exit(1)
