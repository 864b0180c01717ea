"""Which document of the window was the first with each fingerprint."""

import numpy as np

from cdc_stream.arrays.jit import Flags, Hashes, Ints, int64, kernel
from cdc_stream.arrays.numbering import ask_ahead, slot_of


class Originals:
    def __init__(self) -> None:
        self._table: Hashes = np.zeros((16, 2), np.uint64)
        """A fingerprint and its document's number plus one, which may have left the window."""
        self._room = 0

    def claim(self, fingerprints: Hashes, candidates: Flags, first: int, end: int) -> Ints:
        """For each of the documents from number `end` on, the number of its original.

        A candidate with none from number `first` on is its own, and that of later copies.
        """
        if self._room < len(fingerprints):
            live = int(np.count_nonzero(self._table[:, 1] > first))
            table = np.zeros((2 << (live + len(fingerprints)).bit_length(), 2), np.uint64)
            _move(self._table, first, table)
            self._table, self._room = table, 3 * len(table) // 4 - live
        self._room -= len(fingerprints)
        numbers = np.empty(len(fingerprints), np.int64)
        _claim(self._table, fingerprints, candidates, first, end, numbers)
        return numbers


@kernel
def _move(table: Hashes, first: int, larger: Hashes) -> None:
    for old in range(len(table)):
        if int64(table[old, 1]) > first:
            slot = slot_of(larger, table[old, 0])
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]


@kernel
def _claim(table: Hashes, keys: Hashes, candidates: Flags, first: int, end: int, out: Ints) -> None:
    for index in range(len(keys)):
        ask_ahead(table, keys, index)
        out[index] = end + index
        if candidates[index]:
            slot = slot_of(table, keys[index])
            if int64(table[slot, 1]) <= first:
                table[slot, 0], table[slot, 1] = keys[index], end + index + 1
            out[index] = int64(table[slot, 1]) - 1
