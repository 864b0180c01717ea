"""Sentences that many texts repeat at their edges, whatever they are about.

These are the signatures, footers and banners that no rule of layout knows. A sentence gains votes
when it stands beside a new message, and loses them when it seems to be part of what a text says.
"""

from typing import Any

import numpy as np

from cdc_stream.arrays import Flags, Hashes, helper, int64, kernel, mix
from cdc_stream.text.layout import (
    ASIDE,
    LONG_MESSAGE,
    MESSAGE,
    SUBJECT_WORDS,
    Wording,
    give,
    is_function_word,
    is_request,
    marked_before,
    message_bounds,
    next_marked,
    text_of,
)  # fmt: skip
from cdc_stream.text.marks import BAR, CAPITAL, LINE, NUMBER, PARAGRAPH, SENTENCE, STOP

KNOWN = 12
LINE_VOTES, SENTENCE_VOTES, DOUBTFUL_VOTES = 4, 3, 1
"""So a line is known at its third sighting. More votes learn sooner, and take common requests."""
MOST_VOTES = 5 * KNOWN
REACH = 40
"""How many words before the end, or before a known sentence, are looked at."""
OPENING_WORDS = 12
UNSWAYED_WORDS = 100
"""After so many words, a short footer cannot decide, and a long one is left to `Boilerplate`."""
LONG_WORDS = 6
"""A shorter first line is a subject, however many texts have it, and not a banner."""
PATTERN_WORDS = 4
"""With so many words besides its names, a sentence is the same whatever names it has."""

_SLOT_BITS = 17
_SENTENCE = np.dtype([("key", np.uint64), ("beside", np.uint32), ("votes", np.int32)])
_BASE = np.uint64(0x9E3779B97F4A7C15)
_TAG = np.uint64(0xFFFF)
"""These bits of a sentence's key are zero, which tells it from a run's hash in the log."""


class Repeats:
    def __init__(self) -> None:
        self._table = np.zeros(1 << _SLOT_BITS, _SENTENCE)

    def observe(self, wording: Wording, learnt: Flags) -> None:
        _visit(wording, self._table, learnt, True, np.empty(0, np.uint64))

    def set_aside(self, wording: Wording) -> tuple[Wording, Hashes]:
        """With the known sentences as asides, and the keys of those that were found."""
        wording = wording._replace(roles=wording.roles.copy())
        every, found = (
            np.ones(len(wording.starts) - 1, bool),
            np.empty(len(wording.roles), np.uint64),
        )
        return wording, np.unique(found[: _visit(wording, self._table, every, False, found)])

    def adopt(self, hashes: Hashes) -> Hashes:
        """Take on the sentences among these, and return the other hashes."""
        keys = hashes[hashes & _TAG == 0]
        slots = keys >> np.uint64(64 - _SLOT_BITS)
        self._table["key"][slots] = keys
        self._table["votes"][slots] = np.maximum(self._table["votes"][slots], 2 * KNOWN)
        return np.asarray(hashes[hashes & _TAG != 0])


@helper
def _entry(table: Any, key: np.uint64) -> Any:
    return table[int64(key >> np.uint64(64 - _SLOT_BITS))]


@helper
def _is_known(table: Any, key: np.uint64) -> bool:
    entry = _entry(table, key)
    return bool(entry.key == key and entry.votes >= KNOWN)


@helper
def _vote(table: Any, key: np.uint64, beside: np.uint32, votes: int) -> None:
    """One key a slot. A rival wears the holder down, so only frequent ones stay."""
    entry = _entry(table, key)
    if entry.key != key:
        if entry.votes > LINE_VOTES:
            entry.votes -= 1
            return
        entry.key, entry.votes = key, 0
    elif entry.beside == beside and votes > 0:
        return
    entry.beside, entry.votes = beside, min(max(entry.votes + votes, -MOST_VOTES), MOST_VOTES)


@helper
def _key(text: Wording, start: int, end: int, least: int) -> np.uint64:
    """Of these words; without their names, if that leaves at least so many."""
    whole = pattern = np.uint64(0)
    plain = 0
    for at in range(np.uint64(start), np.uint64(end)):
        key, is_plain = text.keys[np.uint32(text.tokens[at])], not text.marks[at] & CAPITAL
        whole, plain = (whole + key) * _BASE, plain + is_plain
        pattern = (pattern + key) * _BASE if is_plain else pattern
    return mix(pattern if plain >= least else whole, _BASE) & ~_TAG


