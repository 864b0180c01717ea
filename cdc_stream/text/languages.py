"""Which language each document is in, judged by its function words."""

import functools
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Hashes, Ints, Numbering, hashes_of, int64, kernel
from cdc_stream.errors import CdcError
from cdc_stream.text.layout import MESSAGE, Wording
from cdc_stream.text.stop_words import LANGUAGES, LANGUAGES_OF_EDITION, STOP_WORDS

UNDECIDED = 255
ENGLISH = LANGUAGES.index("english")

VOTING_WORDS = 60
"""More words would settle few more documents, and cost time on every one."""
CLEAR_LEAD = 2
"""A lower lead takes "Die Hard" for German; a higher one misses short foreign texts."""
UNDECIDED_AS_ENGLISH = 0.15
"""Keeps a few Spanish names in a feed of bare keywords from making it a Spanish feed."""

_BITS = -(-len(LANGUAGES) // 8) * 8
_BITS_AS_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)
"""Adds the votes for eight languages in one step."""

CODES = (
    "en ar hy eu ca cs da nl eo et fi fr de el hi hu id ga it lt ne no fa pl pt ro ru sr st es"
    " sv ta tr yi uk vi"
).split()
_NUMBERS = {
    **{code: number for number, code in enumerate(CODES)},
    **{name: number for number, name in enumerate(LANGUAGES)},
    # These are read as character pairs in any case; English covers the Latin words among them.
    **dict.fromkeys(("zh", "chinese", "ja", "japanese", "ko", "korean", "th", "thai"), ENGLISH),
}


@functools.cache
def language_bits(edition: int) -> tuple[Numbering, Hashes]:
    """The function words; for each, a bit for each language that has it; and last, no bits."""
    bits: dict[str, int] = {}
    for number, language in enumerate(LANGUAGES[: LANGUAGES_OF_EDITION[edition]]):
        for word in STOP_WORDS[language]:
            if len(word) > 1 or not word.isascii():
                bits[word] = bits.get(word, 0) | 1 << number
    words = Numbering()
    words.claim(hashes_of(list(bits)))
    return words, np.array([*bits.values(), 0], np.uint64)


def language_number(name: str) -> int:
    if name.lower() not in _NUMBERS:
        names = ", ".join(sorted(known for known in _NUMBERS if len(known) > 2))
        raise CdcError(f"--language: '{name}' is not known; use auto, or one of {names}")
    return _NUMBERS[name.lower()]


class Votes(NamedTuple):
    """How many function words of each language start each document."""

    counts: Ints
    leaders: Ints
    most: Ints

    @classmethod
    def of(cls, wording: Wording) -> Votes:
        leaders, most = np.zeros((2, len(wording.starts) - 1), np.uint8)
        votes = cls(np.zeros((len(most), _BITS), np.uint8), leaders, most)
        _count_votes(wording, votes.counts.view(np.uint64), votes)
        return votes

    def evident(self) -> Ints:
        """Each document's language where its own words show it, and otherwise UNDECIDED."""
        return np.where(self.most >= CLEAR_LEAD, self.leaders, np.uint8(UNDECIDED))

    def choose(self, usual: int) -> Ints:
        """A document is read in the feed's language unless another clearly leads."""
        leads = self.most - self.counts[:, usual] >= CLEAR_LEAD
        return np.where(leads, self.leaders, np.uint8(usual))


def usual_language(counted: Ints) -> int:
    """The feed's language, from a count of its documents by evident language."""
    scores = counted[: len(LANGUAGES)].astype(float)
    scores[ENGLISH] += UNDECIDED_AS_ENGLISH * counted[UNDECIDED]
    return int(scores.argmax())


@kernel
def _count_votes(wording: Wording, eights: Hashes, votes: Votes) -> None:
    """`eights` is the counts, eight at a time. A signature or a quote has no vote."""
    tokens, starts, form_bits = wording.tokens, wording.starts, wording.language_bits
    for document in range(len(starts) - 1):
        first = starts[document]
        for index in range(first, min(starts[document + 1], first + VOTING_WORDS)):
            bits = form_bits[np.uint32(tokens[index])] * np.uint64(wording.roles[index] == MESSAGE)
            for eight in range(_BITS // 8):
                byte = bits >> np.uint64(8 * eight) & np.uint64(0xFF)
                eights[document, eight] += _BITS_AS_BYTES[byte]
        best = 0
        for language in range(_BITS):
            best = max(best, int64(votes.counts[document, language]) << 8 | (255 - language))
        votes.most[document], votes.leaders[document] = best >> 8, 255 - (best & 0xFF)
