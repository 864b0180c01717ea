"""Written words to sequences of terms. Python sees each distinct form once, then caches it."""

import threading
from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import (
    Column,
    Flags,
    Hashes,
    Ints,
    Numbering,
    PackedBytes,
    grown,
    kernel,
    mix,
)
from cdc_stream.arrays.packed import GrowingTexts
from cdc_stream.settings import TextSettings
from cdc_stream.text import languages
from cdc_stream.text.layout import Wording, read_layout
from cdc_stream.text.normalizer import NO_TERM, Normalizer, spellings
from cdc_stream.text.scan import Words

CACHED_FORMS = 400_000
"""The cache starts afresh past this many forms: about 60 MB, against stemming them again."""

_UNRESOLVED = -1


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one batch, each with its commonest written form there and that form's count."""

    terms: PackedBytes
    hashes: Hashes
    forms: PackedBytes
    form_counts: Ints


@dataclass(frozen=True)
class Sequences:
    """Document d is the terms numbered `tokens[starts[d]:starts[d + 1]]`, in order."""

    vocabulary: Vocabulary
    tokens: Ints
    starts: Ints
    fingerprints: Hashes
    """Equal for documents with the same words and numbers, whatever their case and links."""
    evident_languages: Ints
    usual_language: int
    wording: Wording
    is_term: Flags
    """For each word of `wording`."""


class Analyzer:
    def __init__(self, settings: TextSettings) -> None:
        self._settings = settings
        automatic = settings.language == "auto"
        self._language = None if automatic else languages.language_number(settings.language)
        self._normalizers = {self._language or 0: Normalizer(settings, self._language or 0)}
        self._lock = threading.Lock()
        self._forget()

    def __reduce__(self) -> tuple[type, tuple[TextSettings]]:
        """A fitted estimator can be pickled, though a stemmer cannot: all but this is a cache."""
        return Analyzer, (self._settings,)

    def analyze(self, words: Words, language_counts: Ints, *, learning: bool) -> Sequences:
        """`language_counts` counts the feed's documents so far by evident language."""
        with self._lock:
            return self._analyze(words, language_counts, learning)

    def agrees(self, learnt: Sequences, language_counts: Ints) -> bool:
        """Whether these counts would give the same sequences."""
        return learnt.usual_language == self._usual(language_counts, learnt.evident_languages)

    def _usual(self, counted: Ints, evident: Ints) -> int:
        if self._language is not None:
            return self._language
        return languages.usual_language(counted + np.bincount(evident, minlength=256))

    def _analyze(self, words: Words, language_counts: Ints, learning: bool) -> Sequences:
        if len(self._forms) > CACHED_FORMS:
            self._forget()
        forms = self._number_forms(words)
        keys, bits = self._key_hashes.values.take(forms), self._language_bits.values.take(forms)
        wording = read_layout(words, keys, bits)
        votes = languages.Votes.of(wording)
        evident = votes.evident()
        usual = self._usual(language_counts, evident if learning else evident[:0])
        chosen = votes.choose(usual) if self._language is None else np.full(words.size, usual)

        # A reading is a form in one language: "die" is a term in English and none in German.
        is_present = np.bincount(chosen) > 0
        present, row_of_document = np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[chosen]
        uses = np.zeros((len(present), len(forms)), np.int32)
        fingerprints = words.number_hashes.copy()
        _count_readings(words.tokens, words.starts, row_of_document, keys, uses, fingerprints)
        terms = np.zeros(uses.shape, np.int32)
        for row, language in enumerate(present.tolist()):
            used = np.flatnonzero(uses[row])
            terms[row, used] = self._resolve(forms[used], language)

        commonest = np.empty(uses.size, np.int64)
        commonest = commonest[: _number_terms(terms.ravel(), uses.ravel(), self._local, commonest)]
        distinct = terms.ravel()[commonest]
        tokens, starts = np.empty_like(words.tokens), np.zeros_like(words.starts)
        local, is_term = self._local.take(terms), np.empty(len(tokens), bool)
        _translate(words.tokens, words.starts, row_of_document, local, tokens, starts, is_term)
        self._local[distinct] = 0
        vocabulary = Vocabulary(
            terms=self._term_texts.take(distinct),
            hashes=self._terms.hashes.take(distinct),
            forms=self._written.take(np.tile(forms, len(present))[commonest]),
            form_counts=uses.ravel()[commonest],
        )
        tokens = tokens[: starts[-1]]
        return Sequences(vocabulary, tokens, starts, fingerprints, evident, usual, wording, is_term)

    def _forget(self) -> None:
        self._forms, self._terms = Numbering(), Numbering()
        self._written, self._keys, self._term_texts = GrowingTexts(), GrowingTexts(), GrowingTexts()
        self._key_hashes, self._language_bits = Column(np.uint64), Column(np.uint64)
        self._in_capitals = Column(np.bool_)
        self._term_of_form: dict[int, Ints] = {}
        self._local = np.zeros(1, np.int32)
        self._add_terms([NO_TERM])

    def _number_forms(self, words: Words) -> Ints:
        numbers, fresh = self._forms.claim(words.form_hashes)
        if len(fresh):
            shown, keys, in_capitals = spellings(words.forms.take(fresh), self._settings.edition)
            self._written.append(shown)
            self._keys.append(keys)
            self._in_capitals.append(in_capitals)
            hashes = keys.hashes()
            self._key_hashes.append(hashes)
            known, bits = languages.language_bits(self._settings.edition)
            self._language_bits.append(bits[known.find(hashes)])
        return numbers

    def _resolve(self, forms: Ints, language: int) -> Ints:
        table = self._term_of_form.get(language, np.empty(0, np.int32))
        table = self._term_of_form[language] = grown(table, len(self._forms), _UNRESOLVED)
        fresh = forms[table.take(forms) == _UNRESOLVED]
        if len(fresh):
            if language not in self._normalizers:
                self._normalizers[language] = Normalizer(self._settings, language)
            keys, capitals = (
                self._keys.take(fresh).texts(),
                self._in_capitals.values[fresh].tolist(),
            )
            table[fresh] = self._add_terms(self._normalizers[language].terms(keys, capitals))
        return table.take(forms)

    def _add_terms(self, terms: list[str]) -> Ints:
        packed = PackedBytes.of_texts(terms)
        numbers, fresh = self._terms.claim(packed.hashes())
        self._term_texts.append(packed.take(fresh))
        self._local = grown(self._local, len(self._terms))
        return numbers


