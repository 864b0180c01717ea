"""Which language each document is in, judged by its function words."""

import numpy as np

from cdc_stream.arrays.jit import Hashes, Ints, kernel
from cdc_stream.errors import CdcError
from cdc_stream.text.scan import Words
from cdc_stream.text.stop_words import LANGUAGES, STOP_WORDS

UNDECIDED = 255
ENGLISH = LANGUAGES.index("english")

VOTING_WORDS = 60
"""More words would settle few more documents, and cost time on every one."""
CLEAR_LEAD = 2
"""A lower lead takes "Die Hard" for German; a higher one misses short foreign texts."""
UNDECIDED_AS_ENGLISH = 0.15
"""Keeps a few Spanish names in a feed of bare keywords from making it a Spanish feed."""

CODES = (
    "en ar hy eu ca cs da nl eo et fi fr de el hi hu id ga it lt ne no fa pl pt ro ru sr st es"
    " sv ta tr yi"
).split()
_NUMBERS = {
    **{code: number for number, code in enumerate(CODES)},
    **{name: number for number, name in enumerate(LANGUAGES)},
    # These are read as character pairs in any case; English covers the Latin words among them.
    **dict.fromkeys(("zh", "chinese", "ja", "japanese", "ko", "korean", "th", "thai"), ENGLISH),
}

LANGUAGE_BITS: dict[str, int] = {}
"""For each function word, a bit for each language that has it."""
for _number, _language in enumerate(LANGUAGES):
    for _word in STOP_WORDS[_language]:
        if len(_word) > 1 or not _word.isascii():
            LANGUAGE_BITS[_word] = LANGUAGE_BITS.get(_word, 0) | 1 << _number


def language_number(name: str) -> int:
    if name.lower() not in _NUMBERS:
        names = ", ".join(sorted(known for known in _NUMBERS if len(known) > 2))
        raise CdcError(f"--language: '{name}' is not known; use auto, or one of {names}")
    return _NUMBERS[name.lower()]


def count_votes(words: Words, form_bits: Hashes) -> Ints:
    """How many function words of each language start each document."""
    votes = np.zeros((words.size, len(LANGUAGES)), np.int8)
    _count_votes(words.tokens, words.starts, form_bits, votes)
    return votes


def evident_languages(votes: Ints) -> Ints:
    """Each document's language where its own words show it, and otherwise UNDECIDED."""
    evident = votes.max(axis=1) >= CLEAR_LEAD
    return np.where(evident, votes.argmax(axis=1), UNDECIDED).astype(np.uint8)


def usual_language(tally: Ints) -> int:
    """The feed's language, from a count of its documents by evident language."""
    scores = tally[: len(LANGUAGES)].astype(float)
    scores[ENGLISH] += UNDECIDED_AS_ENGLISH * tally[UNDECIDED]
    return int(scores.argmax())


def choose_languages(votes: Ints, usual: int) -> Ints:
    """A document is read in the feed's language unless another clearly leads."""
    leads = votes.max(axis=1) - votes[:, usual] >= CLEAR_LEAD
    return np.where(leads, votes.argmax(axis=1), usual)


@kernel
def _count_votes(tokens: Ints, starts: Ints, form_bits: Hashes, votes: Ints) -> None:
    for document in range(len(starts) - 1):
        first = starts[document]
        for place in range(first, min(starts[document + 1], first + VOTING_WORDS)):
            bits = form_bits[tokens[place]]
            if bits:
                for language in range(np.uint64(votes.shape[1])):
                    votes[document, language] += (bits >> language) & np.uint64(1)
