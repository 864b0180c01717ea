"""Records travel in blocks, as parallel lists: a tuple for each would cost as much as its JSON."""

import bisect
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from cdc_stream.errors import BadRecordError
from cdc_stream.transport.decoding.fields import Layout
from cdc_stream.transport.formats.values import Record

BLOCK_RECORDS, BLOCK_BYTES = 256, 1 << 18


@dataclass(frozen=True)
class Origin:
    """The file, sheet or member of an archive that a record came from."""

    name: str
    unit: str = "line"
    """What a record's number counts."""
    layout: Layout | None = None
    """None for a stream, whose fields are judged as it goes."""
    keeps: tuple[str, ...] = ()
    """Fields to pass through unless the user names others."""

    def location(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"


class Block(NamedTuple):
    lines: list[int]
    """Where each record starts."""
    raws: list[bytes]
    values: list[Any]
    origins: list[Origin]
    """A reader leaves this empty, for the survey of its file to fill."""

    @classmethod
    def of_error(cls, name: str, error: object) -> Block:
        """A file that cannot be read, as one bad record."""
        reason = str(error).removeprefix(f"{name}: ")
        return cls([1], [b""], [BadRecordError(reason)], [Origin(name)])

    def of_origin(self, origin: Origin) -> Block:
        return Block(self.lines, self.raws, self.values, [origin] * len(self.raws))

    @property
    def size(self) -> int:
        return sum(map(len, self.raws))


def in_blocks(records: Iterable[Record], most: int = BLOCK_RECORDS) -> Iterator[Block]:
    """If the reading fails, the records before the failure are still given."""
    block, size = Block([], [], [], []), 0
    try:
        for line, raw, value in records:
            block.lines.append(line)
            block.raws.append(raw)
            block.values.append(value)
            size += len(raw)
            if size >= BLOCK_BYTES or len(block.raws) >= most:
                yield block
                block, size = Block([], [], [], []), 0
    except Exception:
        yield block
        raise
    yield block


class Waiting:
    """Records that have been read and are not yet in a batch. Where blocks end does not matter."""

    def __init__(self) -> None:
        self._block = Block([], [], [], [])
        self._size = 0

    def __len__(self) -> int:
        return len(self._block.raws)

    def add(self, block: Block) -> None:
        lines, raws, values, origins = self._block
        lines += block.lines
        raws += block.raws
        values += block.values
        origins += block.origins
        self._size += block.size

    def fill(self, limit: int, room: int) -> bool:
        """Whether they would fill a batch."""
        return len(self) >= limit or self._size >= room

    def take(self, limit: int, room: int) -> tuple[Block, int]:
        """Up to `limit` records, or fewer once they fill `room` bytes; and the room left."""
        lines, raws, values, origins = self._block
        if self._size >= room:
            sizes = list(itertools.accumulate(map(len, raws)))
            limit = min(limit, bisect.bisect_left(sizes, room) + 1)
        self._block = Block(lines[limit:], raws[limit:], values[limit:], origins[limit:])
        del lines[limit:], raws[limit:], values[limit:], origins[limit:]
        before, self._size = self._size, self._block.size
        return Block(lines, raws, values, origins), room - (before - self._size)
