"""Which terms of a text a word such as "not" or "down" turns round, in 64 bits.

Those words are no terms, so without this a denial would be a near copy of its claim. Each flips the
bit of the term after it, or at a sentence's end of the term before.
"""

import functools
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Hashes, Ints, Numbering, Rows, hashes_of, helper, kernel
from cdc_stream.text.analyzer import Sequences
from cdc_stream.text.counts import TermCounts
from cdc_stream.text.layout import Wording
from cdc_stream.text.marks import DASHES, PARAGRAPH, STOP

OPEN_END = np.uint64(1 << 63)
"""The bit of one at a text's very end, where the rest may have been cut."""
_STOPS = STOP | PARAGRAPH | DASHES

# Negations, and one of each pair of opposites. They hold in every language: one that is taken
# wrongly, as Portuguese "no" is, only parts two texts that differ in it.
_WORDS = """not no never nor neither none nothing nobody cannot without dont doesnt didnt cant
    couldnt wont wouldnt shouldnt isnt arent wasnt werent hasnt havent hadnt
    down off out below under less least few before against unless
    nicht kein keine keinen keinem keiner nichts nie niemals nein ohne gegen unter vor weniger
    pas jamais aucun aucune rien sans moins contre avant sous non mai nessun nessuno senza meno
    contro prima nunca ni nada nadie ningún ninguna sin menos contra antes não nem sem nenhum
    sense niet geen nooit zonder tegen minder ikke ikkje ingen aldri aldrig inte uden uten utan
    ei emme eivät eikä älä pole ega ilma ilman ne není nejsou nėra nije nisu bez nu fără
    ez gabe sincs nincs nélkül değil yok tidak bukan belum tanpa ní níl không chưa chẳng
    đừng не нет ни без ні немає нема није δεν μην όχι χωρίς չի չէ ոչ ניט נישט لا لم لن ليس غير نه
    نیست نمی नहीं न छैन இல்லை"""


class Reversals(NamedTuple):
    bits: Hashes
    """For each document."""
    is_turned: Flags
    """For each cell of its counts."""


@functools.cache
def _reversing() -> Numbering:
    words = Numbering()
    words.claim(hashes_of(_WORDS.casefold().split()))
    return words


def reversals(sequences: Sequences, counts: TermCounts) -> Reversals:
    """Only terms that were counted have a bit, so a disclaimer sets none."""
    wording, hashes, kept = sequences.wording, counts.vocabulary.hashes, counts.rows
    found = Reversals(np.zeros(kept.size, np.uint64), np.zeros(len(kept.terms), bool))
    cells = np.full(len(hashes), -1, np.int32)
    reverses = _reversing().find(wording.keys) >= 0
    _sketch(wording, reverses, sequences.is_term, sequences.tokens, hashes, kept, cells, found)
    return found


@helper
def bit_of(term_hash: np.uint64) -> np.uint64:
    return np.uint64(1) << term_hash % np.uint64(63)


@kernel
def _sketch(
    wording: Wording,
    reverses: Flags,
    is_term: Flags,
    terms: Ints,
    hashes: Hashes,
    kept: Rows,
    cells: Ints,
    found: Reversals,
) -> None:
    passed = 0
    for document in range(len(found.bits)):
        first, end = wording.starts[document], wording.starts[document + 1]
        marks, own = wording.marks[document:], passed
        after = stop = first  # the next term, and the last stop before it
        listed, last = kept.starts[document], kept.starts[document + 1]
        for at in range(first, end):
            passed += is_term[np.uint64(at)]
            if not reverses[np.uint32(wording.tokens[np.uint64(at)])]:
                continue
            while after <= at or (after < end and not is_term[after]):
                after = max(after, at) + 1
                stop = after if marks[after] & _STOPS else stop
            if stop > at and passed > own:
                term = terms[passed - 1]
            elif after < end:
                term = terms[passed]
            else:
                found.bits[document] ^= OPEN_END
                continue
            while listed < last:  # only now, as most texts have no such word
                cells[np.uint32(kept.terms[listed])], listed = listed, listed + 1
            if cells[term] >= kept.starts[document]:
                found.bits[document] ^= bit_of(hashes[term])
                found.is_turned[cells[term]] = True
