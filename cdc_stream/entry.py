"""A batch on its way in, and the log entry that it becomes."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays.jit import Floats, Hashes, Ints
from cdc_stream.clustering.model import Tags
from cdc_stream.messages import Event, Status
from cdc_stream.text.counts import TermCounts
from cdc_stream.text.scan import Words

STATUSES: tuple[Status, ...] = ("assigned", "empty", "unrecognized", "warming_up")
ASSIGNED, EMPTY, UNRECOGNIZED, WARMING_UP = range(len(STATUSES))


@dataclass(frozen=True)
class Documents:
    ids: list[str]
    words: Words
    times: Floats
    """Seconds since 1970: the document's own time, or that of its arrival."""


@dataclass(frozen=True)
class Verdicts:
    """What one model said of each document."""

    model: int | None
    statuses: Ints
    tags: Tags
    cluster_ids: list[str]
    """The clusters that `tags` numbers."""
    labels: list[str]


@dataclass(frozen=True)
class Entry:
    """Everything that is needed to fold a batch in again without deciding again."""

    ids: list[str]
    times: Floats
    text_bytes: Ints
    counts: TermCounts
    """What is learnt: no boilerplate, and an empty row for a duplicate."""
    fingerprints: Hashes
    languages: Ints
    boilerplate: Hashes
    verdicts: Verdicts
    duplicates: Ints
    """The places of the documents that are copies, and…"""
    originals: list[str]
    """…the id of the document that each one copies."""
    stories: np.ndarray
    story_merges: np.ndarray
    tick: float
    events: list[Event]
    seen_before: int
    """How many documents the deciding worker had seen."""

    @property
    def size(self) -> int:
        return len(self.ids)