@helper
def _is_related(text: Wording, start: int, end: int, opening: int, opening_end: int) -> bool:
    is_related = False
    for other in range(np.uint64(opening), np.uint64(opening_end)):
        form = np.uint32(text.tokens[other])
        for at in range(np.uint64(start), np.uint64(start if text.is_function[form] else end)):
            is_related |= text.keys[np.uint32(text.tokens[at])] == text.keys[form]
    return is_related


@helper
def _worth(text: Wording, start: int, end: int, opening: int, opening_end: int) -> int:
    """The votes for a sentence, given the words with which the message beside it opens."""
    figures = 0
    for at in range(np.uint64(start + 1), np.uint64(end)):
        figures += text.marks[at] & (NUMBER | CAPITAL) == NUMBER
    # A table's rows differ only in their numbers.
    if 5 * figures > end - start or (end - start <= 2 and text.marks[end] & NUMBER):
        return 0
    asks = is_request(text, start, end)
    if not asks and start - opening >= LONG_MESSAGE:
        return DOUBTFUL_VOTES
    is_related = _is_related(text, start, end, opening, opening_end)
    if start < opening:
        return -DOUBTFUL_VOTES * 2 if is_related or asks else DOUBTFUL_VOTES
    if asks:
        return -DOUBTFUL_VOTES if is_related else DOUBTFUL_VOTES * (start - opening >= LONG_WORDS)
    votes = LINE_VOTES if text.marks[start] & LINE else SENTENCE_VOTES
    return -votes // 2 if is_related else votes


@helper
def _previous(text: Wording, at: int, first: int) -> int:
    """The start of the sentence that ends before this word."""
    has_stop = text.marks[at] & STOP
    at -= 1
    while at > first and text.roles[np.uint64(at - 1)] == text.roles[np.uint64(at)]:
        mark = text.marks[np.uint64(at)]
        is_wrapped = has_stop and not mark & (STOP | BAR | PARAGRAPH | CAPITAL)
        if mark & SENTENCE and not is_wrapped:
            break
        at -= 1
    return at


@kernel
def _visit(batch: Wording, table: Any, chosen: Flags, learning: bool, found: Hashes) -> int:
    """Learn, or else set the known sentences aside. Returns how many keys it put in `found`."""
    count = 0
    for document in range(len(chosen)):
        if not chosen[document]:
            continue
        text = text_of(batch, document)
        first, end = message_bounds(text.roles)
        if first == end:
            continue
        # A banner is the first line; the message then opens on the next.
        opening = marked_before(text, first, LINE, min(first + REACH + 1, end))
        if not (opening - first >= LONG_WORDS and opening - first <= REACH and end - opening > 2):
            opening = first
        start, stop, reach, last = first, opening, end - REACH, end
        is_banner = opening > first
        if learning and not is_banner and reach - first >= UNSWAYED_WORDS:
            continue  # nothing within reach could get a vote, and to find that out costs time
        while True:
            if not is_banner:
                start, stop = _previous(text, last, first), last
                if start <= first or stop <= reach:
                    break
            key = _key(text, start, stop, PATTERN_WORDS)
            was_known = _is_known(table, key)
            is_spare = is_banner or start - first >= SUBJECT_WORDS
            at = opening if is_banner else first
            can_sway = is_spare and start - at < UNSWAYED_WORDS
            if learning and text.roles[start] == MESSAGE and can_sway:
                to = marked_before(
                    text, at, LINE, min(at + OPENING_WORDS, end if is_banner else start)
                )
                beside = np.uint32(_key(text, at, to, 1) >> np.uint64(32))
                _vote(table, key, beside, _worth(text, start, stop, at, to))
            is_line = text.marks[start] & text.marks[stop] & LINE
            is_spare &= is_line or stop == end or stop - start >= LONG_WORDS
            if was_known and is_spare and text.roles[start] == MESSAGE:
                if not learning:
                    give(text, start, stop, ASIDE)
                    found[count], count = key, count + 1
                first, reach = (stop, reach) if is_banner else (first, start - REACH)
                end = start if stop == end else end
            last, is_banner = last if is_banner else start, False
        if learning and first < end and next_marked(text, first, SENTENCE) >= end:
            # What can be a whole message is no signature.
            _vote(table, _key(text, first, end, PATTERN_WORDS), np.uint32(0), -KNOWN)
        elif not learning and first < end:
            # A known sentence may follow a message that ends with no stop.
            for at in range(max(first + SUBJECT_WORDS, end - OPENING_WORDS), end - 1):
                if text.marks[at] & (CAPITAL | SENTENCE) == CAPITAL:
                    key = _key(text, at, end, PATTERN_WORDS)
                    if _is_known(table, key) and not is_function_word(text, at - 1):
                        give(text, at, end, ASIDE)
                        found[count], count = key, count + 1
                        break
    return count
