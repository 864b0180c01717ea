"""Prometheus metrics. The number of series is bounded, whatever the feed holds."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from cdc_stream.entry import STATUSES
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.status import Status
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.trends import sizes_of

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
MAX_SUBJECTS = 50
NEWEST = 1000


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
        waiting = GaugeMetricFamily("cdc_events_waiting", "For an endpoint.", labels=["endpoint"])
        dropped = CounterMetricFamily(
            "cdc_events_dropped", "From a full queue.", labels=["endpoint"]
        )
        for endpoint, count in list(status.backlogs.items()):
            waiting.add_metric([endpoint], count)
            dropped.add_metric([endpoint], status.dropped[endpoint])
        yield from (waiting, dropped)
        if model := engine.model:
            yield from _drift(StateView(self.replica))
            count = sum(not cluster.dormant for cluster in model.catalogue.clusters)
            yield GaugeMetricFamily("cdc_clusters", "Clusters of the present model.", count)
            age = time.monotonic() - (status.model_time or status.started)
            yield GaugeMetricFamily("cdc_model_age_seconds", "Since it was taken up here.", age)


def _drift(view: StateView) -> Iterator[Metric]:
    """By the current model. A share is of the window's newest documents."""
    catalogue, newest = view.catalogue, np.flatnonzero(view.selected)[-NEWEST:]
    levels = ("theme", catalogue.themes, view.themes), ("cluster", catalogue.clusters, view.owners)
    for level, subjects, owners in levels:
        labels = [level, "label"]
        sizes = GaugeMetricFamily(f"cdc_{level}_documents", "In the window.", labels=labels)
        shares = GaugeMetricFamily(f"cdc_{level}_share", "Of the newest documents.", labels=labels)
        total, lately = (sizes_of(own, len(subjects)) for own in (owners, owners[newest]))
        shown = [n for n in np.argsort(-total) if level == "theme" or subjects[n].name]
        for number in shown[:MAX_SUBJECTS]:
            names = [subjects[number].id, subjects[number].label]
            sizes.add_metric(names, total[number])
            shares.add_metric(names, lately[number] / max(len(newest), 1))
        yield from (sizes, shares)
    confidences = view.tags["confidence"][newest[view.owners[newest] >= 0]]
    mean = float(confidences.mean()) if len(confidences) else 0
    yield GaugeMetricFamily("cdc_confidence", "The mean, of the newest documents.", mean)
    revised = (view.window.answered["cluster"] != view.tags["cluster"]) & view.selected
    about = "Of the window's answers, those that the current model would not give."
    yield GaugeMetricFamily("cdc_revised_share", about, revised.sum() / max(view.selected.sum(), 1))
