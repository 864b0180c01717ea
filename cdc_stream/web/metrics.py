"""Prometheus metrics. No label takes its value from the feed, so their number is fixed."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from cdc_stream.entry import STATUSES
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.status import Status

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


def make_registry(replica: Replica, status: Status) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Collector(replica, status))

    def histogram(name: str, about: str) -> Histogram:
        return Histogram(name, about, buckets=_SECONDS, registry=registry)

    status.on_batch = histogram("cdc_batch_seconds", "From read to acknowledged.").observe
    status.on_reselection = histogram("cdc_reselection_seconds", "Fitting one model.").observe
    return registry


@dataclass(eq=False)
class _Collector(Collector):
    replica: Replica
    status: Status

    def collect(self) -> Iterator[Metric]:
        status, engine = self.status, self.replica.engine
        documents = CounterMetricFamily("cdc_documents", "Documents answered.", labels=["status"])
        for name in STATUSES:
            documents.add_metric([name], status.answers[name])
        yield documents
        yield CounterMetricFamily("cdc_dead_letters", "Unreadable records.", status.dead_letters)
        yield CounterMetricFamily("cdc_tombstones", "Tombstones skipped.", status.tombstones)
        yield CounterMetricFamily("cdc_resent", "Stored answers sent again.", status.repeats)
        yield GaugeMetricFamily("cdc_outages", "Servers that are waited for.", len(status.problems))
        yield GaugeMetricFamily("cdc_window_documents", "In the window.", len(engine.window))
        if status.lag is not None:
            yield GaugeMetricFamily("cdc_lag_records", "Unread, in own partitions.", status.lag)
        if model := engine.model:
            count = sum(not cluster.dormant for cluster in model.catalogue.clusters)
            yield GaugeMetricFamily("cdc_clusters", "Clusters of the present model.", count)
            age = time.monotonic() - (status.model_time or status.started)
            yield GaugeMetricFamily("cdc_model_age_seconds", "Since it was taken up here.", age)
