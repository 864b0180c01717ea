"""The inverted index, in segments. Full ones last until their documents leave the window."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Flags, Hashes, Ints, Numbering, Rows, kernel
from cdc_stream.text.analyzer import Analyzer, Sequences
from cdc_stream.text.scan import scan
from cdc_stream.window.snapshot import Snapshot

SEGMENTS = 25
"""More make the newest one cheaper to renew, and each look-up dearer."""


@dataclass
class _Segment:
    first: int
    postings: Rows
    size: int
    phrases: tuple[int, Ints, Ints] | None = None
    """Made for the first phrase query: a first number, and its documents' terms in order."""
    trimmed: tuple[Ints, Ints, Ints] | None = None
    """The same for the documents whose rows lack some of their terms, with their numbers."""


class Index:
    def __init__(self, analyzer: Analyzer, window: int) -> None:
        self._analyzer = analyzer
        self._segment_size = max(window // SEGMENTS, 1)
        self._segments: list[_Segment] = []
        self._numbering: Numbering | None = None

    def update(self, window: Snapshot) -> None:
        self._window = window
        end = window.first + window.size
        if window.numbering is not self._numbering:
            self._numbering, self._segments = window.numbering, []
        segments = [s for s in self._segments if s.first + s.size > window.first]
        if segments and segments[-1].size < self._segment_size:
            last = segments[-1]
            segments = segments if last.first + last.size == end else segments[:-1]
        start = segments[-1].first + segments[-1].size if segments else window.first
        for first in range(start, end, self._segment_size):
            positions = np.arange(first, min(first + self._segment_size, end)) - window.first
            postings = window.rows.take(positions).transposed(len(window.df))
            segments.append(_Segment(first, postings, len(positions)))
        self._segments = segments

    def analyze(self, texts: list[str]) -> Sequences:
        return self._analyzer.analyze(scan(texts), self._window.language_counts, learning=False)

    def having(self, terms: Ints) -> Flags:
        """The documents that have any of these terms."""
        found = np.zeros(self._window.size, bool)
        for segment in self._segments:
            known = terms[(terms >= 0) & (terms < segment.postings.size)]
            positions = segment.postings.take(known).terms + (segment.first - self._window.first)
            found[positions[positions >= 0]] = True
        return found & self._window.searchable

    def having_in_text(self, term: np.uint64) -> Flags:
        """Of the documents that were clustered without a part of their text, those with a term."""
        window, found = self._window, np.zeros(self._window.size, bool)
        for segment in self._segments:
            if segment.trimmed is None:
                start = max(segment.first - window.first, 0)
                stop = segment.first + segment.size - window.first
                trimmed = start + np.flatnonzero(window.trimmed[start:stop])
                segment.trimmed = window.first + trimmed, *self._in_order(trimmed.tolist())
            numbers, starts, hashes = segment.trimmed
            cells = np.flatnonzero(hashes == term.astype(np.uint32))
            positions = numbers[np.searchsorted(starts, cells, "right") - 1] - window.first
            found[positions[positions >= 0]] = True
        return found & window.searchable

    def having_phrase(self, phrase: Hashes, candidates: Flags) -> Flags:
        """The candidates in which these terms follow one another."""
        window, found = self._window, candidates.copy()
        for segment in self._segments:
            start = max(segment.first - window.first, 0)
            stop = segment.first + segment.size - window.first
            if not found[start:stop].any():
                continue
            if segment.phrases is None:
                segment.phrases = window.first + start, *self._in_order(range(start, stop))
            first, starts, hashes = segment.phrases
            skipped = window.first + start - first
            _keep_phrase(starts[skipped:], hashes, phrase.astype(np.uint32), found[start:stop])
        return found

    def _in_order(self, positions: Iterable[int]) -> tuple[Ints, Ints]:
        """Where each of these stored texts starts among their terms, and those terms' hashes."""
        sequences = self.analyze(list(map(self._window.text, positions)))
        return sequences.starts, sequences.vocabulary.hashes.astype(np.uint32)[sequences.tokens]


@kernel
def _keep_phrase(starts: Ints, hashes: Ints, phrase: Ints, found: Flags) -> None:
    for document in range(len(found)):
        if found[document]:
            found[document] = False
            for position in range(starts[document], starts[document + 1] - len(phrase) + 1):
                matched = 0
                while matched < len(phrase) and hashes[position + matched] == phrase[matched]:
                    matched += 1
                if matched == len(phrase):
                    found[document] = True
                    break
