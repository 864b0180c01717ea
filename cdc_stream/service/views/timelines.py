"""Counts of documents over time."""

from collections.abc import Sequence

import numpy as np

from cdc_stream.arrays import Floats, Ints
from cdc_stream.clustering.naming.catalogue import Subject
from cdc_stream.messages import Level
from cdc_stream.service.counters.volumes import BUCKET_SECONDS, read_volumes
from cdc_stream.service.views.shapes import Series, Timeline
from cdc_stream.service.views.state import StateView
from cdc_stream.store.store import Store
from cdc_stream.window.tags import cluster_key

BUCKETS = 60
LARGEST_SERIES = 11
_DAY = 86400
_STEPS = (1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 43200)
_STEPS += tuple(days * _DAY for days in (1, 2, 4, 7, 14, 30, 91, 365, 3650))  # type: ignore[assignment]
_STRAYS = 0.002
"""This share of the oldest times may fall off the axis: one wrong year would flatten the rest."""

Name = tuple[str, str]


def window_timeline(view: StateView, groups: Ints, names: list[Name]) -> Timeline:
    """`groups` gives each document's position in `names`, or −1."""
    times = view.window.times
    if len(times) and np.ptp(times) >= 60:
        return _by_time(times, groups, None, names, 1)
    step = max(-(-len(times) // BUCKETS), 1)
    # Counted back from the newest, so that the last bucket is a full one.
    count = len(times) // step
    skipped = len(times) - count * step
    starts = view.window.first + skipped + 1 + step * np.arange(count)
    series = _series((np.arange(len(times)) - skipped) // step, groups, None, count, names)
    return Timeline(axis="documents", starts=starts.tolist(), step=step, series=series)


def cluster_timeline(view: StateView, store: Store | None, level: Level = "cluster") -> Timeline:
    """The largest and the rest: over the window, or with a store over all kept hours."""

    def grouped(owners: Ints, counts: Ints | None) -> tuple[Ints, list[Name]]:
        if level == "theme":
            return largest(view.catalogue.themes, view.themes_of(owners), counts)
        return largest(view.catalogue.clusters, owners, counts)

    if store is None:
        return window_timeline(view, *grouped(view.owners, None))
    volumes, twice = read_volumes(store, view.window.first, view.model)
    cells = [(hour, *c) for hour, bucket in volumes.hours.items() for c in bucket.counts.items()]
    keys = np.array([cluster_key(cluster) if cluster else 0 for _, cluster, _ in cells], np.uint64)
    times = np.append([hour * BUCKET_SECONDS for hour, _, _ in cells], view.window.times[twice:])
    if not len(times):
        return Timeline(axis="time", starts=[], step=BUCKET_SECONDS, series=[])
    owners = np.append(view.indexes_of(keys), view.owners[twice:])
    counts = np.array([count for _, _, count in cells] + [1] * (len(times) - len(cells)))
    groups, names = grouped(owners, counts)
    timeline = _by_time(times, groups, counts, names, BUCKET_SECONDS)
    for series in timeline.series:
        born = view.catalogue.born.get(series.id, 0)
        for hour, bucket in volumes.hours.items():
            at = int((hour * BUCKET_SECONDS - timeline.starts[0]) // timeline.step)
            if bucket.counts and bucket.since < born and at >= 0 and not series.counts[at]:
                series.counts[at] = None
    return timeline


def largest(
    subjects: Sequence[Subject], owners: Ints, counts: Ints | None = None
) -> tuple[Ints, list[Name]]:
    """Groups for the largest subjects, and one more for all other documents."""
    sizes = np.bincount(owners + 1, counts, len(subjects) + 1)[1:]
    shown = np.sort(np.argsort(-sizes, kind="stable")[:LARGEST_SERIES])
    groups = np.full(len(subjects) + 1, len(shown))
    groups[shown] = np.arange(len(shown))
    return groups[owners], [*((subjects[p].id, subjects[p].label) for p in shown), ("", "other")]


def _by_time(
    times: Floats, groups: Ints, counts: Ints | None, names: list[Name], finest: int
) -> Timeline:
    earliest, latest = np.quantile(times, _STRAYS, method="lower"), times.max()
    least = max(float(latest - earliest) / BUCKETS, finest)
    step = next((step for step in _STEPS if step >= least), _STEPS[-1])
    first, count = int(earliest // step), int(latest // step - earliest // step) + 1
    series = _series((times // step).astype(np.int64) - first, groups, counts, count, names)
    starts = ((first + np.arange(count)) * float(step)).tolist()
    return Timeline(axis="time", starts=starts, step=step, series=series)


def _series(
    buckets: Ints, groups: Ints, counts: Ints | None, count: int, names: list[Name]
) -> list[Series]:
    shown = (groups >= 0) & (buckets >= 0)
    cells = groups[shown] * count + buckets[shown]
    table = np.bincount(cells, None if counts is None else counts[shown], len(names) * count)
    rows = table.astype(int).reshape(len(names), count).tolist()
    pairs = zip(names, rows, strict=True)
    return [Series(id=key, label=label, counts=row) for (key, label), row in pairs if any(row)]
