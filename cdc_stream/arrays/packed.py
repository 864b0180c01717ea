"""Many short strings as one array of bytes, which is picked from with no Python object for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from cdc_stream.arrays.growing import Column
from cdc_stream.arrays.jit import Hashes, Ints, kernel
from cdc_stream.arrays.machine import copy_bytes
from cdc_stream.arrays.rows import starts_of

_SHORT = 64


class PackedBytes(NamedTuple):
    """String p is `data[starts[p]:starts[p + 1]]`. Lines and texts each end in a line feed."""

    data: Ints
    starts: Ints

    @classmethod
    def of(cls, pieces: Sequence[bytes]) -> PackedBytes:
        data = np.frombuffer(bytearray().join(pieces), np.uint8)
        return cls(data, starts_of(list(map(len, pieces))))

    @classmethod
    def of_lines(cls, lines: Sequence[bytes]) -> PackedBytes:
        return cls.of_joined(b"\n".join([*lines, b""]))

    @classmethod
    def of_joined(cls, joined: Ints | bytes) -> PackedBytes:
        data = np.frombuffer(bytearray(memoryview(joined)), np.uint8)
        return cls(data, np.append(0, np.flatnonzero(data == ord("\n")) + 1))

    @classmethod
    def of_texts(cls, texts: Sequence[str] | np.ndarray) -> PackedBytes:
        return cls.of_joined("\n".join([*texts, ""]).encode())

    @classmethod
    def stack(cls, parts: Sequence[PackedBytes]) -> PackedBytes:
        if len(parts) < 2:
            return parts[0] if parts else cls.of([])
        starts, filled = [parts[0].starts[:1]], 0
        for part in parts:
            starts.append(part.starts[1:] + filled)
            filled += len(part.data)
        return cls(np.concatenate([part.data for part in parts]), np.concatenate(starts))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def take(self, indexes: Ints) -> PackedBytes:
        indexes = np.asarray(indexes, np.int32)
        starts = np.empty(len(indexes) + 1, np.int64)
        _place(self.starts, indexes, starts)
        data = np.empty(starts[-1], np.uint8)
        _gather(self, indexes, starts, data)
        return PackedBytes(data, starts)

    def cut(self, first: int, end: int) -> PackedBytes:
        starts = self.starts[first : end + 1]
        return PackedBytes(self.data[starts[0] : starts[-1]], starts - starts[0])

    def lines(self) -> list[bytes]:
        return self.data.tobytes().split(b"\n")[:-1]

    def hashes(self) -> Hashes:
        """Of texts, as `hashes_of` gives them."""
        return np.fromiter(map(xxh3_64_intdigest, self.lines()), np.uint64, self.size)

    def texts(self, indexes: Ints | None = None) -> list[str]:
        data = self.data if indexes is None else self.take(indexes).data
        return str(data.data, "utf-8").split("\n")[:-1]


class GrowingTexts:
    def __init__(self) -> None:
        self._data, self._starts = Column(np.uint8), Column(np.int64)
        self._starts.append([0])

    def append(self, pieces: PackedBytes) -> None:
        self._starts.append(pieces.starts[1:] + len(self._data.values))
        self._data.append(pieces.data)

    def take(self, indexes: Ints) -> PackedBytes:
        return PackedBytes(self._data.values, self._starts.values).take(indexes)


@kernel
def _place(old: Ints, indexes: Ints, starts: Ints) -> None:
    starts[0] = filled = 0
    for number, index in enumerate(indexes):
        filled += old[np.uint32(index + 1)] - old[np.uint32(index)]
        starts[number + 1] = filled


@kernel
def _gather(pieces: PackedBytes, indexes: Ints, starts: Ints, data: Ints) -> None:
    for number, index in enumerate(indexes):
        at, to = pieces.starts[np.uint32(index)], starts[number]
        count = starts[number + 1] - to
        # A copy of a fixed size needs no call. What it spills is overwritten by the next pieces.
        if count <= _SHORT and to + _SHORT <= len(data) and at + _SHORT <= len(pieces.data):
            copy_bytes(data, to, pieces.data, at, _SHORT)
        else:
            copy_bytes(data, to, pieces.data, at, count)
