"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from labelquorum.errors import InputError

if TYPE_CHECKING:
    from labelquorum.report.gate import Gate
    from labelquorum.settings import Settings

GATE_FAILED = 3
_GATE = f"Quality gate (exit status {GATE_FAILED} if missed)"

Project = Annotated[int, Argument(min=1, help="The project's id: the number after /projects/ in its address.")]
SettingsFile = Annotated[Path | None, Option("--settings", metavar="FILE", help="Project settings, as JSON.")]
MinAgreement = Annotated[float | None, Option(help="The least raw agreement, from 0 to 1.", rich_help_panel=_GATE)]
MinAlpha = Annotated[float | None, Option(help="The least Krippendorff's alpha.", rich_help_panel=_GATE)]
MaxErrorFloor = Annotated[float | None, Option(help="The greatest error floor, from 0 to 1.", rich_help_panel=_GATE)]
GateControls = Annotated[
    list[str] | None,
    Option("--gate-control", metavar="NAME", help="Check only this control. Repeatable.", rich_help_panel=_GATE),
]


def gate(agreement: float | None, alpha: float | None, error_floor: float | None, controls: list[str] | None) -> "Gate":
    from labelquorum.report.gate import Gate

    return Gate(min_agreement=agreement, min_alpha=alpha, max_error_floor=error_floor, controls=tuple(controls or ()))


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
