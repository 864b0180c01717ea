"""Counts of the documents that are not in the window: by hour, by facets and by their last tag."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import compress, repeat

import numpy as np
from pydantic_core import from_json, to_json

from cdc_stream.arrays import Floats
from cdc_stream.clustering.model import Model
from cdc_stream.entry import Arrivals, Assignments, Tally
from cdc_stream.errors import UnavailableError
from cdc_stream.messages import KEY_FACET, Facets
from cdc_stream.store.encoding import decode, decode_entry, encode
from cdc_stream.store.records import Bucket
from cdc_stream.store.store import Store

HOUR, DAY = 3600, 86400
KEPT_HOURS = 2400
"""The latest so many in which anything arrived. Earlier ones are summed by the day."""
MAX_COMBINATIONS = 200
"""Of facets' values in one bucket. Past it, the facet with the most values is dropped there."""
UNCOUNTED = ("title", "link", KEY_FACET)
"""These name a document rather than a group, and leave with it."""
_ATTEMPTS = 20


def bounds_of(name: str) -> tuple[int, int]:
    """The start and the length of a bucket: its name is an hour's number, or d and a day's."""
    length = DAY if name[0] == "d" else HOUR
    return int(name.lstrip("d")) * length, length


def tallies(
    times: Floats,
    facets: list[Facets | None] | None,
    tagged: Assignments,
    model: Model | None,
    present: Iterable[bool],
) -> list[Tally]:
    ids, clusters = [*tagged.cluster_ids, ""], tagged.tags.clusters[:, 0].tolist()
    hours, since = (times // HOUR).astype(np.int64).tolist(), model.seen if model else 0
    cells = zip(hours, map(_key, facets) if facets else repeat("{}"), clusters, strict=False)
    return [
        Tally(hour, key, ids[cluster], size, since)
        for (hour, key, cluster), size in Counter(compress(cells, present)).items()
    ]


@dataclass
class Volumes:
    buckets: dict[str, Bucket] = field(default_factory=dict)

    def count(self, entry: Arrivals, model: Model | None, first: int | None = None) -> None:
        """Add an entry's documents, or only the `first` so many, as this model tags them."""
        tagged, counts = entry.assignments, entry.counts
        if model and model.version != tagged.model:
            tagged = Assignments.of(model, counts.rows, counts.vocabulary.hashes, counts.vectors)
        present = [bool(name) for name in entry.ids[:first]]
        self.tally(tallies(entry.times, entry.facets, tagged, model, present))

    def tally(self, counted: Iterable[Tally]) -> None:
        found: dict[int, Bucket] = {}
        for hour, key, cluster, size, since in counted:
            bucket = found.setdefault(hour, Bucket({}, since))
            bucket.counts.setdefault(key, {})[cluster] = size
        for hour, bucket in found.items():
            self.add(str(hour), bucket)

    def add(self, name: str, more: Bucket) -> None:
        own = self.buckets.setdefault(name, Bucket({}, more.since))
        own.since, own.dropped = min(own.since, more.since), own.dropped | more.dropped
        _regroup(own, [*own.counts.items(), *more.counts.items()])
        while len(own.counts) > MAX_COMBINATIONS:
            pairs = {pair for key in own.counts for pair in from_json(key).items()}
            own.dropped.add(Counter(sorted(name for name, _ in pairs)).most_common(1)[0][0])
            _regroup(own, list(own.counts.items()))

    def added_to(self, store: Store) -> dict[str, bytes | None]:
        """The stored buckets that these counts change; None for the hours that go into days."""
        stored, old = store.volumes(list(self.buckets))[1], list[str]()
        if len(stored) < len(self.buckets):
            stored = store.volumes()[1]
            hours = sorted((name for name in {*stored, *self.buckets} if name[0] != "d"), key=int)
            old = hours[:-KEPT_HOURS]
        for name in old:
            day = f"d{int(name) // 24}"
            if name in self.buckets:
                self.add(day, self.buckets.pop(name))
            if name in stored:
                self.add(day, decode(stored[name], Bucket))
        for name in self.buckets.keys() & stored.keys():
            self.add(name, decode(stored[name], Bucket))
        changed = {name: encode(bucket) for name, bucket in self.buckets.items()}
        return changed | dict.fromkeys(name for name in old if name in stored)


def read_volumes(store: Store, window_first: int, model: Model | None) -> tuple[Volumes, int]:
    """Of all documents before the window; and how many of the window's own are counted as well,
    if the log was trimmed after the window was read."""
    for _ in range(_ATTEMPTS):
        span, stored = store.volumes()
        volumes = Volumes({name: decode(packed, Bucket) for name, packed in stored.items()})
        # An entry stays in the log until its last document has left the window.
        missing, index = window_first - span.trimmed, span.tail + 1
        while missing > 0 and (tickets := store.tickets(index, index)):
            found = [] if tickets[0].is_joined else store.entries(tickets)
            if found is None:
                break
            if found and isinstance(entry := decode_entry(found[0]), Arrivals):
                volumes.count(entry, model, missing)
                missing -= min(entry.size, missing)
            index += 1
        if missing <= 0 and store.head().span.compacted == span.compacted:
            return volumes, -missing
    raise UnavailableError("the log is trimmed faster than it can be read: try again")


def _key(facets: Facets | None, dropped: Collection[str] = UNCOUNTED) -> str:
    kept = {name: value for name, value in sorted((facets or {}).items()) if name not in dropped}
    return to_json(kept).decode()


def _regroup(bucket: Bucket, groups: list[tuple[str, dict[str, int]]]) -> None:
    bucket.counts = {}
    for key, sizes in groups:
        key = _key(from_json(key), bucket.dropped) if bucket.dropped else key
        sums = bucket.counts.setdefault(key, {})
        for cluster, size in sizes.items():
            sums[cluster] = sums.get(cluster, 0) + size
