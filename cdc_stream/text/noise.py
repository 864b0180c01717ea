"""Takes from documents what should not decide their cluster."""

from dataclasses import replace

import numpy as np

from cdc_stream.arrays import Flags, Hashes, Ints, kernel
from cdc_stream.text.analyzer import Sequences
from cdc_stream.text.boilerplate import Boilerplate
from cdc_stream.text.layout import ASIDE, MESSAGE, QUOTE, Wording
from cdc_stream.text.repeats import Repeats


class NoiseFilter:
    def __init__(self) -> None:
        self._repeats, self._boilerplate = Repeats(), Boilerplate()

    def strip(self, sequences: Sequences, learnt: Flags | None = None) -> tuple[Sequences, Hashes]:
        """The documents' messages, and the hashes of the sentences and runs that were dropped.

        The documents that `learnt` flags are learnt from first.
        """
        if learnt is not None:
            self._repeats.observe(sequences.wording, learnt)
        wording, sentences = self._repeats.set_aside(sequences.wording)
        if wording.roles.any():
            tokens, starts = sequences.tokens.copy(), sequences.starts.copy()
            _keep_messages(wording, sequences.is_term, sequences.starts, tokens, starts)
            sequences = replace(sequences, tokens=tokens[: starts[-1]], starts=starts)
        if learnt is not None:
            self._boilerplate.observe(sequences, learnt)
        sequences, runs = self._boilerplate.strip(sequences)
        return sequences, np.concatenate([sentences, runs])

    def adopt(self, hashes: Hashes, documents: int) -> None:
        """Take on what was dropped from a batch that was decided elsewhere."""
        self._boilerplate.adopt(self._repeats.adopt(hashes), documents)


@kernel
def _keep_messages(wording: Wording, is_term: Flags, old: Ints, tokens: Ints, starts: Ints) -> None:
    """A message with no terms falls back on its quotes, a text with no message on its asides."""
    filled = 0
    for document in range(len(starts) - 1):
        words = slice(wording.starts[document], wording.starts[document + 1])
        roles, flags = wording.roles[words], is_term[words]
        has_words = has_terms = False
        for at in range(len(roles)):
            has_words |= roles[at] <= QUOTE
            has_terms |= (roles[at] == MESSAGE) & flags[at]
        last_role, source = MESSAGE if has_terms else QUOTE if has_words else ASIDE, old[document]
        for at in range(len(roles)):
            if flags[at]:
                tokens[filled] = tokens[source]
                filled, source = filled + (roles[at] <= last_role), source + 1
        starts[document + 1] = filled
