"""A Kafka tombstone erases the documents that came before it with its key."""

import logging
from collections import Counter
from collections.abc import Mapping

import numpy as np

from cdc_stream.arrays import Flags
from cdc_stream.entry import Arrivals
from cdc_stream.messages import KEY_FACET
from cdc_stream.service.erasure.erase import erase_marked
from cdc_stream.store.store import Store

_log = logging.getLogger(__name__)


def erase_keys(store: Store, deletions: Mapping[str, int]) -> None:
    """For each key, so many of its newest documents came after its tombstone, and stay. One that
    was stored without its key is known by its id."""

    def mark(entries: list[Arrivals]) -> list[Flags]:
        spared, marks = Counter(deletions), [np.zeros(entry.size, bool) for entry in entries]
        for entry, flags in zip(reversed(entries), reversed(marks), strict=True):
            for index in reversed(range(entry.size)):
                facets = entry.facets[index] if entry.facets else None
                if (key := str((facets or {}).get(KEY_FACET, entry.ids[index]))) in deletions:
                    flags[index] = spared[key] <= 0
                    spared[key] -= 1
        return marks

    if erased := erase_marked(store, mark).documents:
        _log.info("tombstones erased %d documents", len(erased))