@kernel
def _count_readings(
    tokens: Ints, starts: Ints, rows: Ints, key_hashes: Hashes, uses: Ints, fingerprints: Hashes
) -> None:
    for document in range(len(rows)):
        state, own = np.uint64(0), uses[rows[document]]
        for index in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            form = np.uint32(tokens[index])
            own[form] += 1
            state = (state + key_hashes[form]) * np.uint64(0x9E3779B97F4A7C15)
        fingerprints[document] = mix(fingerprints[document], state)


@kernel
def _number_terms(terms: Ints, uses: Ints, local: Ints, commonest: Ints) -> int:
    """Number the batch's terms from 1 in `local`, and find each one's commonest reading."""
    count = 0
    for reading in range(len(terms)):
        term = terms[reading]
        if term == 0:
            continue
        if local[term] == 0:
            commonest[count] = reading
            count += 1
            local[term] = count
        elif uses[reading] > uses[commonest[local[term] - 1]]:
            commonest[local[term] - 1] = reading
    return count


@kernel
def _translate(
    tokens: Ints,
    starts: Ints,
    rows: Ints,
    local: Ints,
    out_tokens: Ints,
    out_starts: Ints,
    is_term: Flags,
) -> None:
    filled = np.uint64(0)
    for document in range(len(rows)):
        own = local[rows[document]]
        for index in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            term = own[np.uint32(tokens[index])]
            out_tokens[filled] = term - 1
            is_term[index] = term > 0
            filled += np.uint64(term > 0)
        out_starts[document + 1] = filled
