"""Which earlier document of the window has nearly all of a document's text.

MinHash over runs of three terms nominates a few, and their terms and numbers decide. The index is
made from the window when it is next asked, so a worker that only follows the log pays nothing.
"""

from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Hashes, Ints, Rows, grown, helper, int64, kernel, mix
from cdc_stream.arrays.growing import aligned_zeros
from cdc_stream.arrays.lanes import WIDTH, both_bits, load, pushed, same_bits, splat, store
from cdc_stream.arrays.machine import prefetch, trailing_zeros
from cdc_stream.text.figures import compare_figures
from cdc_stream.text.reversals import OPEN_END, Reversals, bit_of
from cdc_stream.window.window import Window

LEAST_TERMS, SHORT_TERMS = 7, 12
"""In a shorter text than the first, a word more or less changes what it says. Up to the second, it
may only have been cut at its end, or have gained words at its start."""
ADDED_SHARE = 0.3
"""How much of the longer text the shorter may lack: room for a byline on a short article."""
CUT_SHARE = 0.2
"""The same, of a very short text's end."""
CHANGED_SHARE = 0.02
"""How much of the shorter text the longer may lack. More takes two uses of a template for one."""
ARTICLE_TERMS, BYLINE_TERMS = 50, 8
"""From this size, a text that was cut may also have gained so many terms, each used once."""
LEAST_BYLINE = 3
"""Fewer terms before a very short text more likely make it another question."""
TERMS_PER_CORRECTION = 150
"""A text may have one of its numbers changed for each so many terms."""
FIGURES_PER_TERM = 3
"""How many numbers may come or go with each term that does, as in a date or a table."""

_KEYS, _WAYS, _HOLDERS = 8, WIDTH, 3
"""A bucket is one cache line. It keeps its newest cells, and only a few with any one key."""
_AHEAD = 4
"""The buckets of so many texts are on their way into the cache."""
_CHECK_BITS, _CHECK = 10, 2**10 - 1
"""A cell holds the low bits of a document's number, above so many of its key. Zero is empty."""
_NUMBERS = 2 ** (32 - _CHECK_BITS)
_NO_KEY = np.uint64(2**64 - 1)


class _Texts(NamedTuple):
    first: int
    rows: Rows
    figures: Hashes
    reversals: Hashes
    skipped: Flags


class Written(NamedTuple):
    """The terms of a batch with their noise. What counts as noise changes as a feed goes on, so an
    original may hold terms that were taken from its copy."""

    tokens: Ints
    starts: Ints
    numbers: Ints
    """Each token's, in the lexicon."""
    ends_in_digit: Flags


class _Index(NamedTuple):
    buckets: Ints
    term_hashes: Hashes
    keys: Hashes
    """Of the next few texts, in a ring."""
    tf: Ints
    """Zero for every term, between comparisons."""
    written: Written
    is_turned: Flags
    nominees: Ints


