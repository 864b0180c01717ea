"""The window at one moment. Taking one is quick, and it stays valid while the engine moves on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cdc_stream.arrays import Flags, Floats, Hashes, Ints, Numbering, PackedBytes, Rows, Strings
from cdc_stream.text.analyzer import Vocabulary
from cdc_stream.text.counts import TermCounts
from cdc_stream.text.languages import usual_language
from cdc_stream.text.stop_words import LANGUAGES
from cdc_stream.window.window import Window

OTHER_LANGUAGES = 5


@dataclass(frozen=True)
class Snapshot:
    """A document's position counts from the window's start; its number, from the feed's."""

    first: int
    rows: Rows
    ids: Strings
    texts: Strings
    """UTF-8, or None where no text is kept."""
    times: Floats
    facets: np.ndarray
    """A mapping for each, or None."""
    tags: np.ndarray
    """A copy, of which some may be by an earlier model."""
    answered: np.ndarray
    story_slots: Ints
    unlearnt: Flags
    trimmed: Flags
    fingerprints: Hashes
    numbering: Numbering
    terms: Strings
    forms: Strings
    df: Ints
    language_counts: Ints
    languages: Ints
    vectors: Ints | None
    originals: np.ndarray

    @classmethod
    def of(cls, window: Window, texts: Strings | None) -> Snapshot:
        lexicon = window.lexicon
        return cls(
            first=window.first,
            rows=window.rows(),
            ids=window.ids.values,
            texts=np.full(len(window), None, object) if texts is None else texts,
            times=window.times.values,
            facets=window.facets.values,
            tags=window.tags.values.copy(),
            answered=window.answered.values,
            story_slots=window.story_slots.values,
            unlearnt=window.unlearnt.values,
            trimmed=window.trimmed.values,
            fingerprints=window.fingerprints.values,
            numbering=lexicon.numbering,
            terms=lexicon.terms,
            forms=lexicon.forms,
            df=lexicon.df[: len(lexicon)].copy(),
            language_counts=window.language_counts.copy(),
            languages=window.languages.values,
            originals=window.originals.values,
            vectors=window.vectors.values if window.vectors else None,
        )

    @property
    def size(self) -> int:
        return self.rows.size

    @cached_property
    def searchable(self) -> Flags:
        """Of the documents with the same words, only the oldest that is still here."""
        shown = ~self.unlearnt
        if not shown.all():
            shown[Numbering().claim(self.fingerprints)[1]] = True
        return shown & ((self.rows.lengths > 0) | self.trimmed)

    @cached_property
    def idf(self) -> Floats:
        return np.asarray(np.log(1 + self.size / np.maximum(self.df, 1).astype(np.float32)))

    @cached_property
    def has_texts(self) -> bool:
        return any(text is not None for text in self.texts[:: self.size // 100 + 1])

    @cached_property
    def other_languages(self) -> list[int]:
        """The commonest that documents show, but for the feed's own."""
        counts = self.language_counts[: len(LANGUAGES)].copy()
        counts[usual_language(self.language_counts)] = 0
        return [own for own in np.argsort(-counts)[:OTHER_LANGUAGES].tolist() if counts[own]]

    def find(self, hashes: Hashes) -> Ints:
        """−1 for a term that the window had not seen."""
        numbers = self.numbering.find(hashes)
        return np.where(numbers < len(self.df), numbers, -1)

    def text(self, position: int, limit: int | None = None) -> str:
        return str((self.texts[position] or b"")[:limit], "utf-8", "ignore")

    def vectors_at(self, positions: Ints) -> Ints | None:
        return None if self.vectors is None else self.vectors[positions]

    def counts(self, positions: Ints) -> TermCounts:
        rows = self.rows.take(positions)
        used = np.flatnonzero(rows.df(len(self.df)))
        numbers = np.zeros(len(self.df), np.int32)
        numbers[used] = np.arange(len(used))
        terms, forms = (
            PackedBytes.of_texts(self.terms[used]),
            PackedBytes.of_texts(self.forms[used]),
        )
        vocabulary = Vocabulary(terms, self.numbering.hashes[used], forms, self.df[used])
        return TermCounts(vocabulary, rows.renumbered(numbers), self.vectors_at(positions))
