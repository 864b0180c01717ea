"""Counts of documents over time."""

from collections.abc import Sequence

import numpy as np

from cdc_stream.arrays import Floats, Ints, starts_of
from cdc_stream.clustering.naming.catalogue import Subject
from cdc_stream.messages import Level
from cdc_stream.service.counters.volumes import DAY, HOUR
from cdc_stream.service.views.history import read_history
from cdc_stream.service.views.shapes import Series, Timeline
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.trends import STEADY
from cdc_stream.store.store import Store

BUCKETS = 60
LARGEST_SERIES = 11
_STEPS = (1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 43200)
_STEPS += tuple(days * DAY for days in (1, 2, 4, 7, 14, 30, 91, 365, 3650))  # type: ignore[assignment]
_LONG_GAP = 8
"""So many empty periods are shown as one, or a stray time would flatten the rest."""
_BULK = 0.8
"""If this share of the documents came within a minute, their order says more than their times."""

Name = tuple[str, str]


def window_timeline(view: StateView, groups: Ints, names: list[Name]) -> Timeline:
    """`groups` gives each document's position in `names`, or −1."""
    times, selected = view.window.times, view.selected
    ordered = np.sort(times[selected])
    bulk = int(_BULK * len(ordered))
    if len(ordered) and (ordered[bulk:] - ordered[: len(ordered) - bulk]).min() >= 60:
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
            return foremost(view, view.catalogue.themes, view.themes_of(owners), counts)
        return foremost(view, view.catalogue.clusters, owners, counts)

    if store is None:
        return window_timeline(view, *grouped(view.owners, None))
    history = read_history(view, store)
    if not len(history.times):
        return Timeline(axis="time", starts=[], step=HOUR, series=[])
    groups, names = grouped(history.owners, history.sizes)
    timeline = _by_time(
        history.times, groups, history.sizes, names, int(history.lengths.max(initial=HOUR))
    )
    buckets = np.searchsorted(timeline.starts, history.times, "right") - 1
    for series in timeline.series:
        unknown = buckets[history.since < view.catalogue.born.get(series.id, 0)]
        for at in set(unknown[unknown >= 0].tolist()):
            series.counts[at] = series.counts[at] or None
    return timeline


def foremost(
    view: StateView, subjects: Sequence[Subject], owners: Ints, counts: Ints | None = None
) -> tuple[Ints, list[Name]]:
    """Groups for the rising and the largest subjects, and one more for all other documents."""
    weights = view.selected if counts is None else counts
    sizes = np.bincount(owners + 1, weights, len(subjects) + 1)[1:]
    trends = view.trends(owners, len(subjects)) if counts is None else [None] * len(subjects)
    is_rising = np.array([(trend or 0) > STEADY for trend in trends], bool)
    shown = np.sort(np.lexsort((-sizes, ~is_rising))[:LARGEST_SERIES])
    groups = np.full(len(subjects) + 1, len(shown))
    groups[shown] = np.arange(len(shown))
    return groups[owners], [*((subjects[p].id, subjects[p].label) for p in shown), ("", "other")]


def _by_time(
    times: Floats, groups: Ints, counts: Ints | None, names: list[Name], finest: int
) -> Timeline:
    moments = np.unique(times // finest) * finest
    for step in (step for step in _STEPS if step >= finest):
        filled = (moments // step).astype(np.int64)
        filled = filled[np.append(True, np.diff(filled) > 0)]
        gaps = np.diff(filled)
        widths = np.append(np.where(gaps > _LONG_GAP, 2, gaps), 1)
        if widths.sum() <= BUCKETS + 1:
            break
    listed = np.repeat(filled - starts_of(widths)[:-1], widths) + np.arange(widths.sum())
    series = _series(np.searchsorted(listed, times // step), groups, counts, len(listed), names)
    starts = (listed * float(step)).tolist()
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
