"""The one schema of project settings, for the service, the command line and the Python API."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from labelquorum.errors import InputError

Share = Annotated[float, Meta(ge=0, le=1)]
LabelMethod = Literal["auto", "majority", "dawid-skene"]
MaskMethod = Literal["hybrid", "topological", "local-topological", "majority", "staple"]
ReadAs = Literal["transcript", "free-text", "remark", "typed", "scale", "measurement", "ignore"]


class Reopen(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Ask for one more vote on a task whose score is low."""

    budget: Annotated[int, Meta(ge=0)]
    """Extra annotations that the whole project may ask for."""
    below: Share = 0.8
    max_votes: Annotated[int, Meta(ge=2)] = 7
    """These two saved the most annotations in benchmarks/accuracy_reopen.py."""


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    label_method: LabelMethod = "auto"
    mask_method: MaskMethod = "hybrid"

    read_as: dict[str, ReadAs] = {}
    """Control name -> what its texts or numbers are, or "ignore" for any control. Unset: the votes tell."""

    costs: dict[str, dict[str, Annotated[float, Meta(gt=0, le=1e15)]]] = {}
    """Control name -> true class -> the cost of getting it wrong. Classes that are not named cost 1."""

    gold_annotator: str | None = None
    """The e-mail address or id of the person whose answers are gold."""
    gold_flags: bool = False
    """Take annotations flagged `ground_truth` as gold. Off by default, since an import flags everything."""
    voting_models: tuple[str, ...] = ()
    """Model versions whose predictions vote."""
    scored_models: tuple[str, ...] = ()
    """Model versions whose predictions are scored against the consensus."""

    target_accuracy: Share = 0.95
    blind_share: Share | None = None
    """The assumed share of tasks that everyone gets wrong. Unset: from 10 or more gold answers, else 0."""
    half_blind_share: Share | None = None
    """The assumed share of tasks on which everyone guesses. 0 gives the forecast's best case.

    Unset: measured if most tasks have four votes, else such tasks are taken to cause 40% of the disagreement. Gold can
    lower either.
    """

    review_below: Share = 0.75
    """A task whose score is lower needs review."""
    prelabel_after: Annotated[int, Meta(ge=2)] | None = None
    """Pre-fill the next person's form once a task has this many votes."""
    reopen: Reopen | None = None
    columns: bool = False
    """Write agreement columns into the tasks' data."""


def parse_settings(source: bytes | str | Mapping[str, object], origin: str = "the settings") -> Settings:
    """Read settings from JSON or from a mapping. `origin` names them in the error."""
    try:
        if isinstance(source, Mapping):
            return msgspec.convert(source, Settings)
        return msgspec.json.decode(source, type=Settings)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        known = ", ".join(Settings.__struct_fields__)
        raise InputError(f"Cannot use {origin}: {error}. Give a JSON object with any of: {known}.") from None
