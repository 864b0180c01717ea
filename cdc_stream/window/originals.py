"""Which document of the window was the first with each fingerprint."""

import numpy as np

from cdc_stream.arrays import Flags, Hashes, Ints, Numbering, grown


class Originals:
    def __init__(self) -> None:
        self._fingerprints = Numbering()
        self._documents: Ints = np.zeros(0, np.int64)
        """The number of each fingerprint's original, which may have left the window."""

    def claim(self, fingerprints: Hashes, candidates: Flags, first: int, end: int) -> Ints:
        """For each of the documents from number `end` on, the number of its original.

        A candidate with none from number `first` on is its own, and that of later copies.
        """
        if len(self._fingerprints) > 2 * (end - first + len(fingerprints)):
            live = np.flatnonzero(self._documents >= first)
            hashes, self._fingerprints = self._fingerprints.hashes[live], Numbering()
            self._fingerprints.claim(hashes)
            self._documents = self._documents[live]
        numbers = end + np.arange(len(fingerprints))
        slots = self._fingerprints.claim(fingerprints[candidates])[0]
        self._documents = grown(self._documents, len(self._fingerprints), -1)
        vacant = self._documents[slots] < first
        self._documents[slots[vacant]] = end + len(numbers)
        np.minimum.at(self._documents, slots[vacant], numbers[candidates][vacant])
        numbers[candidates] = self._documents[slots]
        return numbers
