"""The one tokenizer: texts to written words. It keeps no state, so it can run ahead."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays.jit import Hashes, Ints, helper, int64, kernel, mix
from cdc_stream.arrays.rows import starts_of
from cdc_stream.text.characters import (
    DIGIT,
    LOWER,
    MARK,
    SEPARATOR,
    UNSPACED,
    UPPER,
    character_classes,
)

MAX_WORD_BYTES = 128
"""A longer run of letters is encoded data, not a word, and is passed over."""

SHOUTED = "!"
"""Ends a form from a line with no lower-case letter, where capitals do not mark an acronym."""

_NEWLINE, _SPACE, _BANG, _QUOTE, _HASH, _PERCENT, _AMPERSAND, _APOSTROPHE = b"\n !\"#%&'"
_PLUS, _HYPHEN, _DOT, _SLASH, _COLON, _LESS, _GREATER, _AT, _UNDERSCORE = b"+-./:<>@_"
_CURLY_APOSTROPHE = 0x2019
_WWW = int.from_bytes(b"www")
# A dot, one of these and a slash mark a link that was written without its scheme.
_DOMAINS = tuple(int.from_bytes(name) for name in b"com org edu gov co io ly me be uk de".split())
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_PADDING = b"\0" * 8  # lets the scanner look ahead without bounds checks


@dataclass(frozen=True)
class Words:
    """Document d is `forms[t] for t in tokens[starts[d]:starts[d + 1]]`."""

    forms: list[str]
    tokens: Ints
    starts: Ints
    number_hashes: Hashes
    """Numbers are not words, but they tell one document from another."""
    utf8: list[bytes]

    @property
    def size(self) -> int:
        return len(self.utf8)


class _Output(NamedTuple):
    slots: Ints
    form_hashes: Hashes
    form_bytes: Ints
    tokens: Ints
    starts: Ints
    number_hashes: Hashes


def scan(texts: Sequence[str]) -> Words:
    utf8 = [unicodedata.normalize("NFC", text).encode("utf-8", "replace") for text in texts]
    joined = b"\0".join([*utf8, _PADDING])
    data = np.frombuffer(joined, np.uint8)
    bounds = starts_of(np.fromiter(map(len, utf8), np.int64, len(utf8)) + 1)
    classes = character_classes(joined.isascii())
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
        written = _scan(data, bounds, classes, output)
        if written >= 0:
            break
        slots *= 4
    forms = output.form_bytes[:written].tobytes().decode().split("\n")[:-1]
    tokens = output.tokens[: output.starts[-1]]
    return Words(forms, tokens, output.starts, output.number_hashes, utf8)


def as_typed(words: str) -> str:
    """For a query or a seed word, in which capitals alone are an acronym and not shouting."""
    return f"{words} x"  # a single letter is no term


@helper
def _character(data: Ints, at: int) -> tuple[int, int]:
    """The code point at a byte position, and the position after it."""
    lead = int64(data[at])
    if lead < 0x80:
        return lead, at + 1
    width = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & (0x7F >> width)
    for offset in range(1, width):
        point = point << 6 | int64(data[at + offset] & 0x3F)
    return point, at + width


@helper
def _class_at(data: Ints, classes: Ints, at: int) -> int:
    return int64(classes[_character(data, at)[0]])


@helper
def _is_shouted(data: Ints, classes: Ints, at: int, end: int) -> bool:
    while at < end and data[at] != _NEWLINE:
        point, at = _character(data, at)
        if classes[point] in (LOWER, UNSPACED):
            return False
    return True


@helper
def _word_end(data: Ints, classes: Ints, start: int) -> tuple[int, bool]:
    """Where the word at `start` ends, and whether it has a letter."""
    at, lettered, piece = start + (data[start] == _HASH), False, start
    while True:
        while classes[data[at]] == LOWER and data[at] < 0x80:
            at, lettered = at + 1, True
        if data[at] == _SPACE:
            return at, lettered
        point, after = _character(data, at)
        if classes[point] >= DIGIT:
            at, lettered = after, lettered or classes[point] >= UPPER
            continue
        if not lettered or point == 0:
            return at, lettered
        following = _class_at(data, classes, after)
        is_elision = point in (_APOSTROPHE, _CURLY_APOSTROPHE) and following >= UPPER
        if is_elision or (point == _HYPHEN and following == DIGIT):  # don't, l'eau, B-52
            at = after
        elif point == _DOT and at - piece == 1 and following >= UPPER:  # U.S.
            if _class_at(data, classes, _character(data, after)[1]) >= DIGIT:
                return at, lettered
            at = piece = after
        elif point == _PLUS and data[after] == _PLUS:  # C++
            return after + 1, lettered
        elif point == _HASH and at - start == 1 and following < UPPER:  # C#
            return after, lettered
        else:
            return at, lettered


@helper
def _link_end(data: Ints, classes: Ints, start: int, end: int) -> int:
    """Where the URL or e-mail address that this word is part of ends; 0 if it is in none."""
    mark = data[end]
    if mark == _AT:
        at, dotted = end + 1, False
        while data[at] < 0x80 and (classes[data[at]] >= DIGIT or data[at] in (_DOT, _HYPHEN)):
            dotted = dotted or (data[at] == _DOT and classes[data[at + 1]] >= UPPER)
            at += 1
        return at if dotted else 0
    is_link = mark == _COLON and data[end + 1] == _SLASH and data[end + 2] == _SLASH
    if mark in (_DOT, _SLASH) and end - start <= 3:
        packed = 0
        for at in range(start, end):
            packed = packed << 8 | int64(data[at] | 0x20)
        if mark == _DOT:
            is_link = packed == _WWW and data[end + 1] > _SPACE
        else:
            is_link = data[start - 1] == _DOT and packed in _DOMAINS
    if not is_link:
        return 0
    while data[end] > _SPACE and data[end] not in (_QUOTE, _LESS, _GREATER):
        point, after = _character(data, end)
        if point >= 0x80 and classes[point] < DIGIT:
            break
        end = after
    return end


@helper
def _unspaced_end(data: Ints, classes: Ints, at: int) -> int:
    """The position after one unspaced character and its marks."""
    at = _character(data, at)[1]
    while _class_at(data, classes, at) == MARK:
        at = _character(data, at)[1]
    return at


@helper
def _hash(data: Ints, start: int, end: int, shouted: bool) -> np.uint64:
    state = _FNV_START + np.uint64(shouted)
    for at in range(start, end):
        state = (state ^ np.uint64(data[at])) * _FNV_PRIME
    return state


@kernel
def _scan(data: Ints, bounds: Ints, classes: Ints, out: _Output) -> int:
    """Returns how many bytes of forms it wrote, or −1 if the table of forms is too small."""
    mask = len(out.slots) - 1
    token_count = form_count = written = 0
    for document in range(len(bounds) - 1):
        at, end = bounds[document], bounds[document + 1] - 1
        shouted = _is_shouted(data, classes, at, end)
        numbers = np.uint64(0)
        # An address shows itself only at its @ or slash, so its earlier words are taken back.
        chunk_tokens, chunk_numbers = token_count, numbers
        paired_to = -1
        while at < end:
            point, after = _character(data, at)
            kind = classes[point]
            start = at
            if kind == UNSPACED:
                stop = at = _unspaced_end(data, classes, at)
                if _class_at(data, classes, at) == UNSPACED:
                    stop = paired_to = _unspaced_end(data, classes, at)
                elif paired_to == at:
                    continue
                chunk_tokens = token_count + 1
            elif kind in (SEPARATOR, MARK) and not (
                point == _HASH
                and _class_at(data, classes, after) >= UPPER
                and data[at - 1] != _AMPERSAND
            ):
                at = after
                if point == _NEWLINE:
                    shouted = _is_shouted(data, classes, at, end)
                if point not in (_DOT, _HYPHEN, _UNDERSCORE, _PLUS, _PERCENT):
                    chunk_tokens, chunk_numbers = token_count, numbers
                continue
            else:
                stop, lettered = _word_end(data, classes, start)
                at = stop
                link_end = 0 if data[stop] == _SPACE else _link_end(data, classes, start, stop)
                if link_end:
                    if data[stop] in (_AT, _SLASH):
                        token_count, numbers = chunk_tokens, chunk_numbers
                    at = link_end
                    continue
                if not lettered:
                    numbers = mix(numbers, _hash(data, start, stop, False))
                    continue
            if stop - start > MAX_WORD_BYTES:
                numbers = mix(numbers, _hash(data, start, stop, False))
                chunk_tokens = min(chunk_tokens, token_count)
                continue

            key = _hash(data, start, stop, shouted)
            slot = int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(36)) & mask
            while out.slots[slot] and out.form_hashes[out.slots[slot] - 1] != key:
                slot = (slot + 1) & mask
            if not out.slots[slot]:
                if form_count == len(out.form_hashes):
                    return -1
                out.form_hashes[form_count] = key
                form_count += 1
                out.slots[slot] = form_count
                for place in range(start, stop):
                    out.form_bytes[written] = data[place]
                    written += 1
                out.form_bytes[written] = _BANG
                written += shouted
                out.form_bytes[written] = _NEWLINE
                written += 1
            out.tokens[token_count] = out.slots[slot] - 1
            token_count += 1
        out.starts[document + 1] = token_count
        out.number_hashes[document] = numbers
    return written
