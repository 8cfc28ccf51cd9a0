"""Prometheus metrics, read from the service at each scrape."""

from collections.abc import Iterator
from contextlib import suppress

from fastapi import APIRouter, Response
from msgspec.structs import asdict
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from labelquorum.errors import LabelquorumError
from labelquorum_worker.service import Service

_GAUGES = {
    "tasks": ("tasks", "Tasks in the project."),
    "published": ("predictions", "Tasks that carry a prediction of ours."),
    "backlog": ("backlog", "Writes that wait for a later sync."),
    "lag_seconds": ("sync_lag_seconds", "How long the oldest change has waited for a sync."),
}
_COUNTERS = {"syncs": "Syncs that finished.", "failures": "Syncs that failed."}
_FIGURES = {
    "agreement": "The mean similarity of two votes on one task.",
    "alpha": "Krippendorff's alpha.",
    "error_floor": "The mean annotator is wrong at least this often.",
}


class _Collector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        yield from self._queue()
        statuses = {str(status.project): status for status in self._service.statuses()}
        for field, (name, meaning) in _GAUGES.items():
            gauge = GaugeMetricFamily(f"labelquorum_{name}", meaning, labels=["project"])
            for project, status in statuses.items():
                gauge.add_metric([project], getattr(status, field))
            yield gauge
        for field, meaning in _COUNTERS.items():
            counter = CounterMetricFamily(f"labelquorum_{field}", meaning, labels=["project"])
            for project, status in statuses.items():
                counter.add_metric([project], getattr(status, field))
            yield counter
        writes = CounterMetricFamily("labelquorum_writes", "Writes to Label Studio.", labels=["project", "kind"])
        for project, status in statuses.items():
            for kind, count in asdict(status.writes).items():
                writes.add_metric([project, kind], count)
        yield writes
        for field, meaning in _FIGURES.items():
            gauge = GaugeMetricFamily(f"labelquorum_{field}", meaning, labels=["project", "control"])
            for project, status in statuses.items():
                for headline in status.headlines:
                    if (value := getattr(headline, field).value) is not None:
                        gauge.add_metric([project, headline.control], value)
            yield gauge

    def _queue(self) -> Iterator[Metric]:
        depth = None
        with suppress(LabelquorumError):
            depth = self._service.queue_depth()
        yield GaugeMetricFamily("labelquorum_queue_up", "0 while Redis does not answer.", depth is not None)
        yield GaugeMetricFamily("labelquorum_queue_depth", "Jobs that wait for a worker.", depth)


def routes(service: Service) -> APIRouter:
    registry = CollectorRegistry()
    registry.register(_Collector(service))
    ProcessCollector(registry=registry)
    router = APIRouter(tags=["Monitoring"])

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router
