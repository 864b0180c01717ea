"""Files and folders as a source. The store keeps how far each file was answered, with a hash of
its records so far: a match resumes there, and a mismatch is a new source."""

import contextlib
import io
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from xxhash import xxh3_64

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.blocks import Block, Waiting
from cdc_stream.transport.formats.detect import BUFFER_BYTES, BY_SUFFIX, read_blocks, suffix_of
from cdc_stream.transport.paths import Written
from cdc_stream.transport.records import Chunk, Claims, Reading, Source

MAX_BATCH_BYTES = 6_000_000


def to_chunk(block: Block, first: int, partition: str | None) -> Chunk:
    raws, origins = block.raws, block.origins
    lines = block.lines  # the location outlives the records, and must not hold them
    return Chunk(
        partition=partition,
        offsets=range(first, first + len(raws)),
        raws=raws,
        values=block.values,
        location=lambda index: origins[index].location(lines[index]),
        through=first + len(raws) - 1,
        keeps=origins[0].keeps,
        layouts=[origin.layout for origin in origins],
    )


class _File:
    _count: int

    def __init__(
        self, path: Path, document: str | None, settings: Settings, claims: Claims | None
    ) -> None:
        self._path, self._document, self._settings = path, document, settings
        self._partition = f"file:{path.resolve()}" if claims and path.is_file() else None
        self._stream: io.BufferedReader[io.FileIO] | None = None
        self._start()
        if claims and self._partition:
            claims.claim([self._partition])
            if position := claims.position(self._partition):
                count = int(position.split()[0])
                while (left := count - self._count) and self.read(min(4096, left))[0]:
                    pass
                if self._position() != position:
                    self._start()
            claims.settle(self._partition, self._count - 1)

    def _start(self) -> None:
        self._blocks, self._waiting = self._open(), Waiting()
        self._count, self._hash = 0, xxh3_64()

    def read(self, limit: int, room: int = MAX_BATCH_BYTES) -> tuple[Chunk | None, int]:
        while not self._waiting.fill(limit, room) and (more := next(self._blocks, None)):
            self._waiting.add(more)
        block, room = self._waiting.take(limit, room)
        if not block.raws:
            return None, room
        first, self._count = self._count, self._count + len(block.raws)
        position = None
        if self._partition:
            self._hash.update(b"\n".join([*block.raws, b""]))
            position = self._position()
        chunk = to_chunk(block, first, self._partition)
        return replace(chunk, position=position, id_prefix=self._document or ""), room

    def share_read(self) -> float:
        with contextlib.suppress(OSError, ValueError, ZeroDivisionError):  # a pipe, or closed
            if self._stream:
                return self._stream.raw.tell() / self._path.stat().st_size
        return 0

    def _position(self) -> bytes:
        return f"{self._count} {self._hash.hexdigest()}".encode()

    def _open(self) -> Generator[Block]:
        name = str(self._path)
        try:
            with io.BufferedReader(io.FileIO(name), BUFFER_BYTES) as self._stream:
                yield from read_blocks(self._stream, name, self._settings, document=self._document)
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
        self.files = [file for name in names for file in _list(Path(name), written)]
        is_table = suffix_of(names[0]) in (".csv", ".tsv") or settings.format in ("csv", "tsv")
        self.uniform = is_table and len(names) == 1
        self._file: _File | None = None
        self._files_read = 0

    def open(self, claims: Claims | None, transaction: object = None) -> None:
        self._claims = claims

    def share_read(self) -> float:
        file = self._file
        return (self._files_read + (file.share_read() if file else 0)) / len(self.files)

    def read(self, limit: int, wait: float) -> Reading:
        reading, room = Reading(backlog=True), MAX_BATCH_BYTES
        while limit > 0 and room > 0 and not self.finished:
            file = self._file or _File(*self.files[self._files_read], self._settings, self._claims)
            chunk, room = file.read(limit, room)
            if chunk:
                reading.chunks.append(chunk)
                self._file, limit = file, limit - len(chunk.raws)
            else:
                self._file, self._files_read = None, self._files_read + 1
                self.finished = self._files_read == len(self.files)
        return reading


def _list(path: Path, written: Written) -> list[tuple[Path, str | None]]:
    if not path.is_dir():
        if not path.exists():
            raise CdcError(f"{path}: there is no such file or folder")
        return [(path, None)]
    depth = len(path.parts)
    files: list[tuple[Path, str | None]] = [
        (file, "/".join(file.parts[depth:]).encode(errors="replace").decode())
        for file in sorted(path.rglob("*"), key=lambda file: file.parts)
        if (suffix_of(file.name) in BY_SUFFIX or not file.suffix[1:].isalpha())
        and not any(part.startswith(".") for part in file.parts[depth:])
        and file.is_file()
        and not written.passes_over(file)
    ]
    if not files:
        raise CdcError(f"{path} holds no file that can be read: {' '.join(BY_SUFFIX)}")
    return files
