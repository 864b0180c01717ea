"""The window: the most recent documents, a column for each of their properties.

Documents are numbered from the start of the feed; the window holds `first` up to `end`.
"""

import numpy as np

from cdc_stream.arrays import Column, Flags, Hashes, Ints, Rows
from cdc_stream.entry import Arrivals
from cdc_stream.window.lexicon import Lexicon
from cdc_stream.window.originals import Originals
from cdc_stream.window.tags import SAID, TAG, said_of, tags_of


class Window:
    def __init__(self, max_documents: int, max_bytes: int) -> None:
        self.max_documents, self.max_bytes = max_documents, max_bytes
        self.first = self.end = 0
        self.lexicon = Lexicon()
        self.language_counts: Ints = np.zeros(256, np.int64)
        self.ids = Column(object)
        self.times = Column(np.float64)
        self.facets = Column(object)
        self.tags = Column(TAG)
        self.answered = Column(SAID)
        self.story_slots = Column(np.int32)
        self.unlearnt = Column(np.bool_)
        """Copies: their terms are here, and count in no df."""
        self.fingerprints = Column(np.uint64)
        self.originals = Column(object)
        """For a copy or a near copy, the id of its original and whether it is exact."""
        self.figures, self.reversals = Column(np.uint64), Column(np.uint64)
        self.trimmed = Column(np.bool_)
        """Documents whose text has terms that their row lacks."""
        self.languages = Column(np.uint8)
        self.vectors: Column | None = None
        self._terms, self._tf = Column(np.int32), Column(np.float32)
        # Running totals, with one more cell than there are documents.
        self._starts, self._byte_starts = (Column.of(np.zeros(1, np.int64)) for _ in range(2))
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

    def learnt_rows(self, last: int) -> Rows:
        return self.rows(last).emptied(self.unlearnt.values[-last:])

    def claim_originals(self, fingerprints: Hashes, candidates: Flags) -> Ints:
        """For each of the next documents, the number of the first with its fingerprint."""
        return self._originals.claim(fingerprints, candidates, self.first, self.end)

    def append_rows(self, rows: Rows, unlearnt: Flags) -> None:
        """The first half of adding a batch: its terms, numbered by the lexicon."""
        self._starts.append(rows.starts[1:] + self._starts.values[-1])
        self._terms.append(rows.terms)
        self._tf.append(rows.values)
        self.unlearnt.append(unlearnt)
        self.end += rows.size

    def append_decisions(self, entry: Arrivals, story_slots: Ints) -> None:
        """The second half."""
        self.tags.append(tags_of(entry.assignments))
        self.answered.append(said_of(entry.assignments))
        if entry.models is not None:
            for column in self.tags, self.answered:
                column.values["model"][len(column.values) - entry.size :] = entry.models
        self.ids.append(entry.ids)
        self.times.append(entry.times)
        self.facets.append(entry.facets or np.empty(entry.size, object))
        self.story_slots.append(story_slots)
        self.fingerprints.append(entry.fingerprints)
        originals = np.empty(entry.size, object)
        for index, name in zip(entry.duplicates.tolist(), entry.originals, strict=True):
            originals[index] = name, True
        for index, name in entry.near_originals.items():
            originals[index] = name, False
        self.originals.append(originals)
        self.figures.append(np.broadcast_to(entry.figures, entry.size))
        self.reversals.append(np.broadcast_to(entry.reversals, entry.size))
        self.trimmed.append(np.broadcast_to(entry.trimmed, entry.size))
        self.languages.append(entry.languages)
        if (vectors := entry.counts.vectors) is not None:
            self.vectors = self.vectors or Column.of(vectors[:0])
            self.vectors.append(vectors)
        self._byte_starts.append(self._byte_starts.values[-1] + np.cumsum(entry.text_bytes))
        self.language_counts += np.bincount(entry.languages, minlength=256)

    def drop_surplus(self) -> None:
        """Drop the documents that no longer fit."""
        byte_starts = self._byte_starts.values
        too_large = int(np.searchsorted(byte_starts, byte_starts[-1] - self.max_bytes))
        surplus = min(max(len(self) - self.max_documents, too_large), len(self) - 1)
        if surplus > 0:
            self._drop(surplus)

    def answer(self, entry: Arrivals) -> None:
        """Note the answers to an entry that was appended without them."""
        numbers = entry.seen_before + np.arange(entry.size)
        self.retag(numbers, tags_of(entry.assignments))
        here = numbers >= self.first
        self.answered.values[numbers[here] - self.first] = said_of(entry.assignments)[here]

    def retag(self, numbers: Ints, tags: np.ndarray) -> None:
        """Of the documents with these numbers, some may have left."""
        here = numbers >= self.first
        self.tags.values[numbers[here] - self.first] = tags[here]

    def renumber(self, kept: Ints, numbers: Ints) -> None:
        """Term `kept[t]` becomes t; `numbers` is the inverse."""
        self._terms = Column.of(numbers.take(self._terms.values))
        self.lexicon.keep(kept)

    def _drop(self, count: int) -> None:
        starts = self._starts.values[: count + 1] - self._starts.values[0]
        cells = int(starts[-1])
        leaving = Rows(starts, self._terms.values[:cells], self._tf.values[:cells])
        self.lexicon.count(leaving.emptied(self.unlearnt.values[:count]).terms, -1)
        self.language_counts -= np.bincount(self.languages.values[:count], minlength=256)
        for column in vars(self).values():
            if isinstance(column, Column):  # terms have a cell for each, the rest one a document
                column.drop(cells if column in (self._terms, self._tf) else count)
        self.first += count
