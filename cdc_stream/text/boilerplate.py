"""Footers and signatures: runs of terms that many documents repeat word for word."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Hashes, Ints, helper, kernel
from cdc_stream.text.analyzer import Sequences

RUN = 8
"""Shorter runs catch shorter footers, but also eat the stock phrases of templated news."""
SHARE = 0.02
MIN_DOCUMENTS = 20
LONGEST = 120
"""A text that repeats more terms than this is a copy of an article, and has no such footer."""
MEMORY = 4000
"""Counts halve at this many documents: fewer would take a burst of retweets for a footer."""

_SLOT_BITS = 15
_BASE = np.uint64(0x9E3779B97F4A7C15)
_BASE_TO_RUN = np.uint64(pow(int(_BASE), RUN, 2**64))


class _Sketch(NamedTuple):
    """One run a slot. A rival run wears the holder's count down, so only frequent runs stay."""

    runs: Hashes
    counts: Ints
    last_document: Ints


class Boilerplate:
    def __init__(self) -> None:
        slots = 1 << _SLOT_BITS
        self._sketch = _Sketch(
            np.zeros(slots, np.uint64), np.zeros(slots, np.int32), np.zeros(slots, np.int32)
        )
        self._documents = 0

    @property
    def _threshold(self) -> int:
        return max(MIN_DOCUMENTS, int(SHARE * self._documents))

    def observe(self, sequences: Sequences, learnt: Flags) -> None:
        self._age()
        _count_runs(*_arrays(sequences), learnt, self._documents + 1, self._sketch)
        self._documents += len(learnt)

    def adopt(self, runs: Hashes, documents: int) -> None:
        """Take on the runs that were stripped from a batch that was decided elsewhere."""
        self._age()
        self._documents += documents
        slots = runs >> np.uint64(64 - _SLOT_BITS)
        self._sketch.runs[slots] = runs
        self._sketch.counts[slots] = np.maximum(self._sketch.counts[slots], 2 * self._threshold)

    def strip(self, sequences: Sequences) -> tuple[Sequences, Hashes]:
        """The documents without their boilerplate, and the runs that were found in them."""
        found = np.zeros(len(self._sketch.runs), np.bool_)
        if self._sketch.counts.max() < self._threshold:
            return sequences, np.empty(0, np.uint64)
        tokens, starts = np.empty_like(sequences.tokens), np.zeros_like(sequences.starts)
        _strip(*_arrays(sequences), self._sketch, self._threshold, found, tokens, starts)
        stripped = replace(sequences, tokens=tokens[: starts[-1]], starts=starts)
        return stripped, self._sketch.runs[found]

    def _age(self) -> None:
        while self._documents >= MEMORY:
            self._documents //= 2
            self._sketch.counts[:] >>= 1


def _arrays(sequences: Sequences) -> tuple[Ints, Ints, Hashes]:
    return sequences.tokens, sequences.starts, sequences.vocabulary.hashes


@helper
def _roll(run: np.uint64, tokens: Ints, hashes: Hashes, index: int, first: int) -> np.uint64:
    """The hash of the run that ends at `index`, from that of the run before."""
    run = run * _BASE + hashes[np.uint32(tokens[np.uint64(index)])]
    if index - first >= RUN:
        run -= hashes[np.uint32(tokens[np.uint64(index - RUN)])] * _BASE_TO_RUN
    return np.uint64(run)


@kernel
def _count_runs(
    tokens: Ints, starts: Ints, hashes: Hashes, learnt: Flags, number: int, sketch: _Sketch
) -> None:
    for document in range(len(learnt)):
        if not learnt[document]:
            continue
        first, run = starts[document], np.uint64(0)
        for index in range(first, starts[document + 1]):
            run = _roll(run, tokens, hashes, index, first)
            if index - first < RUN - 1:
                continue
            slot = run >> np.uint64(64 - _SLOT_BITS)
            if sketch.runs[slot] == run:
                sketch.counts[slot] += sketch.last_document[slot] != number + document
            elif sketch.counts[slot] > 1:
                sketch.counts[slot] -= 1
                continue
            else:
                sketch.runs[slot], sketch.counts[slot] = run, 1
            sketch.last_document[slot] = number + document


@kernel
def _strip(
    tokens: Ints,
    starts: Ints,
    hashes: Hashes,
    sketch: _Sketch,
    threshold: int,
    found: Flags,
    out_tokens: Ints,
    out_starts: Ints,
) -> None:
    filled = 0
    for document in range(len(starts) - 1):
        first, run = starts[document], np.uint64(0)
        kept_in_a_row = 0
        for index in range(first, starts[document + 1]):
            run = _roll(run, tokens, hashes, index, first)
            out_tokens[filled] = tokens[index]
            filled += 1
            kept_in_a_row += 1
            slot = run >> np.uint64(64 - _SLOT_BITS)
            if sketch.runs[slot] == run and sketch.counts[slot] >= threshold:
                found[slot] = True
                filled -= min(kept_in_a_row, RUN)
                kept_in_a_row = 0
        kept = filled - out_starts[document]
        # With nothing but boilerplate, that is its subject.
        if not kept or starts[document + 1] - first - kept > LONGEST:
            filled -= kept
            for index in range(first, starts[document + 1]):
                out_tokens[filled] = tokens[index]
                filled += 1
        out_starts[document + 1] = filled
