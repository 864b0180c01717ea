"""Files and folders as a source. The store keeps how far each file was answered, with a hash of
its records so far: a match resumes there, and a mismatch is a new source."""

import contextlib
import io
from collections.abc import Generator, Iterable
from pathlib import Path

from xxhash import xxh3_64

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.blocks import Block, Waiting
from cdc_stream.transport.formats.detect import BUFFER_BYTES, BY_SUFFIX, read_blocks, suffix_of
from cdc_stream.transport.formats.feed import FEED_FIELDS, FeedEntry
from cdc_stream.transport.records import Chunk, Claims, Reading, Source

MAX_BATCH_BYTES = 6_000_000


def to_chunk(name: str, block: Block, first: int, **details: object) -> Chunk:
    lines, raws, values = block
    unit = "item" if suffix_of(name) == ".json" or isinstance(raws[0], FeedEntry) else "line"
    return Chunk(
        offsets=range(first, first + len(raws)),
        raws=raws,
        values=values,
        location=lambda index: f"{name}, {unit} {lines[index]}",
        through=first + len(raws) - 1,
        keeps=FEED_FIELDS if isinstance(raws[0], FeedEntry) else (),
        **details,  # type: ignore[arg-type]
    )


class _File:
    def __init__(
        self, path: Path, document: str | None, settings: Settings, claims: Claims | None
    ) -> None:
        self._path, self._document, self._settings = path, document, settings
        self._partition = f"file:{path.resolve()}" if claims and path.is_file() else None
        self._stream: io.BufferedReader[io.FileIO] | None = None
        self._count, self._hash = 0, xxh3_64()
        self._blocks, self._waiting = self._open(), Waiting()
        if claims and self._partition:
            claims.claim([self._partition])
            if position := claims.position(self._partition):
                count = int(position.split()[0])
                while (
                    self._count < count
                    and self.read(min(4096, count - self._count), MAX_BATCH_BYTES)[0]
                ):
                    pass
                if self._position() != position:
                    self._start()
            claims.settle(self._partition, self._count - 1)

    def read(self, limit: int, room: int) -> tuple[Chunk | None, int]:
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
        details = {
            "partition": self._partition,
            "position": position,
            "id_prefix": self._document or "",
        }
        return to_chunk(str(self._path), block, first, **details), room

    def share_read(self) -> float:
        with contextlib.suppress(OSError, ValueError, ZeroDivisionError):  # a pipe, or closed
            if self._stream:
                return self._stream.raw.tell() / self._path.stat().st_size
        return 0

    def _position(self) -> bytes:
        return f"{self._count} {self._hash.hexdigest()}".encode()

    def _start(self) -> None:
        self._blocks, self._waiting = self._open(), Waiting()
        self._count, self._hash = 0, xxh3_64()

    def _open(self) -> Generator[Block]:
        try:
            try:
                stream = io.BufferedReader(io.FileIO(self._path), BUFFER_BYTES)
            except OSError as error:
                raise CdcError(f"cannot read {self._path}: {error.strerror}") from None
            self._stream = stream
            with stream:
                yield from read_blocks(
                    stream, str(self._path), self._settings, document=self._document
                )
        except CdcError as error:
            if self._document is None:
                raise
            # One bad file does not stop its folder.
            yield Block([1], [b""], [BadRecordError(str(error))])


class FileSource(Source):
    live = False

    def __init__(
        self,
        paths: Iterable[Path],
        settings: Settings,
        claims: Claims | None,
        outputs: Iterable[Path] = (),
    ) -> None:
        """Without `claims` nothing is resumed. `outputs` are passed over inside a folder."""
        self.files = [
            file for path in paths for file in _list(path, {out.resolve() for out in outputs})
        ]
        self._waiting = (_File(path, document, settings, claims) for path, document in self.files)
        self._file: _File | None = None
        self._files_read = 0

    def share_read(self) -> float:
        file = self._file
        return (self._files_read + (file.share_read() if file else 0)) / len(self.files)

    def read(self, limit: int, wait: float) -> Reading:
        reading, room = Reading(backlog=True), MAX_BATCH_BYTES
        while limit > 0 and room > 0 and not self.finished:
            self._file = self._file or next(self._waiting, None)
            if self._file is None:
                self.finished = True
                break
            chunk, room = self._file.read(limit, room)
            if chunk is None:
                self._file = None
                self._files_read += 1
            else:
                reading.chunks.append(chunk)
                limit -= len(chunk.raws)
        return reading


def _list(path: Path, outputs: set[Path]) -> list[tuple[Path, str | None]]:
    if not path.is_dir():
        if not path.exists():
            raise CdcError(f"{path}: there is no such file or folder")
        if path.resolve() in outputs:
            raise CdcError(f"{path} is both the input and an output")
        return [(path, None)]
    depth, output_names = len(path.parts), {output.name for output in outputs}
    files: list[tuple[Path, str | None]] = [
        (file, "/".join(file.parts[depth:]).encode(errors="replace").decode())
        for file in sorted(path.rglob("*"), key=lambda file: file.parts)
        if (suffix_of(file.name) in BY_SUFFIX or not file.suffix[1:].isalpha())
        and not any(part.startswith(".") for part in file.parts[depth:])
        and file.is_file()
        and not (file.name in output_names and file.resolve() in outputs)
    ]
    if not files:
        raise CdcError(f"{path} holds no file that can be read: {' '.join(BY_SUFFIX)}")
    return files
