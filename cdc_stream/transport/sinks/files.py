"""Files and standard output as sinks."""

import contextlib
import io
import logging
import mmap
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic_core import from_json

from cdc_stream.arrays import PackedBytes
from cdc_stream.errors import CdcError
from cdc_stream.messages import DeadLetter
from cdc_stream.settings import flag
from cdc_stream.transport.records import Rejected, Sink, Target

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".gz", ".zip")
_STDOUT_NAMES = ("-", "/dev/stdout")

_log = logging.getLogger(__name__)


def file_sink(target: Target) -> Sink:
    kind = target.settings.out_format
    is_csv = kind == "csv" or (kind == "auto" and target.name.lower().endswith(".csv"))
    if is_csv and target.option == "out":
        if target.settings.nest:
            raise CdcError("--nest is for JSON: a CSV output has the input's columns already")
        from cdc_stream.transport.sinks.table import CsvSink

        return CsvSink(target)
    return LineSink(target)


class LineSink(Sink):
    """JSON Lines. The file is not touched until `begin`, so a run that fails at once leaves it."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.path = None if target.name == "-" else Path(target.name)
        self.mark = f"out:{self.path.resolve()}" if self.path else ""
        self._file: io.FileIO | None = None
        self._append = self._sync = self._unsynced = self._has_no_reader = False

    def open(self, *, resumed: bool, durable: bool) -> None:
        path, option, settings = self.path, flag(self._target.option), self._target.settings
        if path is None:
            return
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise CdcError(f"{option}: cannot write {path}: {problem}")
        if path.suffix.lower() in _NOT_WRITTEN and settings.out_format == "auto":
            raise CdcError(f"{option}: cannot write {path.suffix}: name it .csv or .jsonl")
        self._sync = durable
        if path.is_file() and path.stat().st_size:
            # Replacing a file that the state resumes would lose the answers that it holds.
            self._append, self.replaces = resumed, not resumed
            if self.replaces and not settings.overwrite:
                raise CdcError(f"{option}: {path} exists; replace it with --overwrite")

    def begin(self) -> None:
        if self._file:
            return
        with self._errors():
            if self.path is None:
                self._file = io.FileIO(sys.stdout.fileno(), "w", closefd=False)
                return
            if self._append:
                self._mend(self.path)
            elif self.replaces:
                # Emptied apart, or ext4 would make the last close wait for all that was written.
                self.path.write_bytes(b"")
            self._file = io.FileIO(self.path, "a")

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        if lines.size:
            self._write(lines.data.data)

    def reject(self, rejected: Sequence[Rejected]) -> None:
        for item in rejected:
            record = item.raw.decode(errors="backslashreplace")
            letter = DeadLetter(place=item.location, error=item.reason, record=record)
            self._write(f"{letter.model_dump_json()}\n".encode())
            if self._has_no_reader:
                super().reject([item])

    def flush(self) -> None:
        if self._file and self._sync and self._unsynced and self.path and self.path.is_file():
            with self._errors():
                os.fsync(self._file.fileno())
        self._unsynced = False

    def close(self) -> None:
        if self._file:
            with self._errors():
                self._file.close()

    def _write(self, data: bytes | memoryview) -> None:
        self.begin()
        assert self._file
        if self._has_no_reader:
            return
        file, written, self._unsynced = self._file.fileno(), 0, True
        with self._errors():
            before = os.fstat(file).st_size
            try:
                while written < len(data):
                    written += os.write(file, data[written:])
            except OSError:
                # The whole batch will be resent, so the part that fitted is taken back.
                if written and os.fstat(file).st_size == before + written:
                    os.ftruncate(file, before)
                raise

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        target = self._target
        try:
            yield
        except OSError as error:
            if not (isinstance(error, BrokenPipeError) and target.name in _STDOUT_NAMES):
                raise CdcError(
                    f"{flag(target.option)}: cannot write {self.path or 'standard output'}: "
                    f"{error.strerror}"
                ) from None
            if target.option == "out":  # as in `| head`, which has all that it wants
                raise
            self._has_no_reader = True
            if target.settings.out not in _STDOUT_NAMES:
                _log.warning("%s: its reader has left; the answers go on", flag(target.option))

    def _mend(self, path: Path) -> None:
        """A crash may have torn the last line, whose answer is still in the store and is resent.
        A whole one may only lack its line feed, as editors save it."""
        with path.open("r+b", buffering=0) as file:
            with mmap.mmap(file.fileno(), 0) as content:
                start = self._last_line(content)
                last = content[start:]
            if last and self._is_torn(last):
                file.truncate(start)
            elif last:
                file.seek(0, os.SEEK_END)
                file.write(b"\n")

    def _last_line(self, content: mmap.mmap) -> int:
        """Where the line that has no end starts."""
        return content.rfind(b"\n") + 1

    def _is_torn(self, line: bytes) -> bool:
        try:
            from_json(line)
        except ValueError:
            return line.startswith((b"{", b"\0"))  # a power cut can leave zeros
        return False
