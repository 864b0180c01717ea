"""Where a word, a link or a character ends in UTF-8. The text must be followed by PADDING."""

import numpy as np

from cdc_stream.arrays import Ints, helper, int64, mix
from cdc_stream.arrays.machine import trailing_zeros
from cdc_stream.text.characters import DIGIT, LOWER, MARK, UNSPACED, UPPER

PADDING = b"\0" * 24
"""Lets these functions look ahead without bounds checks."""

NEWLINE, SPACE, BANG, QUOTE, HASH, PERCENT, AMPERSAND, APOSTROPHE = b"\n !\"#%&'"
PLUS, HYPHEN, DOT, SLASH, COLON, LESS, GREATER, AT, UNDERSCORE = b"+-./:<>@_"
_CURLY_APOSTROPHE = 0x2019
_SIGNS = tuple(map(ord, "−€£¥₹"))
_WWW = int.from_bytes(b"www")
# A dot, one of these and a slash mark a link that was written without its scheme.
_DOMAINS = tuple(int.from_bytes(name) for name in b"com org edu gov co io ly me be uk de".split())
_EACH = np.uint64(0x0101010101010101)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


@helper
def character(data: Ints, at: int) -> tuple[int, int]:
    """The code point at a byte position, and the position after it."""
    lead = int64(data[np.uint64(at)])
    if lead < 0x80:
        return lead, at + 1
    width = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & (0x7F >> width)
    for offset in range(1, width):
        point = point << 6 | int64(data[at + offset] & 0x3F)
    return point, at + width


@helper
def class_at(data: Ints, classes: Ints, at: int) -> int:
    return int64(classes[character(data, at)[0]])


@helper
def is_shouted(data: Ints, classes: Ints, at: int, end: int) -> bool:
    while at < end and data[at] != NEWLINE:
        point, at = character(data, at)
        if classes[point] in (LOWER, UNSPACED):
            return False
    return True


@helper
def word_end(data: Ints, classes: Ints, start: int) -> tuple[int, bool]:
    """Where the word at `start` ends, and whether it has a letter."""
    point, at = character(data, start)
    lettered, piece = classes[point] >= UPPER, start
    while True:
        run = _ascii_letters(data, at)
        more = _ascii_letters(data, at + 8)
        run += more if run == 8 else 0
        at, lettered = at + run, lettered | (run > 0)
        if data[np.uint64(at)] == SPACE:
            return at, lettered
        point, after = character(data, at)
        if classes[point] >= DIGIT:
            at, lettered = after, lettered or classes[point] >= UPPER
            continue
        if not lettered or point == 0:
            return at, lettered
        following = class_at(data, classes, after)
        is_elision = point in (APOSTROPHE, _CURLY_APOSTROPHE) and following >= UPPER
        if is_elision or (point == HYPHEN and following == DIGIT):  # don't, l'eau, B-52
            at = after
        elif point == DOT and at - piece == 1 and following >= UPPER:  # U.S.
            if class_at(data, classes, character(data, after)[1]) >= DIGIT:
                return at, lettered
            at = piece = after
        elif point == PLUS and data[after] == PLUS:  # C++
            return after + 1, lettered
        elif point == HASH and at - start == 1 and following < UPPER:  # C#
            return after, lettered
        else:
            return at, lettered


@helper
def number_start(data: Ints, start: int) -> int:
    """With the minus or the currency before it. A plus or a dollar is what it would be anyway."""
    for length in range(1, min(start, 3) + 1):
        point, after = character(data, start - length)
        if after == start and (point in _SIGNS or (point == HYPHEN and data[start - 2] <= SPACE)):
            return start - length
    return start


@helper
def link_end(data: Ints, classes: Ints, start: int, end: int) -> int:
    """Where the URL or e-mail address that this word is part of ends; 0 if it is in none."""
    mark = data[end]
    if mark == AT:
        at, dotted = end + 1, False
        while data[at] < 0x80 and (classes[data[at]] >= DIGIT or data[at] in (DOT, HYPHEN)):
            dotted = dotted or (data[at] == DOT and classes[data[at + 1]] >= UPPER)
            at += 1
        return at if dotted else 0
    is_link = mark == COLON and data[end + 1] == SLASH and data[end + 2] == SLASH
    if mark in (DOT, SLASH) and end - start <= 3:
        packed = 0
        for at in range(start, end):
            packed = packed << 8 | int64(data[at] | 0x20)
        if mark == DOT:
            is_link = packed == _WWW and data[end + 1] > SPACE
        else:
            is_link = data[start - 1] == DOT and packed in _DOMAINS
    if not is_link:
        return 0
    while data[end] > SPACE and data[end] not in (QUOTE, LESS, GREATER):
        point, after = character(data, end)
        if point >= 0x80 and classes[point] < DIGIT:
            break
        end = after
    return end


@helper
def unspaced_end(data: Ints, classes: Ints, at: int) -> int:
    """The position after one unspaced character and its marks."""
    at = character(data, at)[1]
    while class_at(data, classes, at) == MARK:
        at = character(data, at)[1]
    return at


@helper
def eight_bytes(data: Ints, at: int) -> np.uint64:
    """data[at : at + 8] as one number, the first byte lowest. LLVM makes one load of it."""
    eight = np.uint64(0)
    for byte in range(8):
        eight |= np.uint64(data[np.uint64(at) + np.uint64(byte)]) << np.uint64(8 * byte)
    return eight


@helper
def _ascii_letters(data: Ints, at: int) -> int:
    """How many of the next eight bytes are ASCII letters, before any other."""
    eight = eight_bytes(data, at)
    folded = (eight | _EACH * np.uint64(0x20)) & _EACH * np.uint64(0x7F)
    from_a, past_z = folded + _EACH * np.uint64(0x1F), folded + _EACH * np.uint64(0x05)
    return int64(trailing_zeros((~from_a | past_z | eight) & _EACH * np.uint64(0x80)) >> 3)


@helper
def hash_bytes(data: Ints, start: int, end: int, seed: bool) -> np.uint64:
    # Sixteen bytes a step make the loop's length predictable, which matters more than its work.
    state = np.uint64(seed) << np.uint64(63)
    for at in range(start, end, 16):
        low = eight_bytes(data, at) & _FIRST_BYTES[min(end - at, 8)]
        high = eight_bytes(data, at + 8) & _FIRST_BYTES[max(min(end - at - 8, 8), 0)]
        state = mix(state ^ low * np.uint64(0xC2B2AE3D27D4EB4F), high)
    return np.uint64(state)
