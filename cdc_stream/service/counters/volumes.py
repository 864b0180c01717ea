"""Counts of documents by hour and cluster, which outlast the window."""

from collections import Counter

import numpy as np
from pydantic_core import from_json, to_json

from cdc_stream.entry import Arrivals
from cdc_stream.store.store import Store

BUCKET_SECONDS = 3600
KEPT_BUCKETS = 2400
"""The latest so many hours in which anything arrived."""

Hours = Counter[tuple[int, str]]


class Volumes:
    def __init__(self, store: Store) -> None:
        self._store = store

    @staticmethod
    def count(entry: Arrivals, into: Hours) -> None:
        clusters, ids = entry.assignments.tags.clusters[:, 0], entry.assignments.cluster_ids
        tagged, width = clusters >= 0, max(len(ids), 1)
        hours = (entry.times[tagged] // BUCKET_SECONDS).astype(np.int64)
        cells, counts = np.unique(hours * width + clusters[tagged], return_counts=True)
        for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
            into[cell // width, ids[cell % width]] += count

    def moved(self, hours: Hours) -> dict[str, bytes | None]:
        """The buckets that these counts change; None for those that they push out."""
        names = list(map(str, sorted({hour for hour, _ in hours})[-KEPT_BUCKETS:]))
        stored = self._store.volumes(names)
        dropped = set()
        if len(stored) < len(names):
            dropped = set(sorted({*self._store.volumes(), *names}, key=int)[:-KEPT_BUCKETS])
        buckets = {name: from_json(stored.get(name, b"{}")) for name in names}
        for (hour, cluster), count in hours.items():
            if (bucket := buckets.get(str(hour))) is not None:
                bucket[cluster] = bucket.get(cluster, 0) + count
        return {name: to_json(bucket) for name, bucket in buckets.items()} | dict.fromkeys(dropped)

    def read(self) -> dict[int, dict[str, int]]:
        """By the start of each hour, in seconds since 1970."""
        stored = self._store.volumes()
        return {int(name) * BUCKET_SECONDS: from_json(bucket) for name, bucket in stored.items()}
