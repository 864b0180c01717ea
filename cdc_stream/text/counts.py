"""Sequences of terms to term frequencies."""

from dataclasses import dataclass, replace

import numpy as np

from cdc_stream.arrays import Ints, PackedBytes, Rows, hashes_of, kernel, starts_of
from cdc_stream.text.analyzer import Sequences, Vocabulary


@dataclass(frozen=True)
class TermCounts:
    """tf(x,y): a row for each document x, its terms in order of first appearance."""

    vocabulary: Vocabulary
    rows: Rows
    vectors: Ints | None = None
    """A row for each document, if the state goes by meaning too. Zeros say nothing."""


def count_terms(sequences: Sequences, *, bigrams: bool) -> TermCounts:
    if bigrams:
        sequences = _with_bigrams(sequences)
    cells = len(sequences.tokens)
    rows = Rows(
        np.zeros_like(sequences.starts), np.empty(cells, np.int32), np.empty(cells, np.float32)
    )
    indexes = np.full(sequences.vocabulary.terms.size, -1, np.int32)
    _count(sequences.tokens, sequences.starts, indexes, rows)
    # Copies, as an entry may be held for long.
    starts, terms, tf = rows.trimmed()
    return TermCounts(sequences.vocabulary, Rows(starts, terms.copy(), tf.copy()))


def _with_bigrams(sequences: Sequences) -> Sequences:
    """Each two neighbouring terms are also a term."""
    single, tokens = sequences.vocabulary, sequences.tokens
    size, lengths = single.terms.size, np.diff(sequences.starts)
    document = np.repeat(np.arange(len(lengths)), lengths)
    firsts = np.flatnonzero(document[:-1] == document[1:])
    codes = tokens[firsts].astype(np.int64) * size + tokens[firsts + 1]
    distinct, numbers, counts = np.unique(codes, return_inverse=True, return_counts=True)
    lefts, rights = np.divmod(distinct, max(size, 1))
    pairs = _paired(single.terms, lefts, rights)
    vocabulary = Vocabulary(
        PackedBytes.stack([single.terms, pairs]),
        np.concatenate([single.hashes, hashes_of(pairs.texts())]),
        PackedBytes.stack([single.forms, _paired(single.forms, lefts, rights)]),
        np.concatenate([single.form_counts, counts.astype(np.int32)]),
    )
    return replace(
        sequences,
        vocabulary=vocabulary,
        tokens=np.insert(tokens, firsts + 1, numbers + size),
        starts=starts_of(lengths + np.maximum(lengths - 1, 0)),
    )


def _paired(words: PackedBytes, lefts: Ints, rights: Ints) -> PackedBytes:
    data, starts = words.take(np.stack([lefts, rights], axis=1).ravel())
    data[starts[1::2] - 1] = ord(" ")
    return PackedBytes(data, starts[::2].copy())


@kernel
def _count(tokens: Ints, starts: Ints, indexes: Ints, rows: Rows) -> None:
    filled = 0
    for document in range(len(starts) - 1):
        first = filled
        for index in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            term = np.uint32(tokens[index])
            fresh = indexes[term] < first
            cell = np.uint32(filled if fresh else indexes[term])
            rows.values[np.uint32(filled)] = 0
            rows.terms[cell] = term
            rows.values[cell] += 1
            indexes[term] = cell
            filled += fresh
        rows.starts[document + 1] = filled
