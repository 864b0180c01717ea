"""Counts of documents over time."""

from collections.abc import Sequence

import numpy as np

from cdc_stream.arrays import Floats, Ints
from cdc_stream.clustering.naming.catalogue import Subject
from cdc_stream.messages import Level
from cdc_stream.service.counters.volumes import HOUR
from cdc_stream.service.views.history import read_history
from cdc_stream.service.views.shapes import Series, Timeline
from cdc_stream.service.views.state import StateView
from cdc_stream.store.store import Store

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
    times, selected = view.window.times, view.selected
    if selected.any() and np.ptp(times[selected]) >= 60:
        return _by_time(times[selected], groups[selected], None, names, 1)
    groups = np.where(selected, groups, -1)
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
    history = read_history(view, store)
    if not len(history.times):
        return Timeline(axis="time", starts=[], step=HOUR, series=[])
    groups, names = grouped(history.owners, history.sizes)
    timeline = _by_time(
        history.times, groups, history.sizes, names, int(history.lengths.max(initial=HOUR))
    )
    buckets = ((history.times - timeline.starts[0]) // timeline.step).astype(int)
    for series in timeline.series:
        unknown = buckets[history.since < view.catalogue.born.get(series.id, 0)]
        for at in set(unknown[unknown >= 0].tolist()):
            series.counts[at] = series.counts[at] or None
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
