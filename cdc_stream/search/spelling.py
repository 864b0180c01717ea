"""Texts as they are spelt, but for case and accents: with their numbers and stop words.

A word is a run of letters and digits. In a script with no spaces, each character is one.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Ints, PackedBytes, kernel
from cdc_stream.text.characters import JOINERS, UNSPACED, character_classes
from cdc_stream.text.extents import character

_GAP, _SILENT, _ALONE = 0, 1, 1 << 24
_ACCENTS = range(0x300, 0x370)
_STROKED = dict(zip("øłđħıς", "oldhiσ", strict=True))
_FOLDED_BLOCKS = (range(0x80, 0x600), range(0x1E00, 0x2000), range(0xFF10, 0xFF5B))


class Spelt(NamedTuple):
    words: Ints
    """A hash of each."""
    starts: Ints

    @classmethod
    def of(cls, texts: Iterable[bytes]) -> Spelt:
        data, bounds = PackedBytes.of(list(texts))
        data = np.append(data, np.zeros(4, np.uint8))  # a text may be cut inside a character
        words, starts = np.empty(len(data), np.uint32), np.zeros(len(bounds), np.int64)
        _spell(data, bounds, _table(), words, starts)
        return cls(words[: starts[-1]].copy(), starts)

    def having(self, phrase: Ints) -> Flags:
        """The texts in which these words follow one another."""
        found = np.zeros(len(self.starts) - 1, bool)
        _find(self, phrase, found)
        return found


def folded(text: str) -> str:
    """Character for character, with a space for each that is in no word."""
    points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    plain = _table()[points] & ~np.uint32(_ALONE)
    return np.where(plain > _SILENT, plain, np.uint32(32)).tobytes().decode("utf-32-le")


def pattern(phrase: str) -> str:
    """A regular expression that finds it in a `folded` text."""
    alone = [_table()[ord(own)] >= _ALONE for own in folded(phrase).strip()]
    words = " +".join(map(re.escape, folded(phrase).split()))
    if not alone:
        return "(?!)"
    # With a letter first, a search passes quickly over the places where it cannot start.
    start = words if alone[0] else words[0] + r"(?<!\w.)" + words[1:]
    return start + r"(?!\w)" * (not alone[-1])


@functools.cache
def _table() -> Ints:
    """For each code point, the one that it is read as."""
    classes = character_classes(np.array([0xE3], np.uint8))
    table = np.arange(0x200000, dtype=np.uint32)
    table[: len(classes)] |= np.uint32(_ALONE) * (classes == UNSPACED)
    table[: len(classes)][classes == 0] = table[len(classes) :] = _GAP
    for block in range(0x80), *_FOLDED_BLOCKS:
        for point in block:
            plain = unicodedata.normalize("NFKD", chr(point).lower())
            if table[point] and all(ord(accent) in _ACCENTS for accent in plain[1:]):
                table[point] = ord(_STROKED.get(plain[0], plain[0]))
    table[[*_ACCENTS, *map(ord, JOINERS)]] = _SILENT
    return table


@kernel
def _spell(data: Ints, bounds: Ints, table: Ints, words: Ints, starts: Ints) -> None:
    count = 0
    for text in range(len(bounds) - 1):
        at, word = bounds[text], np.uint64(0)
        while at < bounds[text + 1]:
            point, at = character(data, at)
            plain = np.uint64(table[np.uint64(point)])
            if word and (plain == _GAP or plain >= _ALONE):
                words[count], word = word >> np.uint64(32), np.uint64(0)
                count += 1
            if plain >= _ALONE:
                words[count] = plain
                count += 1
            elif plain > _SILENT:
                word = (word ^ word >> np.uint64(29) ^ plain) * np.uint64(0x9E3779B97F4A7C15)
        if word:
            words[count] = word >> np.uint64(32)
            count += 1
        starts[text + 1] = count


@kernel
def _find(spelt: Spelt, phrase: Ints, found: Flags) -> None:
    for text in range(len(found)):
        first, end = spelt.starts[text], spelt.starts[text + 1] - len(phrase) + 1
        has_start = False
        for at in range(np.uint64(first), np.uint64(max(first, end))):  # many words at a step
            has_start |= spelt.words[at] == phrase[0]
        for at in range(first, end if has_start else first):
            same = 0
            while same < len(phrase) and spelt.words[at + same] == phrase[same]:
                same += 1
            if same == len(phrase):
                found[text] = True
                break
