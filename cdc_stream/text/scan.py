"""The one tokenizer: texts to written words. It keeps no state, so it can run ahead."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays.jit import Hashes, Ints, int64, kernel, mix
from cdc_stream.arrays.pieces import Pieces
from cdc_stream.arrays.rows import starts_of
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
    unspaced_end,
    word_end,
)

MAX_WORD_BYTES = 128
"""A longer run of letters is encoded data, not a word, and is passed over."""

SHOUTED = "!"
"""Ends a form from a line with no lower-case letter, where capitals do not mark an acronym."""


@dataclass(frozen=True)
class Words:
    """Document d is the forms numbered `tokens[starts[d]:starts[d + 1]]`."""

    form_hashes: Hashes
    forms: Pieces
    tokens: Ints
    starts: Ints
    number_hashes: Hashes
    """Numbers are not words, but they tell one document from another."""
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


class _Output(NamedTuple):
    slots: Ints
    form_hashes: Hashes
    form_bytes: Ints
    tokens: Ints
    starts: Ints
    number_hashes: Hashes


def scan(texts: Sequence[str]) -> Words:
    utf8 = [unicodedata.normalize("NFC", text).encode("utf-8", "replace") for text in texts]
    joined = b"\0".join([*utf8, PADDING])
    data = np.frombuffer(joined, np.uint8)
    bounds = starts_of(np.fromiter(map(len, utf8), np.int64, len(utf8)) + 1)
    classes = character_classes(data)
    # Heaps' law sizes the table of forms; text that beats it gets a larger one.
    slots = 1 << int(40 * len(data) ** 0.55).bit_length()
    while True:
        output = _Output(
            slots=np.zeros(slots, np.int32),
            form_hashes=np.empty(slots // 2, np.uint64),
            form_bytes=np.empty(4 * len(data), np.uint8),
            tokens=np.empty(len(data), np.int32),
            starts=np.zeros(len(utf8) + 1, np.int64),
            number_hashes=np.zeros(len(utf8), np.uint64),
        )
        forms, written = _scan(data, bounds, classes, output)
        if forms >= 0:
            break
        slots *= 4
    # Copies, so that the next batch gets the same ample room again.
    hashes, lines = output.form_hashes[:forms].copy(), Pieces.of_joined(output.form_bytes[:written])
    tokens = output.tokens[: output.starts[-1]].copy()
    return Words(hashes, lines, tokens, output.starts, output.number_hashes, joined, bounds)


def as_typed(words: str) -> str:
    """For a query or a seed word, in which capitals alone are an acronym and not shouting."""
    return f"{words} x"  # a single letter is no term


@kernel
def _scan(data: Ints, bounds: Ints, classes: Ints, out: _Output) -> tuple[int, int]:
    """Returns how many forms it wrote, and their bytes; or −1 if their table is too small."""
    mask = len(out.slots) - 1
    token_count = form_count = written = 0
    for document in range(len(bounds) - 1):
        at, end = bounds[document], bounds[document + 1] - 1
        shouted = is_shouted(data, classes, at, end)
        numbers = np.uint64(0)
        # An address shows itself only at its @ or slash, so its earlier words are taken back.
        chunk_tokens, chunk_numbers = token_count, numbers
        paired_to = -1
        while at < end:
            if data[at] == SPACE:
                at, chunk_tokens, chunk_numbers = at + 1, token_count, numbers
            point, after = character(data, at)
            kind = classes[point]
            start = at
            if kind == UNSPACED:
                stop = at = unspaced_end(data, classes, at)
                if class_at(data, classes, at) == UNSPACED:
                    stop = paired_to = unspaced_end(data, classes, at)
                elif paired_to == at:
                    continue
                chunk_tokens = token_count + 1
            elif kind in (SEPARATOR, MARK) and not (
                point == HASH
                and class_at(data, classes, after) >= UPPER
                and data[at - 1] != AMPERSAND
            ):
                at = after
                if point == NEWLINE:
                    shouted = is_shouted(data, classes, at, end)
                if point not in (DOT, HYPHEN, UNDERSCORE, PLUS, PERCENT):
                    chunk_tokens, chunk_numbers = token_count, numbers
                continue
            else:
                stop, lettered = word_end(data, classes, start)
                at = stop
                link_stop = 0 if data[stop] == SPACE else link_end(data, classes, start, stop)
                if link_stop:
                    if data[stop] in (AT, SLASH):
                        token_count, numbers = chunk_tokens, chunk_numbers
                    at = link_stop
                    continue
                if not lettered:
                    numbers = mix(numbers, hash_bytes(data, start, stop, False))
                    continue
            if stop - start > MAX_WORD_BYTES:
                numbers = mix(numbers, hash_bytes(data, start, stop, False))
                chunk_tokens = min(chunk_tokens, token_count)
                continue

            key = hash_bytes(data, start, stop, shouted)
            slot = int64(key >> np.uint64(32)) & mask
            while out.slots[slot] and out.form_hashes[out.slots[slot] - 1] != key:
                slot = (slot + 1) & mask
            if not out.slots[slot]:
                if form_count == len(out.form_hashes):
                    return -1, 0
                out.form_hashes[form_count] = key
                form_count += 1
                out.slots[slot] = form_count
                for place in range(start, stop):
                    out.form_bytes[written] = data[place]
                    written += 1
                out.form_bytes[written] = BANG
                written += shouted
                out.form_bytes[written] = NEWLINE
                written += 1
            out.tokens[token_count] = out.slots[slot] - 1
            token_count += 1
        out.starts[document + 1] = token_count
        out.number_hashes[document] = numbers
    return form_count, written
