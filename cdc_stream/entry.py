"""A batch on its way in, and the kinds of entry in the log."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Floats, Hashes, Ints, Rows
from cdc_stream.clustering.model import Model, Tags
from cdc_stream.clustering.naming.corrections import Correction
from cdc_stream.messages import Event, Facets, Status
from cdc_stream.text.analyzer import Sequences
from cdc_stream.text.counts import TermCounts
from cdc_stream.text.scan import Words

STATUSES: tuple[Status, ...] = ("assigned", "empty", "unrecognized", "warming_up", "ignored")
ASSIGNED, EMPTY, UNRECOGNIZED, WARMING_UP, IGNORED = range(len(STATUSES))


@dataclass(frozen=True)
class Documents:
    ids: list[str]
    words: Words
    times: Floats
    """Seconds since 1970: the document's own time, or that of its arrival."""
    extras: list[bytes] | None = None
    """The fields that each passes through to its answer, as `,"name":value` pairs."""
    facets: list[Facets | None] | None = None
    vectors: Ints | None = None
    tokenized: Sequences | None = None
    """Their terms, unless the feed's language changes before their turn."""


class Passing(NamedTuple):
    """The documents of a batch that are tagged, and not learnt from."""

    documents: Documents
    order: Ints
    """For each of the batch, its index among the learnt ones and then these."""
    known: Flags
    """Those that the window has already. The others are counted."""


class Tally(NamedTuple):
    """How many documents of one hour have these facets and this cluster."""

    hour: int
    facets: str
    cluster: str
    documents: int
    since: int
    """`seen` of the model that tagged them."""


class Prepared(NamedTuple):
    """Documents that have been counted, and not yet learnt."""

    documents: Documents
    sequences: Sequences
    """Noise and all."""
    counts: TermCounts
    originals: Ints
    """For each, the number of the first document with its words."""
    is_copy: Flags
    boilerplate: Hashes
    trimmed: Flags


@dataclass(frozen=True)
class Assignments:
    """What one model said of each document."""

    model: int | None
    statuses: Ints
    tags: Tags
    cluster_ids: list[str]
    """The clusters that `tags` numbers."""
    labels: list[str]
    themes: list[tuple[str, str] | None]
    """The id and label of each one's theme. Answers that format 1 logged have none."""

    @classmethod
    def of(
        cls, model: Model | None, rows: Rows, hashes: Hashes, vectors: Ints | None = None
    ) -> Assignments:
        """`hashes` are those of the terms that the rows number."""
        empty = rows.lengths == 0
        if model is None:
            statuses = np.where(empty, EMPTY, WARMING_UP).astype(np.uint8)
            return cls(None, statuses, Tags.none(len(empty)), [], [], [])
        tags = model.tag(rows, hashes, vectors)
        unplaced = np.where(empty, EMPTY, UNRECOGNIZED)
        statuses = np.where(tags.clusters[:, 0] >= 0, ASSIGNED, unplaced).astype(np.uint8)
        if model.fitted:
            statuses[model.catalogue.ignored[tags.clusters[:, 0]]] = IGNORED
        # An entry names only the clusters that it uses. The last index stands for −1.
        used = np.zeros(len(model.catalogue.clusters) + 1, bool)
        used[tags.clusters] = True
        numbers = np.append(np.cumsum(used[:-1]) - 1, -1).astype(np.int32)
        clusters = [model.catalogue.clusters[index] for index in np.flatnonzero(used[:-1]).tolist()]
        themes = {theme.id: (theme.id, theme.label) for theme in model.catalogue.themes}
        return cls(
            model.version,
            statuses,
            tags._replace(clusters=numbers[tags.clusters]),
            [cluster.id for cluster in clusters],
            [cluster.label for cluster in clusters],
            [themes[cluster.theme] for cluster in clusters],
        )


@dataclass(frozen=True)
class Arrivals:
    """Everything that is needed to fold a batch in again without deciding again."""

    ids: list[str]
    """An erased document keeps its place, with the id "" and no terms."""
    times: Floats
    text_bytes: Ints
    counts: TermCounts
    """Without signatures, quotes and other noise."""
    unlearnt: Flags
    """The copies and near copies, if the method learns nothing from them."""
    fingerprints: Hashes
    languages: Ints
    boilerplate: Hashes
    assignments: Assignments
    duplicates: Ints
    """The indexes of the documents that are copies, and…"""
    originals: list[str]
    """…the id of the document that each one copies."""
    stories: np.ndarray
    story_merges: np.ndarray
    story_merge_indexes: Ints
    """The document at which each merge happened."""
    ticks: Floats
    """How far each moves the stories' clock. As in other columns, one cell stands for all."""
    events: list[Event]
    seen_before: int
    """How many documents the deciding worker had seen."""
    risen_terms: dict[str, list[int]] = field(default_factory=dict)
    """By the id of a trending or emerging event, the hashes of the words in its label."""
    near_originals: dict[int, str] = field(default_factory=dict)
    """By the index of each near copy, the id of the document that it nearly copies."""
    figures: Hashes = field(default_factory=lambda: np.zeros(1, np.uint64))
    reversals: Hashes = field(default_factory=lambda: np.zeros(1, np.uint64))
    trimmed: Flags = field(default_factory=lambda: np.zeros(1, bool))
    """The documents whose `counts` lack terms that their text has."""
    facets: list[Facets | None] | None = None
    passed: list[Tally] = field(default_factory=list)
    """All that is kept of the documents that came with these, and were not learnt from."""
    models: Ints | None = None
    """In an entry that was joined from several, the version that answered each, or 0."""

    @property
    def size(self) -> int:
        return len(self.ids)

    @property
    def news(self) -> list[Event]:
        """The events but for the surges of ignored documents, which only the engine notes."""
        statuses, first = self.assignments.statuses, self.seen_before + 1
        return [
            event
            for event in self.events
            if event.type == "story_merged"
            or not first <= event.documents < first + self.size
            or statuses[event.documents - first] != IGNORED
        ]


@dataclass(frozen=True)
class Habits:
    """What an entry's fields tell of how the feed is written: all that tagging needs of it."""

    languages: Ints = field(default_factory=lambda: np.zeros(0, np.uint8))
    boilerplate: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))


type Entry = Arrivals | Correction
