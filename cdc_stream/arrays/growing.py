"""Arrays and numberings that grow with the stream."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cdc_stream.arrays.jit import Ints


def grown(array: NDArray[Any], size: int, fill: Any = 0) -> NDArray[Any]:
    """The array with room for at least `size` rows."""
    if size <= len(array):
        return array
    larger = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill != 0:
        larger[len(array) :] = fill
    return larger


class Column:
    """An array that grows at its end and is dropped from its start."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._cells: NDArray[Any] = np.empty(0, dtype)
        self._first = self._end = 0

    @property
    def values(self) -> NDArray[Any]:
        """A view that stays valid: cells are never moved in place."""
        return self._cells[self._first : self._end]

    def append(self, values: NDArray[Any] | Sequence[Any]) -> None:
        if self._end + len(values) > len(self._cells):
            live = self.values
            self._cells = np.empty(2 * (len(live) + len(values)), live.dtype)
            self._cells[: len(live)] = live
            self._first, self._end = 0, len(live)
        self._cells[self._end : self._end + len(values)] = values
        self._end += len(values)

    def drop(self, count: int) -> None:
        self._first += count


class Numbering:
    """Numbers strings from zero, in order of first appearance."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(itertools.count().__next__)
        self._names: NDArray[np.object_] = np.empty(0, object)

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def names(self) -> NDArray[np.object_]:
        return self._names[: len(self)]

    def add(self, names: Sequence[str]) -> Ints:
        known = len(self)
        numbers = np.fromiter(map(self._numbers.__getitem__, names), np.int32, len(names))
        if len(self) > known:
            fresh = np.flatnonzero(numbers >= known)
            self._names = grown(self._names, len(self))
            self._names[numbers[fresh]] = list(map(names.__getitem__, fresh.tolist()))
        return numbers

    def find(self, names: Sequence[str]) -> Ints:
        """−1 stands for a string that has no number."""
        return look_up(self._numbers, names)


def look_up(numbers: dict[Any, int], keys: Sequence[Any]) -> Ints:
    """−1 stands for a missing key."""
    return np.fromiter(map(numbers.get, keys, itertools.repeat(-1)), np.int32, len(keys))
