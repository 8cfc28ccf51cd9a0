"""The files of an output folder."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from labelquorum.errors import LabelquorumError
from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.build import build_report
from labelquorum.report.datasets import consensus_chunks, dataset_chunks
from labelquorum.report.model import Report, encode_json
from labelquorum.report.page import render_html
from labelquorum.report.tables import TABLES, write_csv


def write_outputs(analysis: Analysis, out: Path, report: Report | None = None) -> Report:
    """Write every file. If one cannot be written, the folder keeps the files that it had."""
    report = report or build_report(analysis)
    try:
        with _all_or_nothing(out) as create:
            with create("consensus.json") as file:
                file.writelines(consensus_chunks(analysis))
            with create("dataset.json") as file:
                file.writelines(dataset_chunks(analysis))
            with create("report.json") as file:
                file.write(encode_json(report))
            with create("report.html") as file:
                file.write(render_html(analysis, report).encode())
            for name, rows in TABLES.items():
                with create(name) as file:
                    write_csv(rows(analysis, report), file)
    except OSError as error:
        raise LabelquorumError(
            f"Cannot write {error.filename2 or out}: {error.strerror}. Give a folder that you may write to, "
            "on a disk with free space, and close its files in other programs."
        ) from None
    return report


@contextmanager
def _all_or_nothing(folder: Path) -> Iterator[Callable[[str], BinaryIO]]:
    """Gives a function that opens a file under a hidden name. The files get their names once all are whole."""
    drafts: dict[str, Path] = {}

    def create(name: str) -> BinaryIO:
        drafts[name] = folder / f".{name}.{secrets.token_hex(4)}.part"
        return drafts[name].open("xb")

    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield create
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts.values():
            with suppress(FileNotFoundError):
                draft.unlink()
