"""One process's monitoring, and the metrics that it reports for the whole server."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

import numpy as np
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from app.admin.statistics import Counts, Statistics
from app.core.database import Database
from app.core.monitoring.counters import BUCKETS, MESSAGES, RequestCounters
from app.core.monitoring.logs import RequestLog
from app.core.values import now
from app.serving.live import Live

_FLUSH_SECONDS = 0.2
_BOUNDS = [*map(str, BUCKETS), "+Inf"]


class Monitor:
    def __init__(self, database: Database, live: Live, counters: RequestCounters, log: RequestLog) -> None:
        self.counters = counters
        self.log = log
        self._live = live
        self._statistics = Statistics(database)
        self._stopping = Event()
        self._thread = Thread(target=self._keep_up, name="monitor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=0.5)

    async def scrape(self) -> bytes:
        counts = await self._statistics.latest()
        self.counters.report_alive(self._live.loaded.version)
        metrics = [*_request_metrics(self.counters), *self._serving_metrics()]
        if counts and not self._live.database_away:
            metrics += _stored_metrics(counts)
        return generate_latest(_Collected(metrics))

    def _keep_up(self) -> None:
        while not self._stopping.wait(_FLUSH_SECONDS):
            self.counters.report_alive(self._live.loaded.version)
            self.log.flush()
        self.log.flush()

    def _serving_metrics(self) -> Iterator[Metric]:
        loaded = self._live.loaded
        processes = {(str(version),): n for version, n in self.counters.processes_by_version().items()}
        yield _gauges("processes", "Live processes, by the version they serve.", ["model_version"], processes)
        yield _gauge("database_up", "1 if the database answers.", not self._live.database_away)
        yield _gauge("model_version", "The version being served; 0 for none.", loaded.version or 0)
        if loaded.created_at is not None:
            age = (now() - loaded.created_at) / 1e6
            yield _gauge("model_age_seconds", "Time since the served version was trained.", age)


@dataclass
class _Collected:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def _request_metrics(counters: RequestCounters) -> Iterator[Metric]:
    requests = CounterMetricFamily(
        "foretaste_http_requests", "Requests answered.", labels=["method", "route", "status"]
    )
    durations = HistogramMetricFamily(
        "foretaste_http_request_duration_seconds", "Time to answer.", labels=["method", "route"]
    )
    messages = CounterMetricFamily(
        "foretaste_segment_messages", "By what became of them.", labels=["outcome"]
    )
    by_route: dict[tuple[str, str], Any] = {}
    for (method, route, status), row in sorted(counters.totals().items()):
        if method == MESSAGES:
            messages.add_metric([route], row[0])
            continue
        requests.add_metric([method, route, str(status)], row[:-1].sum())
        by_route[method, route] = row + by_route.get((method, route), 0)
    for labels, row in by_route.items():
        durations.add_metric(labels, list(zip(_BOUNDS, np.cumsum(row[:-1]), strict=True)), row[-1])
    yield requests
    yield durations
    yield messages


def _stored_metrics(counts: Counts) -> Iterator[Metric]:
    job = ["kind", "status"]
    stages = {(stage,): count for stage, count in counts.questionnaires.items()}
    yield _gauge("active_model_version", "The version to be served; 0 for none.", counts.active_version or 0)
    yield _gauge("job_workers", "Job workers that are alive.", counts.workers)
    yield _gauges("jobs", "Stored jobs.", job, counts.jobs)
    yield _gauge("job_wait_seconds", "The age of the oldest queued job.", counts.longest_wait)
    yield _gauges("job_last_ended_timestamp_seconds", "When a job last ended so.", job, counts.last_ended)
    yield _gauges("questionnaires", "Stored questionnaires that reached a stage.", ["stage"], stages)
    failing = {(feed.name,): feed.status in ("failed", "held_back") for feed in counts.feeds}
    yield _gauges("feed_failing", "1 if a feed's last run failed or was held back.", ["feed"], failing)
    mirrored = {(feed.name,): (feed.succeeded_at or 0) / 1e6 for feed in counts.feeds}
    yield _gauges("feed_last_success_timestamp_seconds", "When it was last mirrored.", ["feed"], mirrored)
    added = CounterMetricFamily("foretaste_events_added", "Events added by anyone.", labels=["type"])
    for name, count in sorted(counts.events_added.items()):
        added.add_metric([name], count)
    yield added


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"foretaste_{name}", meaning, value)


def _gauges(name: str, meaning: str, labels: Sequence[str], values: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(f"foretaste_{name}", meaning, labels=labels)
    for key, value in sorted(values.items()):
        family.add_metric(key, value)
    return family
