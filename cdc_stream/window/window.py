"""The window: the most recent documents, a column for each of their properties.

Documents are numbered from the start of the feed; the window holds `first` up to `end`.
"""

import numpy as np

from cdc_stream.arrays.growing import Column
from cdc_stream.arrays.jit import Flags, Hashes, Ints
from cdc_stream.arrays.rows import Rows
from cdc_stream.entry import Assignments, Entry
from cdc_stream.window.lexicon import Lexicon
from cdc_stream.window.originals import Originals


class Window:
    def __init__(self, max_documents: int, max_bytes: int) -> None:
        self.max_documents, self.max_bytes = max_documents, max_bytes
        self.first = self.end = 0
        self.lexicon = Lexicon()
        self.language_counts: Ints = np.zeros(256, np.int64)
        self.ids = Column(object)
        self.times = Column(np.float64)
        self.clusters = Column(np.uint64)
        """The 64 bits of each document's cluster id, or 0."""
        self.divergences = Column(np.float32)
        self.story_slots = Column(np.int32)
        self._fingerprints = Column(np.uint64)
        self._languages = Column(np.uint8)
        self._terms, self._tf = Column(np.int32), Column(np.float32)
        # Running totals, with one more cell than there are documents.
        self._starts, self._byte_starts = Column(np.int64), Column(np.int64)
        self._starts.append([0])
        self._byte_starts.append([0])
        self._originals = Originals()

    def __len__(self) -> int:
        return self.end - self.first

    def rows(self, last: int | None = None) -> Rows:
        """tf of the last so many documents, or of all."""
        starts = self._starts.values
        skipped = 0 if last is None else max(len(self) - last, 0)
        cells = slice(starts[skipped] - starts[0], None)
        return Rows(
            starts[skipped:] - starts[skipped], self._terms.values[cells], self._tf.values[cells]
        )

    def claim_originals(self, fingerprints: Hashes, candidates: Flags) -> Ints:
        """For each of the next documents, the number of the first with its fingerprint."""
        return self._originals.claim(fingerprints, candidates, self.first, self.end)

    def original_of(self, index: int) -> int:
        """The index of the document that this one copies, or else its own."""
        number = self._originals.find(self._fingerprints.values[index])
        return number - self.first if number >= self.first else index

    def append_rows(self, rows: Rows) -> None:
        """The first half of adding a batch: its terms, numbered by the lexicon."""
        self._starts.append(rows.starts[1:] + self._starts.values[-1])
        self._terms.append(rows.terms)
        self._tf.append(rows.values)
        self.end += rows.size

    def append_decisions(self, entry: Entry, story_slots: Ints) -> None:
        """The second half, which also drops the documents that no longer fit."""
        self.clusters.append(_cluster_keys(entry.assignments))
        self.divergences.append(entry.assignments.tags.divergences)
        self.ids.append(entry.ids)
        self.times.append(entry.times)
        self.story_slots.append(story_slots)
        self._fingerprints.append(entry.fingerprints)
        self._languages.append(entry.languages)
        self._byte_starts.append(self._byte_starts.values[-1] + np.cumsum(entry.text_bytes))
        self.language_counts += np.bincount(entry.languages, minlength=256)
        byte_starts = self._byte_starts.values
        too_large = int(np.searchsorted(byte_starts, byte_starts[-1] - self.max_bytes))
        surplus = min(max(len(self) - self.max_documents, too_large), len(self) - 1)
        if surplus > 0:
            self._drop(surplus)

    def retag(self, assignments: Assignments, end: int) -> None:
        """New assignments on the documents before number `end`, which had waited for a model."""
        count = min(len(assignments.statuses), end - self.first)
        indexes = slice(end - self.first - count, end - self.first)
        self.clusters.values[indexes] = _cluster_keys(assignments)[-count:]
        self.divergences.values[indexes] = assignments.tags.divergences[-count:]

    def renumber(self, kept: Ints, numbers: Ints) -> None:
        """Term `kept[t]` becomes t; `numbers` is the inverse."""
        terms, self._terms = self._terms.values, Column(np.int32)
        self._terms.append(numbers.take(terms))
        self.lexicon.keep(kept)

    def _drop(self, count: int) -> None:
        cells = self._starts.values[count] - self._starts.values[0]
        self.lexicon.count(self._terms.values[:cells], -1)
        self.language_counts -= np.bincount(self._languages.values[:count], minlength=256)
        self._terms.drop(cells)
        self._tf.drop(cells)
        for column in (
            self.ids,
            self.times,
            self.clusters,
            self.divergences,
            self.story_slots,
            self._fingerprints,
            self._languages,
            self._starts,
            self._byte_starts,
        ):
            column.drop(count)
        self.first += count


def _cluster_keys(assignments: Assignments) -> Hashes:
    keys = np.array([*map(cluster_key, assignments.cluster_ids), 0], np.uint64)
    return keys[assignments.tags.clusters[:, 0]]


def cluster_key(cluster_id: str) -> int:
    return int(cluster_id[1:], 16)
