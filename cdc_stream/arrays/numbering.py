"""Numbering strings by their 64-bit hashes. A dict would spend its time fetching the strings."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from cdc_stream.arrays.growing import grown
from cdc_stream.arrays.jit import Hashes, Ints, helper, int64, kernel
from cdc_stream.arrays.machine import prefetch

Strings = NDArray[np.object_]


def hashes_of(names: Sequence[str] | Strings) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, names)), np.uint64, len(names))


class Numbering:
    """Numbers from zero, in order of first appearance. Other threads may `find` while one adds."""

    def __init__(self) -> None:
        self._count = 0
        self._table: Hashes = np.zeros((16, 2), np.uint64)
        """Open addressing: a hash, and its number plus one."""
        self._hashes: Hashes = np.empty(0, np.uint64)
        self._names: Strings = np.empty(0, object)

    @classmethod
    def of(cls, hashes: Hashes, names: Strings) -> Numbering:
        numbering = cls()
        numbering.add(hashes, names.take)
        return numbering

    def __len__(self) -> int:
        return self._count

    @property
    def names(self) -> Strings:
        return self._names[: self._count]

    @property
    def hashes(self) -> Hashes:
        return self._hashes[: self._count]

    def add(self, hashes: Hashes, names_at: Callable[[Ints], Sequence[str] | Strings]) -> Ints:
        """`names_at` is asked only for the indexes of the hashes that are new."""
        numbers, fresh = self.claim(hashes)
        if len(fresh):
            self._names = grown(self._names, self._count)
            self._names[self._count - len(fresh) : self._count] = names_at(fresh)
        return numbers

    def claim(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """With no names kept. Returns the numbers, and the indexes that got new ones."""
        known, (numbers, fresh) = self._count, np.empty((2, len(hashes)), np.int32)
        if 3 * (known + len(hashes)) > 2 * len(self._table):
            table = np.zeros((1 << (3 * (known + len(hashes)) // 2).bit_length(), 2), np.uint64)
            _add(table, self.hashes, 0, *np.empty((2, known), np.int32))
            self._table = table
        count = _add(self._table, hashes, known, numbers, fresh)
        fresh, self._hashes = fresh[: count - known], grown(self._hashes, count)
        self._hashes[known:count], self._count = hashes.take(fresh), count
        return numbers, fresh

    def find(self, hashes: Hashes) -> Ints:
        """−1 stands for a hash that has no number."""
        numbers = np.empty(len(hashes), np.int32)
        _find(self._table, hashes, numbers)
        return numbers


@helper
def _home(table: Hashes, key: np.uint64) -> int:
    return int64(key >> np.uint64(32)) & (len(table) - 1)


@helper
def ask_ahead(table: Hashes, keys: Hashes, index: int) -> None:
    prefetch(table, _home(table, keys[min(index + 12, len(keys) - 1)]), 0)


@helper
def slot_of(table: Hashes, key: np.uint64) -> int:
    """The key's row, or the empty one where it belongs."""
    slot = _home(table, key)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _add(table: Hashes, hashes: Hashes, known: int, numbers: Ints, fresh: Ints) -> int:
    count = known
    for index in range(len(hashes)):
        ask_ahead(table, hashes, index)
        slot = slot_of(table, hashes[index])
        if not table[slot, 1]:
            fresh[count - known] = index
            count += 1
            table[slot, 0], table[slot, 1] = hashes[index], count
        numbers[index] = int64(table[slot, 1]) - 1
    return count


@kernel
def _find(table: Hashes, hashes: Hashes, numbers: Ints) -> None:
    for index in range(len(hashes)):
        ask_ahead(table, hashes, index)
        slot = slot_of(table, hashes[index])
        numbers[index] = int64(table[slot, 1]) - 1 if table[slot, 0] == hashes[index] else -1
