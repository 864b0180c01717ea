"""Arrays that grow with the stream."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cdc_stream.arrays.machine import CACHE_LINE

_LARGE_BYTES, _PAGED_BYTES = 1 << 20, 3 << 20
_UNVIEWED = 2
"""The references to a column's cells: its own, and that of the call that counts them."""


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """It starts on a cache line, so that a row of that size never lies across two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    cells = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -cells.ctypes.data % CACHE_LINE
    return cells[skip : skip + size].view(dtype).reshape(shape)


def grown(array: NDArray[Any], size: int, fill: Any = 0) -> NDArray[Any]:
    """The array with room for at least `size` rows."""
    if size <= len(array):
        return array
    zeros = aligned_zeros if array.ndim > 1 else np.zeros
    larger: NDArray[Any] = zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill != 0:
        larger[len(array) :] = fill
    return larger


class Column:
    """An array that grows at its end and is dropped from its start."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._cells: NDArray[Any] = np.empty(0, dtype)
        self._first = self._end = 0

    @classmethod
    def of(cls, values: NDArray[Any]) -> Column:
        column = cls(values.dtype)
        column._cells = values[:0].copy()  # a cell may be a row
        column.append(values)
        return column

    @property
    def values(self) -> NDArray[Any]:
        """A view that stays valid: cells are moved in place only while there is none."""
        return self._cells[self._first : self._end]

    def append(self, values: NDArray[Any] | Sequence[Any]) -> None:
        count = self._end - self._first
        # Dropped cells hold memory until the rest are moved. Each view is one more reference.
        is_wasteful = (
            16 * self._first > count and self._first * self._cells.strides[0] > _LARGE_BYTES
        )
        is_full = 4 * self._first > count and self._end + len(values) > len(self._cells)
        is_own = self._cells.base is None and sys.getrefcount(self._cells) <= _UNVIEWED
        if is_own and (is_wasteful or is_full):
            self._cells[:count] = self.values
            self._first, self._end = 0, count
        if self._end + len(values) > len(self._cells):
            live = self.values
            needed = count + len(values)
            # Room that is not yet written costs nothing, in an array with pages of its own.
            is_large = needed * self._cells.strides[0] > _PAGED_BYTES and live.dtype != object
            size = 8 * needed if is_large and not self._first else 2 * needed
            self._cells = np.empty((size, *live.shape[1:]), live.dtype)
            self._cells[:count] = live
            self._first, self._end = 0, count
        self._cells[self._end : self._end + len(values)] = values
        self._end += len(values)

    def drop(self, count: int) -> None:
        self._first += count
