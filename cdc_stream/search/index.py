"""The inverted index, in segments. Full ones last until their documents leave the window."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Flags, Ints, Numbering, Rows
from cdc_stream.search.spelling import Spelt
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
    spelt: tuple[int, Spelt] | None = None
    """Made for the first query: a first number, and its documents' words."""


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

    def analyze(self, texts: list[str], language: int | None = None) -> Sequences:
        """A text that shows no language is read in this one, or else in the feed's."""
        counts = self._window.language_counts
        if language is not None:
            counts = np.bincount([language], minlength=len(counts))
        return self._analyzer.analyze(scan(texts), counts, learning=False)

    def having(self, terms: Ints) -> Flags:
        """The documents that have any of these terms."""
        found = np.zeros(self._window.size, bool)
        for segment in self._segments:
            known = terms[(terms >= 0) & (terms < segment.postings.size)]
            positions = segment.postings.take(known).terms + (segment.first - self._window.first)
            found[positions[positions >= 0]] = True
        return found & self._window.searchable

    def having_words(self, phrase: Ints) -> Flags:
        """The documents whose stored text has these words, one after another."""
        window, found = self._window, np.zeros(self._window.size, bool)
        for segment in self._segments:
            start = max(segment.first - window.first, 0)
            stop = segment.first + segment.size - window.first
            if segment.spelt is None:
                texts = (text or b"" for text in window.texts[start:stop])
                segment.spelt = window.first + start, Spelt.of(texts)
            first, spelt = segment.spelt
            found[start:stop] = spelt.having(phrase)[window.first + start - first :]
        return found & window.searchable
