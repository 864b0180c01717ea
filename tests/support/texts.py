"""Seeded text with known subjects, and real text that every installation has."""

import functools
import itertools
import json
import random
from pathlib import Path

from tests.support.docstrings import scipy_documents

real_documents = functools.cache(scipy_documents)

_SYLLABLES = [a + b for a in "bdfgkmprtvz" for b in "aou"]
_COMMON_WORDS, _SUBJECT_WORDS = 1500, 150


def word(number):
    """A made-up word that no stemmer or stop list touches."""
    digits = [number // len(_SYLLABLES) ** place % len(_SYLLABLES) for place in range(5)]
    while len(digits) > 2 and not digits[-1]:
        digits.pop()
    return "".join(_SYLLABLES[digit] for digit in digits) + "k"


@functools.cache
def _zipf(count):
    return list(itertools.accumulate(1 / rank for rank in range(1, count + 1)))


class Writer:
    """A text mixes its subject's words with common ones, and a few of other subjects."""

    def __init__(self, seed=0, length=14, focus=0.4):
        self.random, self._length, self._focus = random.Random(seed), length, focus
        self._numbers = itertools.count()

    @staticmethod
    def keywords(subject):
        """Commonest first."""
        first = _COMMON_WORDS + subject * _SUBJECT_WORDS
        return [word(first + rank) for rank in range(3)]

    def text(self, subject):
        return " ".join(self._word(subject) for _ in range(self._length))

    def document(self, subject):
        return {"id": f"d{next(self._numbers)}", "text": self.text(subject), "label": subject}

    def feed(self, count, subjects):
        return [self.document(self.random.choice(subjects)) for _ in range(count)]

    def _word(self, subject):
        draw = self.random.random()
        if draw > self._focus:
            return word(self._rank(_COMMON_WORDS))
        if draw < 0.05 * self._focus:
            subject = self.random.randrange(5)
        return word(_COMMON_WORDS + subject * _SUBJECT_WORDS + self._rank(_SUBJECT_WORDS))

    def _rank(self, count):
        return self.random.choices(range(count), cum_weights=_zipf(count))[0]


def feed(count, subjects=5, seed=0):
    return Writer(seed).feed(count, range(subjects))


def encoded(documents):
    return [json.dumps(document, ensure_ascii=False).encode() for document in documents]


def jsonl(documents):
    return b"".join(line + b"\n" for line in encoded(documents))


def write(path, documents):
    path.write_bytes(jsonl(documents))
    return path


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]
