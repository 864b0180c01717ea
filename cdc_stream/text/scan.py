"""The one tokenizer: texts to written words. It keeps no state, so it can run ahead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from cdc_stream.arrays import (
    Flags,
    Hashes,
    Ints,
    PackedBytes,
    helper,
    int64,
    kernel,
    mix,
    starts_of,
)
from cdc_stream.arrays.machine import copy_bytes, prefetch
from cdc_stream.text.characters import MARK, SEPARATOR, UNSPACED, UPPER, character_classes
from cdc_stream.text.extents import (
    AMPERSAND,
    AT,
    BANG,
    DOT,
    HASH,
    HYPHEN,
    NEWLINE,
    PADDING,
    PERCENT,
    PLUS,
    SLASH,
    SPACE,
    UNDERSCORE,
    character,
    class_at,
    hash_bytes,
    is_shouted,
    link_end,
    number_start,
    unspaced_end,
    word_end,
)
from cdc_stream.text.figures import with_figure
from cdc_stream.text.marks import mark_words

MAX_WORD_BYTES = 128
"""A longer run of letters is encoded data, not a word, and is passed over."""

SHOUTED = "!"
"""Ends a form from a line with no lower-case letter, where capitals do not mark an acronym."""


@dataclass(frozen=True)
class Words:
    """Document d is the forms numbered `tokens[starts[d]:starts[d + 1]]`."""

    form_hashes: Hashes
    forms: PackedBytes
    tokens: Ints
    starts: Ints
    number_hashes: Hashes
    """Numbers are not words, but they tell one document from another."""
    figures: Hashes
    """The same numbers in no order, as `figures.py` keeps them."""
    marks: Ints
    """Those of each word and then of the text's end, so document d's start at `starts[d] + d`."""
    utf8: bytes
    """The texts, each with a zero byte after it…"""
    bounds: Ints
    """…and where each starts."""

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def text_bytes(self) -> Ints:
        return (self.bounds[1:] - self.bounds[:-1] - 1).astype(np.int32)

    @property
    def ends_in_digit(self) -> Flags:
        last = np.frombuffer(self.utf8, np.uint8)[self.bounds[1:] - 2]
        return np.asarray((last >= ord("0")) & (last <= ord("9")))


class _Output(NamedTuple):
    keys: Hashes
    spans: Ints
    """For each word of the present document: its start, its length and whether it is shouted."""
    slots: Ints
    form_hashes: Hashes
    form_bytes: Ints
    tokens: Ints
    starts: Ints
    number_hashes: Hashes
    figures: Hashes
    marks: Ints


def scan(texts: Sequence[str]) -> Words:
    utf8 = [
        text.encode() if text.isascii() else normalize("NFC", text).encode("utf-8", "replace")
        for text in texts
    ]
    joined = b"\0".join([*utf8, PADDING])
    data = np.frombuffer(joined, np.uint8)
    lengths = np.fromiter(map(len, utf8), np.int64, len(texts))
    bounds, longest = starts_of(lengths + 1), lengths.max(initial=0)
    classes = character_classes(data)
    utf8.clear()
    # Heaps' law sizes the table of forms; text that beats it gets a larger one.
    slots = 1 << int(40 * len(data) ** 0.55).bit_length()
    most_words = len(data) // 2
    while True:
        output = _Output(
            keys=np.empty(longest, np.uint64),
            spans=np.empty(longest, np.int64),
            slots=np.zeros(slots, np.int32),
            form_hashes=np.empty(slots // 2, np.uint64),
            form_bytes=np.empty(8 * slots, np.uint8),
            tokens=np.empty(most_words, np.int32),
            starts=np.zeros(len(texts) + 1, np.int64),
            number_hashes=np.zeros(len(texts), np.uint64),
            figures=np.zeros(len(texts), np.uint64),
            marks=np.empty(most_words + len(texts), np.uint16),
        )
        forms, written = _scan(data, bounds, classes, output)
        if forms >= 0:
            break
        slots *= 4
    # Copies, so that the next batch gets the same room again.
    hashes, lines = (
        output.form_hashes[:forms].copy(),
        PackedBytes.of_joined(output.form_bytes[:written]),
    )
    tokens = output.tokens[: output.starts[-1]].copy()
    numbers, marks = (
        (output.number_hashes, output.figures),
        output.marks[: len(tokens) + len(texts)],
    )
    return Words(hashes, lines, tokens, output.starts, *numbers, marks.copy(), joined, bounds)


def as_typed(words: str) -> str:
    """For a query or a seed word, in which capitals alone are an acronym and not shouting."""
    return f"{words} x"  # a single letter is no term


@helper
def _number_forms(
    data: Ints, count: int, first: int, form_count: int, written: int, out: _Output
) -> tuple[int, int]:
    """One document's words become tokens. Done apart, the look-ups need not wait in turn."""
    mask = np.uint64(len(out.slots) - 1)
    for word in range(np.uint64(count)):
        key = out.keys[word]
        slot = key >> np.uint64(32) & mask
        while out.slots[slot] and out.form_hashes[np.uint32(out.slots[slot] - 1)] != key:
            slot = slot + np.uint64(1) & mask
        if not out.slots[slot]:
            is_full = written + MAX_WORD_BYTES + 2 > len(out.form_bytes)
            if is_full or form_count == len(out.form_hashes):
                return -1, 0
            out.form_hashes[form_count] = key
            form_count += 1
            out.slots[slot] = form_count
            span = out.spans[word]
            length = span >> 1 & 0xFF
            copy_bytes(out.form_bytes, written, data, span >> 16, length)
            out.form_bytes[written + length] = BANG
            written += length + (span & 1) + 1
            out.form_bytes[written - 1] = NEWLINE
        out.tokens[np.uint64(first) + word] = out.slots[slot] - 1
    return form_count, written


