"""Where a file goes on. The store keeps how far it was answered, with a hash of its records so
far, under its path and under its inode: an editor keeps the one, and a rename the other."""

import logging
import os
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json, to_json
from xxhash import xxh3_64, xxh3_64_intdigest

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.blocks import Block, Waiting
from cdc_stream.transport.records import Change, Claims
from cdc_stream.transport.sources.samples import record_hashes, sampled

_SKIPPED_RECORDS, _SKIPPED_BYTES = 4096, 6_000_000

type Blocks = Callable[[int], Iterator[Block]]
"""Reads the file up to a size."""

_log = logging.getLogger(__name__)


class Position(NamedTuple):
    """Format 1 has only the first two."""

    records: int
    digest: str
    size: int = 0
    modified: int = 0
    inode: int = 0
    options: str = ""
    """Those that name fields, and…"""
    fields: str = ""
    """…the fields that were read with them."""
    document: str | None = None
    """For a file that is one document, with its path in a folder as its id."""
    changed: bool = False
    """It was read from its start again."""
    samples: Sequence[tuple[int, int]] = ()
    """The least hashes of its records, each with how many documents the state had before it."""

    @classmethod
    def decode(cls, stored: bytes) -> Position:
        if stored.startswith(b"["):
            return cls(*from_json(stored))
        records, digest = stored.decode().split()
        return cls(int(records), digest)


class Cursor:
    """One pass over a file's records."""

    def __init__(self, blocks: Iterator[Block], settings: Settings | None = None) -> None:
        """With `settings`, it keeps what a position needs."""
        self._blocks, self._waiting = blocks, Waiting()
        self._settings, self.hash, self.count = settings, xxh3_64(), 0
        self.fields, self.first_id, self.samples = "", None, list[int]()

    def take(self, limit: int, room: int) -> tuple[Block, int]:
        while not self._waiting.fill(limit, room) and (more := next(self._blocks, None)):
            self._waiting.add(more)
        block, room = self._waiting.take(limit, room)
        if self._settings and block.raws:
            self.hash.update(b"\n".join([*block.raws, b""]))
            self.samples = sampled(self.samples, block, self._settings)
            if not self.count:
                layout, value = block.origins[0].layout, block.values[0]
                self.fields = layout.summary.partition("; time:")[0] if layout else ""
                self.first_id = value.get("id") if isinstance(value, dict) else None
        self.count += len(block.raws)
        return block, room

    def skip(self, count: int) -> array[int]:
        """Returns each record's hash."""
        hashes = array("Q")
        while raws := self.take(min(count - self.count, _SKIPPED_RECORDS), _SKIPPED_BYTES)[0].raws:
            hashes.extend(map(xxh3_64_intdigest, raws))
        return hashes

    def is_at(self, position: Position) -> bool:
        return (self.count, self.hash.hexdigest()) == position[:2]


class Bookmark:
    def __init__(
        self, path: Path, document: str | None, settings: Settings, claims: Claims
    ) -> None:
        self._settings, self._claims = settings, claims
        self._path, self._document, self._stat = path, document, os.stat(path)
        self._options = repr((settings.text_field, settings.id_field, settings.format))
        self.partition, self.aliases = f"file:{path.resolve()}", [f"inode:{self._stat.st_ino}"]
        self.stored: bytes | None = None
        self.change: Change | None = None
        self._since: dict[int, int] = {}

    def position(self, cursor: Cursor) -> bytes:
        file = self._stat.st_size, self._stat.st_mtime_ns, self._stat.st_ino
        document = self._document if cursor.first_id == self._document else None
        digest = cursor.hash.hexdigest()
        position = Position(cursor.count, digest, *file, self._options, cursor.fields, document)
        seen = self._claims.seen()
        samples = [(own, self._since.setdefault(own, seen)) for own in cursor.samples]
        return to_json(position._replace(changed=bool(self.change), samples=samples))

    def resume(self, blocks: Blocks) -> Cursor:
        """What is written after this waits for the next run, so no line is read in two halves."""
        claims = self._claims
        claims.claim([self.partition], self.aliases[0])
        self.stored = claims.position(self.partition)
        known = [Position.decode(self.stored)] if self.stored else []
        moved = claims.position(self.aliases[0])
        if moved and moved != self.stored and self._may_be(Position.decode(moved)):
            known.append(Position.decode(moved))
        self._since = {own: since for old in known for own, since in old.samples}
        matches = (self._match(old, blocks) for old in sorted(known, key=lambda p: -p.records))
        cursor = next(filter(None, matches), None)
        if cursor and self.stored and (old := Position.decode(self.stored)).inode:
            # An editor has freed the old inode, and the next file to get it is not this one.
            is_replaced = old.inode != self._stat.st_ino and cursor.count == old.records
            self.aliases += [f"inode:{old.inode}"] * is_replaced
        # A run that was cut short may have left more of the changed file to go through.
        if any(old.changed and old.size == self._stat.st_size for old in known):
            self.change = Change(str(self._path), None)
        if cursor is None and self.stored:
            self.change = Change(str(self._path), self._oldest_repeated(known[0], blocks))
            _log.warning(
                "%s has changed or been replaced since it was answered: reading all of it",
                self._path,
            )
        cursor = cursor or Cursor(blocks(self._stat.st_size), self._settings)
        claims.settle(self.partition, cursor.count - 1)
        return cursor

    def _oldest_repeated(self, old: Position, blocks: Blocks) -> int | None:
        """A few alike are no repeat: a log has the same lines every day."""
        since, repeated = dict(old.samples), set[int]()
        for block in blocks(self._stat.st_size):
            repeated |= record_hashes(block, self._settings) & since.keys()
        return min(since[own] for own in repeated) if len(repeated) > len(since) // 4 else None

    def _may_be(self, old: Position) -> bool:
        """A deleted file's inode is soon given to a new one, which may hold the same short text."""
        is_untouched = (old.size, old.modified) == (self._stat.st_size, self._stat.st_mtime_ns)
        has_its_id = old.document in (None, self._document) and old.inode == self._stat.st_ino
        return has_its_id and (is_untouched or old.size < self._stat.st_size)

    def _match(self, old: Position, blocks: Blocks) -> Cursor | None:
        cursor = Cursor(blocks(self._stat.st_size), self._settings)
        hashes = cursor.skip(old.records)
        if not cursor.is_at(old):
            if not 0 < old.size < self._stat.st_size:
                return None
            # If it has only grown, then cut to its old size it gives the records that it gave.
            cut, earlier = Cursor(blocks(old.size), self._settings), array("Q")
            with suppress(CdcError):
                earlier = cut.skip(old.records)
            pairs = enumerate(zip(earlier, hashes, strict=False))
            same = next((at for at, (then, now) in pairs if then != now), len(hashes))
            if not (same and cut.is_at(old)):
                return None
            _log.warning("%s: its end was half written when read, and is read again", self._path)
            cursor = Cursor(blocks(self._stat.st_size), self._settings)
            cursor.skip(same)
        if old.fields and old.options != self._options and old.fields != cursor.fields:
            raise CdcError(
                f"the state has learnt {self._path} from other fields ({old.fields}) than these "
                f"({cursor.fields}): to start again, use another --state or --namespace"
            )
        return cursor
