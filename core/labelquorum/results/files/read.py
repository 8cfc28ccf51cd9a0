"""From files to controls and tasks: the entry point of this package."""

from collections.abc import Sequence
from pathlib import Path

from labelquorum.errors import InputError
from labelquorum.results.config import Control
from labelquorum.results.files.cells import CLASSIFICATIONS
from labelquorum.results.files.columns import guess_controls
from labelquorum.results.files.decode import decode_object
from labelquorum.results.files.infer import infer_controls
from labelquorum.results.files.join import Join
from labelquorum.results.files.rows import Table
from labelquorum.results.files.sources import File, Tasks, find
from labelquorum.results.files.tables import read_table

# A notice stays readable up to about this many controls.
_CONTROLS_NAMED = 8


def read_files(
    files: Sequence[Path | File],
    controls: Sequence[Control] = (),
    gold: Path | File | None = None,
    join_key: str | None = None,
) -> tuple[Sequence[Control], Join]:
    """The controls, which are inferred if none are given, and the tasks."""
    if not files:
        raise InputError("Name at least one export file.")
    notices: list[str] = []
    sources, tables = find(files)
    known = controls or _infer(sources)
    flat = _read_tables(tables, known, join_key, notices)
    sources += flat
    sources.sort(key=lambda source: source.path)
    known = controls or (_infer(sources) if tables else known)
    if not known:
        raise InputError(
            f"Cannot infer the controls: {sources[0].path} holds no annotation with a result. "
            "Export the project once it has annotations, or give the labeling config with --config."
        )
    for table in flat:
        _refuse_several_images(table, known)
    gold_sources, gold_tables = find([] if gold is None else [gold])
    tasks = Join(sources, gold_sources + _read_tables(gold_tables, known, join_key, notices), join_key)
    if not controls:
        named = ", ".join(f"{control.name} ({control.tag})" for control in known[:_CONTROLS_NAMED])
        more = f" and {len(known) - _CONTROLS_NAMED} more" if len(known) > _CONTROLS_NAMED else ""
        tasks.notices.append(
            f"The controls were inferred from the results: {named}{more}. Labels that nobody chose and "
            "visibleWhen rules are unknown; give the labeling config with --config to have them."
        )
    tasks.notices += notices
    return known, tasks


def _infer(sources: Sequence[Tasks]) -> Sequence[Control]:
    return infer_controls(task for source in sources for _, task in source)


def _refuse_several_images(table: Tasks, controls: Sequence[Control]) -> None:
    """Flat exports drop which image a result is on, and merging across images would be wrong."""
    keys = {
        c.data_key for c in controls if c.object_tag == "image" and (c.flag("peritem") or c.tag not in CLASSIFICATIONS)
    }
    for _, task in table if keys else ():
        data = decode_object(task.data)
        if any(bytes(data.get(key, b""))[:1] == b"[" for key in keys):
            raise InputError(
                f"Cannot use {table.path}: its tasks have several images, and this form of export does not say "
                "which one an answer is about. Export the project as JSON."
            )


def _read_tables(
    files: Sequence[File], controls: Sequence[Control], key: str | None, notices: list[str]
) -> list[Tasks]:
    tables = [Table(file, [control.name for control in controls], key) for file in files]
    if tables and not controls:
        controls = guess_controls(tables, notices)
    return [read_table(table, controls, notices) for table in tables]
