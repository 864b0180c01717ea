"""Answers as CSV. A file whose header lacks a column is rewritten with a wider one."""

import csv
import io
import mmap
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from pydantic_core import from_json

from cdc_stream.arrays import PackedBytes
from cdc_stream.errors import CdcError
from cdc_stream.transport.records import Target
from cdc_stream.transport.sinks.columns import Columns
from cdc_stream.transport.sinks.files import LineSink


class CsvSink(LineSink):
    tabular = True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._overflows = not target.uniform
        self._columns: Columns | None = None
        csv.field_size_limit(2**31 - 1)

    def open(self, *, resumed: bool, durable: bool) -> None:
        super().open(resumed=resumed, durable=durable)
        if self._append and self.path:
            with self._errors(), _text(self.path, "r") as file:
                self._columns = Columns.of_header(next(csv.reader(file), []))
            if self._columns is None:
                raise CdcError(
                    f"--out: the state resumes {self.path}, which no longer has the header that it "
                    "was written with: move it away, or name another file"
                )

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        if not lines.size:
            return
        answers = from_json(b"[" + b",".join(lines.lines()) + b"]")
        text = io.StringIO()
        writer = csv.writer(text)
        if (old := self._columns) is None:
            old = self._columns = Columns.of_answers(answers, overflows=self._overflows)
            writer.writerow(old.header())
        elif (wider := old.widened(answers, overflows=self._overflows)) != old:
            self._widen(old, wider)
        writer.writerows((self._columns or old).rows(answers))
        self._write(text.getvalue().encode())

    def _widen(self, old: Columns, wider: Columns) -> None:
        if not (self.path and self.path.is_file()):
            if set(wider.leading) - {*old.leading, wider.id}:
                raise CdcError("--out: a later table has more columns: name a file, not a pipe")
            return
        path = self.path.resolve()
        with self._errors(), tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with _text(path, "r") as source, _text(draft, "w") as copy:
                rows, writer = csv.reader(source), csv.writer(copy)
                next(rows)
                writer.writerow(wider.header())
                writer.writerows(wider.moved(row, old) for row in rows if row)
                copy.flush()
                os.fsync(copy.fileno())
            shutil.copymode(path, draft)
            self.close()  # Windows replaces no file that is open
            draft.replace(path)
            self._file, self._columns = io.FileIO(path, "a"), wider

    def _last_line(self, content: mmap.mmap) -> int:
        start, quotes = 0, 0
        while line := content.readline():
            quotes += line.count(b'"')
            if quotes % 2 == 0 and line.endswith(b"\n"):
                start = content.tell()
        return start

    def _is_torn(self, line: bytes) -> bool:
        assert self._columns
        cells = next(csv.reader(io.StringIO(line.decode(errors="replace"), newline="")))
        return line.count(b'"') % 2 == 1 or len(cells) < len(self._columns.header())


def _text(path: Path, mode: str) -> TextIO:
    encoding = "utf-8-sig" if mode == "r" else "utf-8"
    return io.TextIOWrapper(path.open(f"{mode}b"), encoding, "surrogateescape", newline="")
