"""Records travel in blocks, as parallel lists: a tuple for each would cost as much as its JSON."""

import bisect
import itertools
from typing import Any, NamedTuple

from cdc_stream.transport.formats.values import Record


class Block(NamedTuple):
    lines: list[int]
    """Where each record starts."""
    raws: list[bytes]
    values: list[Any]

    @classmethod
    def of(cls, record: Record) -> Block:
        return cls([record[0]], [record[1]], [record[2]])

    @property
    def size(self) -> int:
        return sum(map(len, self.raws))


class Waiting:
    """Records that have been read and are not yet in a batch. Where blocks end does not matter."""

    def __init__(self) -> None:
        self._block = Block([], [], [])
        self._size = 0

    def __len__(self) -> int:
        return len(self._block.raws)

    def add(self, block: Block) -> None:
        lines, raws, values = self._block
        lines += block.lines
        raws += block.raws
        values += block.values
        self._size += block.size

    def fill(self, limit: int, room: int) -> bool:
        """Whether they would fill a batch."""
        return len(self) >= limit or self._size >= room

    def take(self, limit: int, room: int) -> tuple[Block, int]:
        """Up to `limit` records, or fewer once they fill `room` bytes; and the room left."""
        lines, raws, values = self._block
        if self._size >= room:
            sizes = list(itertools.accumulate(map(len, raws)))
            limit = min(limit, bisect.bisect_left(sizes, room) + 1)
        self._block = Block(lines[limit:], raws[limit:], values[limit:])
        del lines[limit:], raws[limit:], values[limit:]
        before, self._size = self._size, self._block.size
        return Block(lines, raws, values), room - (before - self._size)
