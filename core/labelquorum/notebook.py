"""`labelquorum.analyze`: the command of the same name, for notebooks and scripts."""

from collections.abc import Mapping, Sequence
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
        return f"<Outcome: {counts.tasks:,} tasks, {counts.votes:,} votes, {counts.annotators:,} annotators>"


def analyze(
    source: Location | Sequence[Location] | Records | Mapping[str, Records],
    *,
    config: Location | None = None,
    settings: Settings | Mapping[str, object] | None = None,
    gold: Location | Records | None = None,
    join_key: str | None = None,
    label_studio_url: str | None = None,
) -> Outcome:
    """Measure agreement and merge the answers.

    `source` is a file or folder, a list of them, a list of tasks or rows, or such a list for each annotator's name.
    `config` is the labeling config, as XML or its path; without it the controls are inferred.
    Input that cannot be used raises `InputError`.
    """
    is_xml = isinstance(config, str) and config.lstrip().startswith("<")
    analysis = analyze_files(
        _files(source),
        File(Path("the labeling config"), str(config).encode()) if is_xml else None if config is None else Path(config),
        settings if isinstance(settings, Settings) else parse_settings(settings or {}),
        gold=None if gold is None else _file(gold, "gold"),
        join_key=join_key,
        label_studio_url=label_studio_url,
    )
    return Outcome(analysis)


def _files(source: object) -> list[Path | File]:
    if isinstance(source, Mapping):
        return [_file(records, str(name)) for name, records in source.items()]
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
    try:
        # A slash would split the name, by which a project's annotator is known.
        return File(Path(f"{name.replace('/', '_')}.json"), msgspec.json.encode(source, enc_hook=_plain))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot use {name!r} as JSON: {error}.") from None


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
