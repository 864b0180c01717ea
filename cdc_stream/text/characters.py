"""What part each Unicode character plays in a word."""

import functools
import unicodedata

import numpy as np

from cdc_stream.arrays import Ints

SEPARATOR, UNSPACED, DIGIT, MARK, UPPER, LOWER = range(6)
"""LOWER includes letters without case. Everything from DIGIT up continues a word."""

_BY_CATEGORY = {
    **dict.fromkeys(("Ll", "Lo", "Lm"), LOWER),
    **dict.fromkeys(("Lu", "Lt"), UPPER),
    **dict.fromkeys(("Mn", "Mc"), MARK),
    "Nd": DIGIT,
}
JOINERS = "\u00ad\u200c\u200d"
"""The soft hyphen and the zero-width (non-)joiner stand inside words."""

# Scripts that are read as pairs of characters, because their words are not set apart.
_UNSPACED_RANGES = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),  # ideographic iteration marks
    (0x3040, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul: spaced, but particles attach to the word
    (0xF900, 0xFAFF),  # Han, compatibility forms
    (0xFF66, 0xFF9F),  # half-width kana
)
FIRST_UNSPACED = chr(_UNSPACED_RANGES[0][0])
_HAN_PLANES = slice(0x20000, 0x40000)


def character_classes(utf8: Ints) -> Ints:
    """The class of each code point that this text can hold. All of them would take 20 ms."""
    highest = utf8.max()
    return _classes(0x3000 if highest < 0xE3 else 0x10000 if highest < 0xF0 else _HAN_PLANES.start)


@functools.cache
def _classes(limit: int) -> Ints:
    classes = np.zeros(0x110000, np.uint8)
    categories = map(unicodedata.category, map(chr, range(limit)))
    classes[:limit] = [_BY_CATEGORY.get(category, SEPARATOR) for category in categories]
    classes[[ord(joiner) for joiner in JOINERS]] = MARK
    classes[0xFE00:0xFE10] = SEPARATOR  # variation selectors belong to emoji
    for first, last in _UNSPACED_RANGES:
        block = classes[first : last + 1]
        block[block == LOWER] = UNSPACED
    classes[_HAN_PLANES] = UNSPACED
    return classes
