"""The live reports: built when someone asks, and kept until the project changes."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock

from labelquorum.errors import LabelquorumError
from labelquorum.pipeline.analysis import Analysis
from labelquorum.report.build import build_report
from labelquorum.report.datasets import consensus_chunks, dataset_chunks
from labelquorum.report.model import Report, encode_json
from labelquorum.report.page import render_html
from labelquorum.report.tables import TABLES, write_csv
from labelquorum_worker.service import Service
from labelquorum_worker.status import Status

# Each holds a whole project in memory.
_KEPT_REPORTS = 2
FILES = ("report.html", "report.json", "consensus.json", "dataset.json", *TABLES)


class UnknownProjectError(LabelquorumError):
    def __init__(self, project: int) -> None:
        super().__init__(f"Project {project} is not connected to this backend. Run `labelquorum connect {project}`.")


def status_of(service: Service, project: int) -> Status:
    if status := service.status(project):
        return status
    raise UnknownProjectError(project)


@dataclass(frozen=True)
class LiveReport:
    analysis: Analysis
    report: Report
    _pages: dict[tuple[tuple[str, str], ...], str] = field(default_factory=dict)

    def html(self, *links: tuple[str, str]) -> str:
        if links not in self._pages:
            self._pages[links] = render_html(self.analysis, self.report, links)
        return self._pages[links]

    def file(self, name: str) -> Iterable[bytes]:
        """One of FILES, as `--out` would write it."""
        match name:
            case "report.html":
                return [self.html().encode()]
            case "report.json":
                return [encode_json(self.report)]
            case "consensus.json":
                return consensus_chunks(self.analysis)
            case "dataset.json":
                return dataset_chunks(self.analysis)
        table = io.BytesIO()
        write_csv(TABLES[name](self.analysis, self.report), table)
        return [table.getvalue()]


class Reports:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._one_at_a_time = Lock()
        self._cached = lru_cache(_KEPT_REPORTS)(self._build)

    def of(self, project: int) -> LiveReport:
        with self._one_at_a_time:
            return self._cached(project, status_of(self._service, project).revision)

    def _build(self, project: int, revision: object) -> LiveReport:
        analysis = self._service.analysis(project)
        return LiveReport(analysis, build_report(analysis))
