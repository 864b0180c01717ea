"""Files and folders as a source."""

import contextlib
import io
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.blocks import Block
from cdc_stream.transport.formats.detect import BUFFER_BYTES, read_blocks, suffix_of
from cdc_stream.transport.paths import Written
from cdc_stream.transport.records import Chunk, Claims, Reading, Source
from cdc_stream.transport.sources.folders import list_files
from cdc_stream.transport.sources.resuming import Bookmark, Cursor

MANY_BYTES, SHORT_BYTES = 4_000_000, 400


def to_chunk(block: Block, first: int) -> Chunk:
    raws, origins = block.raws, block.origins
    lines = block.lines  # the location outlives the records, and must not hold them
    return Chunk(
        partition=None,
        offsets=range(first, first + len(raws)),
        raws=raws,
        values=block.values,
        location=lambda index: origins[index].location(lines[index]),
        through=first + len(raws) - 1,
        keeps=origins[0].keeps if origins else (),
        layouts=[origin.layout for origin in origins],
    )


class _Start(io.FileIO):
    """A file, up to a size."""

    def __init__(self, name: str, size: int) -> None:
        super().__init__(name)
        self._size = size

    def readinto(self, buffer: Any) -> int | None:
        return super().readinto(memoryview(buffer)[: max(self._size - self.tell(), 0)])

    def readall(self) -> bytes:
        return self.read(max(self._size - self.tell(), 0))


class _File:
    def __init__(
        self, path: Path, document: str | None, settings: Settings, claims: Claims | None
    ) -> None:
        self._path, self._document, self._settings = path, document, settings
        self._stream: io.BufferedReader[io.FileIO] | None = None
        self._bookmark = None
        if claims and path.is_file():
            self._bookmark = Bookmark(path, document, settings, claims)
            self.cursor = self._bookmark.resume(self._open)
        else:
            self.cursor = Cursor(self._open())

    def read(self, limit: int, room: int) -> tuple[Chunk | None, int]:
        first, bookmark = self.cursor.count, self._bookmark
        block, room = self.cursor.take(limit, room)
        chunk = replace(to_chunk(block, first), id_prefix=self._document or "")
        # With nothing new, a file may still have a new name or inode to remember.
        if bookmark and self.cursor.count:
            position = bookmark.position(self.cursor)
            if block.raws or position != bookmark.stored:
                bookmark.stored, name, aliases = position, bookmark.partition, bookmark.aliases
                kept = replace(chunk, partition=name, aliases=aliases, position=position)
                return replace(kept, starts_file=not first, change=bookmark.change), room
        return chunk if block.raws else None, room

    def share_read(self) -> float:
        with contextlib.suppress(OSError, ValueError, ZeroDivisionError):  # a pipe, or closed
            if self._stream:
                return self._stream.raw.tell() / self._path.stat().st_size
        return 0

    def _open(self, size: int = 0) -> Generator[Block]:
        name = str(self._path)
        try:
            file = _Start(name, size) if size else io.FileIO(name)
            with io.BufferedReader(file, BUFFER_BYTES) as stream:
                self._stream = stream
                yield from read_blocks(stream, name, self._settings, document=self._document)
        except (CdcError, OSError) as error:
            reason = (
                f"cannot read {name}: {error.strerror}" if isinstance(error, OSError) else error
            )
            if self._document is None:
                raise CdcError(reason) from None
            # One bad file does not stop its folder.
            yield Block.of_error(name, reason)


class FileSource(Source):
    live, finite = False, True

    def __init__(self, names: Sequence[str], settings: Settings) -> None:
        """Inside a folder, the outputs are passed over."""
        self._settings, written = settings, Written(settings)
        self.files = [file for name in names for file in list_files(Path(name), written)]
        is_table = suffix_of(names[0]) in (".csv", ".tsv") or settings.format in ("csv", "tsv")
        self.uniform = is_table and len(self.files) == 1
        self._file: _File | None = None
        self._again: _File | None = None
        self._files_read = self._unrepeated = 0

    def open(self, claims: Claims | None, transaction: object = None) -> None:
        self._claims = claims

    def share_read(self) -> float:
        file = self._file
        return (self._files_read + (file.share_read() if file else 0)) / len(self.files)

    def is_many_short_records(self) -> bool:
        with contextlib.suppress(OSError):
            path = self.files[0][0] if self.files else Path()
            if path.is_file() and path.stat().st_size >= MANY_BYTES:
                with path.open("rb") as file:
                    return file.read(BUFFER_BYTES).count(b"\n") > BUFFER_BYTES / SHORT_BYTES
        return False

    def read(self, limit: int, wait: float) -> Reading:
        reading, room = Reading(backlog=True), self.batch_bytes
        while limit > 0 and room > 0 and not self.finished:
            if (file := self._file) is None:
                file = _File(*self.files[self._files_read], self._settings, self._claims)
                self._file, self._unrepeated = file, file.cursor.count * self.repeats
                self.answered_before += file.cursor.count
            if self._unrepeated:
                return reading if reading.chunks else self._repeat(limit)
            chunk, room = file.read(limit, room)
            if chunk:
                reading.chunks.append(chunk)
                limit -= len(chunk.raws) or 1
            else:
                self._file, self._files_read = None, self._files_read + 1
                self.finished = self._files_read == len(self.files)
        return reading

    def _repeat(self, limit: int) -> Reading:
        file = self._again or _File(*self.files[self._files_read], self._settings, None)
        chunk, _ = file.read(min(limit, self._unrepeated), self.batch_bytes)
        self._unrepeated = self._unrepeated - len(chunk.raws) if chunk else 0
        self._again = file if self._unrepeated else None
        return Reading([replace(chunk, repeated=True)] if chunk else [], backlog=True)