@kernel
def _scan(data: Ints, bounds: Ints, classes: Ints, out: _Output) -> tuple[int, int]:
    """Returns how many forms it wrote, and their bytes; or −1 if their table is too small."""
    form_count = written = 0
    for document in range(len(bounds) - 1):
        at, end = bounds[document], bounds[document + 1] - 1
        shouted = is_shouted(data, classes, at, end)
        count, numbers = 0, np.uint64(0)
        # An address shows itself only at its @ or slash, so its earlier words are taken back.
        chunk_tokens, chunk_numbers = count, numbers
        paired_to = -1
        while at < end:
            if data[np.uint64(at)] == SPACE:
                at, chunk_tokens, chunk_numbers = at + 1, count, numbers
            point, after = character(data, at)
            kind = classes[point]
            start = at
            if kind == UNSPACED:
                stop = at = unspaced_end(data, classes, at)
                if class_at(data, classes, at) == UNSPACED:
                    stop = paired_to = unspaced_end(data, classes, at)
                elif paired_to == at:
                    continue
                chunk_tokens = count + 1
            elif kind in (SEPARATOR, MARK) and not (
                point == HASH
                and class_at(data, classes, after) >= UPPER
                and data[at - 1] != AMPERSAND
            ):
                at = after
                if point == NEWLINE:
                    shouted = is_shouted(data, classes, at, end)
                if point not in (DOT, HYPHEN, UNDERSCORE, PLUS, PERCENT):
                    chunk_tokens, chunk_numbers = count, numbers
                continue
            else:
                stop, lettered = word_end(data, classes, start)
                at = stop
                link_stop = (
                    0 if data[np.uint64(stop)] == SPACE else link_end(data, classes, start, stop)
                )
                if link_stop:
                    if data[stop] in (AT, SLASH):
                        count, numbers = chunk_tokens, chunk_numbers
                    at = link_stop
                    continue
                if not lettered:
                    key = hash_bytes(data, number_start(data, start), stop, False)
                    numbers = mix(numbers, key)
                    # With the word before it, or "5 cts vs 5 cts" would cancel out.
                    key = mix(key, out.keys[np.uint64(count - 1)] if count else np.uint64(0))
                    out.figures[document] = with_figure(out.figures[document], key)
                    continue
            if stop - start > MAX_WORD_BYTES:
                numbers = mix(numbers, hash_bytes(data, start, stop, False))
                chunk_tokens = min(chunk_tokens, count)
                continue

            key = hash_bytes(data, start, stop, shouted)
            prefetch(out.slots, int64(key >> np.uint64(32)) & (len(out.slots) - 1), 0)
            out.keys[np.uint64(count)] = key
            out.spans[np.uint64(count)] = start << 16 | (stop - start) << 1 | shouted
            count += 1
        first, spans = out.starts[document], out.spans[:count]
        mark_words(data, classes, bounds[document], end, spans, out.marks[first + document :])
        form_count, written = _number_forms(data, count, first, form_count, written, out)
        if form_count < 0:
            break
        out.starts[document + 1] = first + count
        out.number_hashes[document] = numbers
    return form_count, written
