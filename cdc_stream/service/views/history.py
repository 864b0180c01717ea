"""Every document that a state has counted: those of the window, and those that have left it."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from pydantic_core import from_json

from cdc_stream.arrays import Floats, Ints
from cdc_stream.errors import CdcError
from cdc_stream.service.counters.volumes import UNCOUNTED, bounds_of, read_volumes
from cdc_stream.service.views.state import StateView
from cdc_stream.store.store import Store
from cdc_stream.window.tags import cluster_key

NOT_KEPT = "(not kept)"
"""Stands for the value of a facet that had too many to be counted beyond the window."""
_PRESENT = np.iinfo(np.int64).max


@dataclass(frozen=True)
class History:
    """Groups of documents, as parallel arrays. Each of the window's is a group of its own."""

    owners: Ints
    """The index in the catalogue of their cluster or its successor, or −1."""
    times: Floats
    """Beyond the window, the start of their hour or day."""
    lengths: Ints
    """That hour's or day's seconds, or 0."""
    keys: np.ndarray
    """The 64 bits of the id that they were last tagged with, or 0."""
    facets: np.ndarray
    sizes: Ints
    since: Ints
    """A cluster that was born after this many documents was not looked for among them."""


def read_history(view: StateView, store: Store) -> History:
    """Of the view's selection."""
    volumes, twice = read_volumes(store, view.window.first, view.model)
    selection, groups = view.selection, []
    for name, bucket in volumes.buckets.items():
        start, length = bounds_of(name)
        if not selection.since <= start < selection.until:
            continue
        unknown = dict.fromkeys([*bucket.dropped, *UNCOUNTED], NOT_KEPT)
        for field in selection.where.keys() & unknown.keys():
            day = datetime.fromtimestamp(start, UTC).date()
            raise CdcError(
                f"--where: {field} has too many values to be counted beyond the window, as on "
                f"{day}: give a later --since"
            )
        for key, sizes in bucket.counts.items():
            if selection.has(facets := from_json(key) | unknown):
                groups += [
                    (start, length, cluster_key(cluster or "c0"), facets, size, bucket.since)
                    for cluster, size in sizes.items()
                ]
    window, own = view.window, twice + np.flatnonzero(view.selected[twice:])
    none = np.zeros(len(own), int)
    present = window.times[own], none, view.tags["cluster"][own], window.facets[own], none + 1
    columns = [
        np.append(np.array([group[at] for group in groups], column.dtype), column)
        for at, column in enumerate([*present, none + _PRESENT])
    ]
    return History(view.indexes_of(columns[2]), *columns)
