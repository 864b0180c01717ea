"""Counts of the documents that have left the window, by hour and by their last tag."""

from dataclasses import dataclass, field

import numpy as np

from cdc_stream.clustering.model import Model
from cdc_stream.entry import Arrivals, Assignments
from cdc_stream.errors import UnavailableError
from cdc_stream.store.encoding import decode, decode_entry, encode
from cdc_stream.store.store import Bucket, Store

BUCKET_SECONDS = 3600
KEPT_BUCKETS = 2400
"""The latest so many hours in which anything arrived."""
_ATTEMPTS = 20


@dataclass
class Volumes:
    hours: dict[int, Bucket] = field(default_factory=dict)

    def count(self, entry: Arrivals, model: Model | None, first: int | None = None) -> None:
        """Add an entry's documents, or only the `first` so many, as this model tags them."""
        tagged, counts = entry.assignments, entry.counts
        if model and model.version != tagged.model:
            tagged = Assignments.of(model, counts.rows, counts.vocabulary.hashes)
        ids, clusters = ["", *tagged.cluster_ids], tagged.tags.clusters[:first, 0] + 1
        hours = (entry.times[:first] // BUCKET_SECONDS).astype(np.int64)
        cells, sizes = np.unique(hours * len(ids) + clusters, return_counts=True)
        for cell, size in zip(cells.tolist(), sizes.tolist(), strict=True):
            hour, cluster = divmod(cell, len(ids))
            self.add(hour, Bucket({ids[cluster]: size}, model.seen if model else 0))

    def add(self, hour: int, more: Bucket) -> None:
        own = self.hours.setdefault(hour, Bucket({}, more.since))
        own.since = min(own.since, more.since)
        for cluster, size in more.counts.items():
            own.counts[cluster] = own.counts.get(cluster, 0) + size

    def added_to(self, store: Store) -> dict[str, bytes | None]:
        """The stored buckets that these counts change; None for those that they push out."""
        names = list(map(str, sorted(self.hours)[-KEPT_BUCKETS:]))
        stored, dropped = store.volumes(names)[1], set()
        if len(stored) < len(names):
            dropped = set(sorted({*store.volumes()[1], *names}, key=int)[:-KEPT_BUCKETS])
        for name, packed in stored.items():
            self.add(int(name), decode(packed, Bucket))
        return {name: encode(self.hours[int(name)]) for name in names} | dict.fromkeys(dropped)


def read_volumes(store: Store, window_first: int, model: Model | None) -> tuple[Volumes, int]:
    """Of all documents before the window; and how many of the window's own are counted as well,
    if the log was trimmed after the window was read."""
    for _ in range(_ATTEMPTS):
        span, stored = store.volumes()
        volumes = Volumes({int(name): decode(packed, Bucket) for name, packed in stored.items()})
        # An entry stays in the log until its last document has left the window.
        missing, index = window_first - span.trimmed, span.tail + 1
        while missing > 0 and (found := store.entries(store.tickets(index, index) or [])):
            if isinstance(entry := decode_entry(found[0]), Arrivals):
                volumes.count(entry, model, missing)
                missing -= min(entry.size, missing)
            index += 1
        if missing <= 0:
            return volumes, -missing
    raise UnavailableError("the log is trimmed faster than it can be read: try again")
