"""The terms of the window. Their numbers mean nothing outside this process."""

import numpy as np

from cdc_stream.arrays import Floats, Ints, Numbering, PackedBytes, Strings, grown, kernel
from cdc_stream.text.analyzer import Vocabulary

NEVER = -(2**62)


class Lexicon:
    def __init__(self) -> None:
        self.numbering = Numbering()
        self.df: Ints = np.zeros(0, np.int32)
        self.forms: Strings = np.empty(0, object)
        self.announced: Ints = np.zeros(0, np.int64)
        """The document at which each term was last announced as emerging."""
        self._form_votes: Ints = np.zeros((0, 2), np.int64)
        """A hash of each term's form, and that form's lead over all its others."""

    def __len__(self) -> int:
        return len(self.numbering)

    @property
    def terms(self) -> Strings:
        return self.numbering.names

    def add(self, vocabulary: Vocabulary) -> Ints:
        numbers = self.numbering.add(vocabulary.hashes, vocabulary.terms.texts)
        self.df = grown(self.df, len(self))
        self.forms = grown(self.forms, len(self))
        self.announced = grown(self.announced, len(self), NEVER)
        self._form_votes = grown(self._form_votes, len(self))
        won = np.empty(len(numbers), np.int32)
        won = won[: _vote(vocabulary.forms, vocabulary.form_counts, numbers, self._form_votes, won)]
        self.forms[numbers[won]] = vocabulary.forms.texts(won)
        return numbers

    def count(self, terms: Ints, step: int) -> Floats:
        """Move df by `step` for each of these, in order; returns each df just after its move."""
        running = np.empty(len(terms), np.float32)
        _count(terms, step, self.df, running)
        return running

    def keep(self, kept: Ints) -> None:
        """Term `kept[t]` becomes t, and the others are forgotten."""
        self.numbering = Numbering.of(self.numbering.hashes[kept], self.terms[kept])
        self.df, self.forms = self.df[kept], self.forms[kept]
        self.announced, self._form_votes = self.announced[kept], self._form_votes[kept]


@kernel
def _vote(forms: PackedBytes, counts: Ints, terms: Ints, votes: Ints, won: Ints) -> int:
    """A majority vote finds each term's commonest form with one counter a term."""
    winners = 0
    for index, term in enumerate(terms):
        form = 0
        for byte in forms.data[forms.starts[index] : forms.starts[index + 1]]:
            form = form * 257 + byte
        votes[term, 1] += counts[index] if votes[term, 0] == form else -counts[index]
        if votes[term, 1] < 0:
            votes[term, 0], votes[term, 1], won[winners] = form, -votes[term, 1], index
            winners += 1
    return winners


@kernel
def _count(terms: Ints, step: int, df: Ints, running: Floats) -> None:
    for cell in range(len(terms)):
        df[terms[cell]] += step
        running[cell] = df[terms[cell]]
