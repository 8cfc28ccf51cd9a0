"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import click

from labelquorum.errors import InputError

if TYPE_CHECKING:
    from labelquorum.settings import Settings

GATE_FAILED = 3
PATH = click.Path(path_type=Path)
PORT = click.IntRange(0, 65_535)
PROJECT_HELP = "PROJECT is the project's id: the number after /projects/ in its address."

_Command = TypeVar("_Command", bound=Callable[..., Any])

project = click.argument("project", type=click.IntRange(1))
settings_file = click.option("--settings", type=PATH, metavar="FILE", help="Project settings, as JSON.")


class GateOptions(TypedDict):
    min_agreement: float | None
    min_alpha: float | None
    max_error_floor: float | None
    controls: tuple[str, ...]


def gate(command: _Command) -> _Command:
    """Adds the `GateOptions`."""
    missed = f"Exit with {GATE_FAILED} if"
    for option in (
        click.option(
            "--gate-control", "controls", multiple=True, metavar="NAME", help="Check only this control. Repeatable."
        ),
        click.option(
            "--max-error-floor", type=float, metavar="X", help=f"{missed} the error floor is above X (0 to 1)."
        ),
        click.option("--min-alpha", type=float, metavar="X", help=f"{missed} Krippendorff's alpha is below X."),
        click.option("--min-agreement", type=float, metavar="X", help=f"{missed} raw agreement is below X (0 to 1)."),
    ):
        command = option(command)
    return command


def read_settings(file: Path | None) -> "Settings | None":
    from labelquorum.settings import parse_settings

    if file is None:
        return None
    try:
        return parse_settings(file.read_text("utf-8-sig"), f"the settings in {file}")
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Give --settings the path of a JSON file.") from None
    except UnicodeError:
        raise InputError(f"Cannot read {file}: it is not UTF-8 text. Save it as UTF-8.") from None
