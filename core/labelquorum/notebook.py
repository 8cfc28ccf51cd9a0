"""`labelquorum.analyze`: the command of the same name, for notebooks and scripts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np

from labelquorum.api import analyze_files
from labelquorum.errors import InputError
from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.build import build_report
from labelquorum.report.datasets import consensus_chunks
from labelquorum.report.model import Report
from labelquorum.report.outputs import write_outputs
from labelquorum.report.wording import counted
from labelquorum.results.files.scan import BOM
from labelquorum.results.files.sources import File
from labelquorum.settings import Settings, parse_settings

Location: TypeAlias = str | PathLike[str]
Records: TypeAlias = Sequence[Mapping[str, object]]
"""Tasks as Label Studio exports them, or the rows of a table."""


class Outcome:
    """What `analyze` found."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    @cached_property
    def report(self) -> Report:
        """All the figures of report.json, as attributes."""
        return build_report(self._analysis)

    @cached_property
    def consensus(self) -> list[dict[str, Any]]:
        """The tasks of consensus.json, each with its consensus as a prediction, ready for Label Studio's import."""
        return msgspec.json.decode(b"".join(consensus_chunks(self._analysis)), type=list[dict[str, Any]])

    def write(self, folder: Location) -> None:
        """Write what `labelquorum analyze --out` does: the report, the consensus and the tables."""
        write_outputs(self._analysis, Path(folder), self.report)

    def __repr__(self) -> str:
        counts = self.report.counts
        sizes = counted(counts.tasks, "task"), counted(counts.votes, "vote"), counted(counts.annotators, "annotator")
        return f"<Outcome: {', '.join(sizes)}>"


def analyze(
    source: Location | Iterable[Location] | Records | Mapping[str, Records],
    *,
    config: Location | bytes | None = None,
    settings: Settings | Mapping[str, object] | Location | None = None,
    gold: Location | Records | None = None,
    join_key: str | None = None,
    label_studio_url: str | None = None,
) -> Outcome:
    """Measure agreement and merge the answers.

    `source` is a file or folder, a list of them, a list of tasks or rows, or such a list for each annotator's name.
    `config` is the labeling config, as XML or its path; without it the controls are inferred.
    Input that cannot be used raises `InputError`.
    """
    analysis = analyze_files(
        _files(source),
        None if config is None else _config(config),
        _settings(settings),
        gold=None if gold is None else _file(gold, "gold"),
        join_key=join_key,
        label_studio_url=label_studio_url,
    )
    return Outcome(analysis)


def _config(config: Location | bytes) -> Path | File:
    if isinstance(config, str) and config.lstrip("\ufeff \t\r\n").startswith("<"):
        config = config.removeprefix("\ufeff").encode()
    return File(Path("the labeling config"), config) if isinstance(config, bytes) else Path(config)


def _settings(settings: object) -> Settings:
    if isinstance(settings, Settings):
        return settings
    if isinstance(settings, str | PathLike):
        with File(Path(settings)).open() as file:
            return parse_settings(file.read().removeprefix(BOM), f"the settings in {settings}")
    return parse_settings(_as_json(settings or {}, "the settings"))


def _files(source: object) -> list[Path | File]:
    if isinstance(source, Mapping) and isinstance(source.get("data"), Mapping):
        return [_file([source], "tasks")]
    if isinstance(source, Mapping):
        return [_file(records, str(name)) for name, records in source.items()]
    source = list(source) if isinstance(source, Iterator) else source
    if isinstance(source, list | tuple) and all(isinstance(entry, str | PathLike) for entry in source):
        return [Path(location) for location in source]
    return [_file(source, "tasks")]


def _file(source: object, name: str) -> Path | File:
    if isinstance(source, str | PathLike):
        return Path(source)
    if not isinstance(source, Sequence) or not all(isinstance(record, Mapping) for record in source):
        raise InputError(
            f"Cannot use {name!r}: give a path, or a list of dicts. For a DataFrame, that is frame.to_dict('records')."
        )
    # A slash would split the name, by which a project's annotator is known.
    return File(Path(f"{name.replace('/', '_')}.json"), _as_json(source, repr(name)))


def _as_json(value: object, name: str) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot use {name} as JSON: {error}.") from None


def _plain(value: object) -> object:
    """What the cells of a DataFrame hold, without importing pandas."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")
