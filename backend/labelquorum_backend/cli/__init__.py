"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import signal
import sys

import click

from labelquorum.errors import LabelquorumError
from labelquorum_backend.cli import files, projects, service

_COMMANDS = (
    service.demo,
    files.analyze,
    service.serve,
    service.worker,
    projects.connect,
    projects.disconnect,
    projects.sync,
    projects.doctor,
    service.secret,
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)  # Click would exit with 1, which is an error here

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In the order of use, not of the alphabet."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, (one.help or "").splitlines()[0]) for name, one in self.commands.items()])


@click.group(cls=_Commands, commands=_COMMANDS, context_settings={"show_default": True, "max_content_width": 120})
@click.version_option(package_name="labelquorum", message="%(version)s", help="Print the version.")
def app() -> None:
    """Agreement, error bounds and consensus for Label Studio projects."""


def main() -> None:
    try:
        app()
    except LabelquorumError as error:
        from labelquorum_backend.terminal import say

        say(f"Error: {error}", "red", stderr=True)
        sys.exit(1)
