"""What a reader is given: a file's bytes, already unpacked, and what is known of it."""

import codecs
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any

import webencodings

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings

BUFFER_BYTES = 1 << 18
MAX_COPIED_BYTES = 4_000_000_000

_WITHOUT_MARK = {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}
"""The codecs that drop a byte-order mark."""

type Stream = io.BufferedReader[Any]


@dataclass
class File:
    name: str
    settings: Settings
    stream: Stream
    reopen: Callable[[], Stream] | None
    """Gives the bytes from their start again. A pipe has none."""
    document: str | None = None
    """In a folder or an archive, the id that a text file takes as one document."""
    is_packed: bool = False
    in_archive: bool = False
    start: bytes = field(init=False)
    _is_read: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        self.start = self.stream.peek(BUFFER_BYTES)

    @property
    def is_pipe(self) -> bool:
        return self.reopen is None

    @property
    def limit(self) -> int:
        return self.settings.max_record_bytes

    @cached_property
    def encoding(self) -> str:
        try:
            named = codecs.lookup(self.settings.encoding).name
            b"a".decode(named, "replace")  # refuses such codecs as hex
        except LookupError:
            raise CdcError(f"--encoding: '{self.settings.encoding}' is not known") from None
        if named != "utf-8":
            return named
        return _WITHOUT_MARK[webencodings.decode(self.start[:2], named)[1].name]

    @cached_property
    def opening(self) -> str:
        """The start as text, for telling the format."""
        return self.start.decode(self.encoding, "replace").lstrip()

    def bytes(self) -> Stream:
        """From the start, each time that it is called."""
        if self._is_read and self.reopen:
            self.stream = self.reopen()
        self._is_read = True
        return self.stream

    def text(self, newline: str | None = None) -> io.TextIOWrapper:
        return _BorrowedText(self.bytes(), self.encoding, errors_for(self.encoding), newline)

    def seekable(self, most: int | None = None) -> IO[Any]:
        """For formats that end in an index. What is piped or packed goes to a scratch file."""
        stream, most = self.bytes(), most or MAX_COPIED_BYTES
        if not (self.is_pipe or self.is_packed):
            return stream
        import tempfile

        copy = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as its reader)
        while data := stream.read(BUFFER_BYTES):
            if copy.write(data) and copy.tell() > most:
                raise CdcError(f"{self.name} is over {most:,} bytes: name it as a plain file")
        copy.seek(0)
        return copy


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """The bytes are the source's to close, and may be read again."""


def errors_for(encoding: str) -> str:
    """Bad bytes are carried along, so that only their record is refused. In UTF-16 they are
    half of an emoji."""
    return "replace" if encoding.startswith("utf-16") else "surrogateescape"