class NearCopies:
    def __init__(self, window: Window) -> None:
        self._window, self._indexed_to = window, 0
        self._buckets, self._tf = np.zeros((0, _WAYS), np.int32), np.zeros(0, np.int32)

    def claim(
        self, rows: Rows, written: Written, figures: Hashes, reversals: Reversals, is_copy: Flags
    ) -> Ints:
        """For each of the window's next documents, the number of its near original, or −1."""
        window, originals = self._window, np.full(rows.size, -1, np.int64)
        if rows.lengths.max(initial=0) < LEAST_TERMS:
            return originals
        if 2 * len(self._buckets) < len(window) + rows.size:
            # It grows in few steps, since each one indexes the window again.
            needed = len(window) + rows.size
            buckets = 1 << max(needed, min(8 * needed, window.max_documents)).bit_length()
            self._buckets, self._indexed_to = aligned_zeros((buckets // 2, _WAYS), np.int32), 0
        self._tf = grown(self._tf, len(window.lexicon))
        hashes, keys = window.lexicon.numbering.hashes, np.empty((_AHEAD, _KEYS), np.uint64)
        index = _Index(
            self._buckets,
            hashes,
            keys,
            self._tf,
            written,
            reversals.is_turned,
            np.empty(_KEYS * _WAYS, np.int64),
        )
        facts = window.figures.values, window.reversals.values
        held = _Texts(window.first, window.rows(), *facts, window.unlearnt.values)
        batch = _Texts(window.end, rows, figures, reversals.bits, is_copy)
        _claim(index, held, max(self._indexed_to - window.first, 0), batch, originals)
        self._indexed_to = window.end + rows.size
        return originals


@helper
def _takes_part(texts: _Texts, at: int) -> bool:
    return (
        not texts.skipped[at] and texts.rows.starts[at + 1] - texts.rows.starts[at] >= LEAST_TERMS
    )


@helper
def _find_keys(index: _Index, texts: _Texts, at: int) -> None:
    """One-permutation MinHash. Their buckets are fetched while the texts before are dealt with."""
    if not 0 <= at < len(texts.skipped) or not _takes_part(texts, at):
        return
    keys, terms, first = index.keys[at % _AHEAD], texts.rows.terms, np.uint64(texts.rows.starts[at])
    for part in range(_KEYS):
        keys[part] = _NO_KEY
    one, two = index.term_hashes[terms[first]], index.term_hashes[terms[first + np.uint64(1)]]
    for cell in range(first + np.uint64(2), np.uint64(texts.rows.starts[at + 1])):
        three = index.term_hashes[np.uint32(terms[cell])]
        run = (one * np.uint64(3) + two * np.uint64(5) + three) * np.uint64(0x9E3779B97F4A7C15)
        least = keys[run >> np.uint64(61)]
        keys[run >> np.uint64(61)], one, two = (
            least ^ (least ^ run) * np.uint64(run < least),
            two,
            three,
        )
    for part in range(_KEYS):
        if keys[part] != _NO_KEY:
            keys[part] = mix(keys[part], np.uint64(0))
            prefetch(index.buckets, _bucket(index, keys[part]), 0)


@helper
def _bucket(index: _Index, key: np.uint64) -> int:
    return int64(key >> np.uint64(32)) & (len(index.buckets) - 1)


@helper
def _cell(key: np.uint64, number: int) -> np.int32:
    return np.int32(number << _CHECK_BITS | max(int64(key) & _CHECK, 1))


@helper
def _holders(index: _Index, key: np.uint64) -> np.uint64:
    """A bit for each cell of the key's bucket that may have the key."""
    checks = both_bits(load(index.buckets, _bucket(index, key), 0), splat(np.int32(_CHECK)))
    return np.uint64(same_bits(checks, splat(_cell(key, 0))))


@helper
def _add(index: _Index, keys: Hashes, number: int) -> None:
    """A bucket's cells are in order of age, the newest first."""
    for part in range(_KEYS):
        key = keys[part]
        if key == _NO_KEY:
            continue
        bucket, others = _bucket(index, key), _holders(index, key)
        for _ in range(_HOLDERS - 1):
            others &= others - np.uint64(1)
        cells = load(index.buckets, bucket, 0)
        lost = trailing_zeros(others) if others else _WAYS - 1
        store(index.buckets, bucket, 0, pushed(splat(_cell(key, number)), cells, lost))


class _Own(NamedTuple):
    """What a text has and another lacks."""

    terms: int
    repeated: int
    """How much of that is in terms that it uses more than once."""
    has_first: bool
    has_last: bool


@helper
def _own(tf: Ints, rows: Rows, at: int) -> tuple[int, _Own]:
    """A text's size, and what it has that `tf` lacks."""
    size = own = repeated = 0
    first, last = rows.starts[at], rows.starts[at + 1] - 1
    for cell in range(first, last + 1):
        count, other_count = int64(rows.values[cell]), tf[rows.terms[cell]]
        size += count
        own += max(count - other_count, 0)
        repeated += count * (count > 1 and other_count == 0)
    return size, _Own(own, repeated, tf[rows.terms[first]] == 0, tf[rows.terms[last]] == 0)


@helper
def _hold(tf: Ints, rows: Rows, at: int, times: int) -> None:
    for cell in range(rows.starts[at], rows.starts[at + 1]):
        tf[rows.terms[cell]] = times * int64(rows.values[cell])


@helper
def _hold_written(tf: Ints, written: Written, at: int, step: int) -> None:
    for token in written.tokens[written.starts[at] : written.starts[at + 1]]:
        term = written.numbers[token]
        tf[term] = step * (tf[term] + 1)


@helper
def _excused(index: _Index, texts: _Texts, at: int, others: _Texts, other_at: int) -> np.uint64:
    """The bits of terms that came or went. Of the old text's, any may have been turned round."""
    new, old, tf, bits = texts.rows, others.rows, index.tf, np.uint64(0)
    _hold(tf, old, other_at, 1)
    for cell in range(new.starts[at], new.starts[at + 1]):
        term = new.terms[cell]
        tf[term] -= int64(new.values[cell])
        if tf[term] < 0 and index.is_turned[cell]:
            bits |= bit_of(index.term_hashes[term])
    for term in old.terms[old.starts[other_at] : old.starts[other_at + 1]]:
        if tf[term] > 0:
            bits |= bit_of(index.term_hashes[term])
    _hold(tf, new, at, 0)
    _hold(tf, old, other_at, 0)
    return bits


@helper
def _is_near(index: _Index, texts: _Texts, at: int, others: _Texts, other_at: int) -> bool:
    """Whether one is the other with a little added or cut, and next to nothing changed."""
    tf, written = index.tf, index.written
    _hold(tf, others.rows, other_at, 1)
    size, new = _own(tf, texts.rows, at)
    _hold(tf, others.rows, other_at, 0)
    if new.terms > max(ADDED_SHARE * size, BYLINE_TERMS):
        return False
    _hold_written(tf, written, at, 1)
    size, old = _own(tf, others.rows, other_at)
    _hold_written(tf, written, at, 0)
    less, more = (new, old) if new.terms <= old.terms else (old, new)
    # A cut may leave half a word at the end.
    changed, added = less.terms - less.has_last * (more.terms > less.terms), more.terms
    shorter, longer = size - old.terms + less.terms, size - old.terms + added
    lead, corrections = compare_figures(texts.figures[at], others.figures[other_at])
    if lead * (new.terms - old.terms) < 0 and not changed:  # "1.5 billion" for "two billion"
        corrections += 1
    if written.ends_in_digit[at] and not new.terms and lead < 0:  # a cut may leave half a number
        corrections -= 1
    byline = min(BYLINE_TERMS, longer - shorter) * (shorter >= ARTICLE_TERMS and not less.repeated)
    has_byline = more.has_first and not more.has_last and LEAST_BYLINE <= added <= BYLINE_TERMS
    is_cut = more.has_last and not more.has_first and added <= CUT_SHARE * longer
    # A term that is added several times is a longer name, wherever the short one stood.
    is_renamed = more.repeated > 0 and shorter < ARTICLE_TERMS and not is_cut
    # A "not" may come or go only with its term.
    turned = texts.reversals[at] ^ others.reversals[other_at]
    if turned:
        turned &= ~_excused(index, texts, at, others, other_at)
        turned &= ~(OPEN_END * np.uint64(more.has_last))
    return (
        not turned
        and changed <= CHANGED_SHARE * shorter + byline
        and (has_byline or is_cut or (shorter >= SHORT_TERMS and added <= ADDED_SHARE * longer))
        and not is_renamed
        and corrections <= shorter // TERMS_PER_CORRECTION
        and abs(lead) <= FIGURES_PER_TERM * (added + 2)
    )


@helper
def _original(index: _Index, held: _Texts, batch: _Texts, at: int) -> int:
    """One key in common is most often a stock phrase, so it takes two to be compared. A short
    text has few keys, and one will do that no third text has."""
    count, last = 0, batch.first + at - 1
    is_short = batch.rows.starts[at + 1] - batch.rows.starts[at] < ARTICLE_TERMS // 2
    for key in index.keys[at % _AHEAD]:
        holders = np.uint64(0) if key == _NO_KEY else _holders(index, key)
        is_enough = is_short and not holders & holders - np.uint64(1)
        while holders:
            cell = index.buckets[_bucket(index, key), trailing_zeros(holders)]
            number = last - (last - (int64(cell) >> _CHECK_BITS)) % _NUMBERS
            holders &= holders - np.uint64(1)
            votes = 0
            for earlier in index.nominees[:count]:
                votes += earlier == number
            index.nominees[count], count = number, count + 1
            if (votes == 1 or (is_enough and not votes)) and number >= held.first:
                others = batch if number >= batch.first else held
                other_at = number - others.first
                if _takes_part(others, other_at) and _is_near(index, batch, at, others, other_at):
                    return int64(number)
    return -1


@kernel
def _claim(index: _Index, held: _Texts, indexed: int, batch: _Texts, originals: Ints) -> None:
    for at in range(indexed - _AHEAD + 1, len(held.skipped)):
        _find_keys(index, held, at + _AHEAD - 1)
        if at >= indexed and _takes_part(held, at):
            _add(index, index.keys[at % _AHEAD], held.first + at)
    for at in range(1 - _AHEAD, len(originals)):
        _find_keys(index, batch, at + _AHEAD - 1)
        if at >= 0 and _takes_part(batch, at):
            originals[at] = _original(index, held, batch, at)
            if originals[at] < 0:
                _add(index, index.keys[at % _AHEAD], batch.first + at)
