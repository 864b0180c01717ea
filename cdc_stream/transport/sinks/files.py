"""Files and standard output as sinks."""

import csv
import io
import mmap
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json, to_json

from cdc_stream.arrays import PackedBytes
from cdc_stream.errors import CdcError
from cdc_stream.messages import Assignment, DeadLetter
from cdc_stream.settings import Settings, flag
from cdc_stream.transport.decoding.decoder import INPUT
from cdc_stream.transport.records import Rejected, Sink, Target

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".gz", ".zip")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?%?", re.IGNORECASE)
_OVERFLOW = "other_fields"


def output_paths(settings: Settings) -> set[Path]:
    names = (settings.out, settings.events, settings.dead_letters)
    paths = [Path(name).resolve() for name in names if name and name != "-" and "://" not in name]
    regular = [path for path in paths if path.is_file() or not path.exists()]
    if len(set(regular)) < len(regular):
        raise CdcError("--out, --events and --dead-letters each need a file of their own")
    return set(paths)


def file_sink(target: Target) -> Sink:
    kind = target.settings.out_format
    is_csv = kind == "csv" or (kind == "auto" and target.name.lower().endswith(".csv"))
    return CsvSink(target) if is_csv and target.option == "out" else LineSink(target)


class LineSink(Sink):
    """JSON Lines. The file opens at the first write, so a run that fails at once leaves none."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.path = None if target.name == "-" else Path(target.name)
        self.mark = f"out:{self.path.resolve()}" if self.path else ""
        self._stream: BinaryIO | None = None
        self._append = self._sync = self._unsynced = False
        output_paths(target.settings)

    def open(self, *, resumed: bool, durable: bool) -> None:
        self._append, self._sync = resumed, durable
        path, option, settings = self.path, flag(self._target.option), self._target.settings
        if path is None:
            return
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise CdcError(f"{option}: cannot write {path}: {problem}")
        if path.suffix.lower() in _NOT_WRITTEN and settings.out_format == "auto":
            raise CdcError(f"{option}: cannot write {path.suffix}: name it .csv or .jsonl")
        # Replacing a file that the state resumes would lose the answers that it holds.
        if not resumed and path.is_file() and path.stat().st_size:
            if not settings.overwrite:
                raise CdcError(f"{option}: {path} exists; replace it with --overwrite")
            if durable:
                path.write_bytes(b"")  # the state is about to take it as its own

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        if lines.size:
            self._write(lines.data.data)

    def reject(self, rejected: Sequence[Rejected]) -> None:
        for item in rejected:
            record = item.raw.decode(errors="backslashreplace")
            letter = DeadLetter(place=item.location, error=item.reason, record=record)
            self._write(f"{letter.model_dump_json()}\n".encode())

    def flush(self) -> None:
        if self._stream and self._sync and self._unsynced and self.path and self.path.is_file():
            os.fsync(self._stream.fileno())
        self._unsynced = False

    def close(self) -> None:
        self._write(b"")
        if self._stream and self.path:
            self._stream.close()

    def _write(self, data: bytes | memoryview) -> None:
        try:
            if self._stream is None:
                self._stream = self._open()
            self._stream.write(data)
            self._stream.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CdcError(f"cannot write {self.path or 'the output'}: {error.strerror}") from None
        self._unsynced = True

    def _open(self) -> BinaryIO:
        if self.path is None:
            return sys.stdout.buffer
        if self._append and self.path.is_file() and self.path.stat().st_size:
            # A crash may have torn the last line. Its answer is still in the store, and is resent.
            with self.path.open("r+b") as file:
                with mmap.mmap(file.fileno(), 0) as content:
                    whole = self._whole_length(content)
                file.truncate(whole)
        return self.path.open("ab" if self._append else "wb")

    def _whole_length(self, content: mmap.mmap) -> int:
        return content.rfind(b"\n") + 1


class CsvSink(LineSink):
    """The input's columns as they were, then the answer's. An answer's column whose name is
    taken gets the prefix `cdc_`."""

    tabular = True

    def __init__(self, target: Target) -> None:
        """Unless the records are uniform, a last column takes fields that turn up later."""
        super().__init__(target)
        self._uniform = target.uniform
        self._header: list[str] | None = None
        self._inputs: list[str] = []
        self._answers: list[str] = []

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        if not lines.size:
            return
        answers = from_json(b"[" + b",".join(lines.lines()) + b"]")
        text = io.StringIO()
        writer = csv.writer(text)
        if self._header is None:
            writer.writerows(self._begin(answers))
        known = set(self._inputs)
        for answer in answers:
            fields = answer.get(INPUT, {})
            answer["alternatives"] = "; ".join(other["label"] for other in answer["alternatives"])
            row = [*map(fields.get, self._inputs), *map(answer.get, self._answers)]
            if not self._uniform:
                row.append(
                    {name: value for name, value in fields.items() if name not in known} or None
                )
            writer.writerow(map(_cell, row))
        self._write(text.getvalue().encode())

    def _begin(self, answers: list[dict[str, Any]]) -> list[list[Any]]:
        """Settle the columns. Returns the header, unless the file has one."""
        self._write(b"")
        inputs = list({name: None for answer in answers for name in answer.get(INPUT, {})})
        has_id = all(str(answer.get(INPUT, {}).get("id")) == answer["id"] for answer in answers)
        self._answers = [name for name in Assignment.model_fields if name != "id" or not has_id]
        if self._append and self.path and self.path.is_file() and self.path.stat().st_size:
            with self.path.open(encoding="utf-8-sig", newline="") as file:
                self._header = next(csv.reader(file))
            self._uniform = self._header[-1] != _OVERFLOW
            columns = self._header[: len(self._header) - (not self._uniform)]
            self._answers, last = list(Assignment.model_fields), columns[-1].split("cdc_")[-1]
            if last in self._answers:  # an earlier release had fewer fields
                del self._answers[self._answers.index(last) + 1 :]
            before_status = (
                columns[-len(self._answers)] if len(columns) >= len(self._answers) else ""
            )
            if before_status != "cdc_id" and not (before_status == "id" and "id" not in inputs):
                self._answers.remove("id")
            self._inputs = columns[: -len(self._answers)]
            return []
        self._inputs, self._header = inputs, list(inputs)
        for name in self._answers:
            while name in self._header:
                name = f"cdc_{name}"
            self._header.append(name)
        self._header += [_OVERFLOW] * (not self._uniform)
        return [list(map(_cell, self._header))]

    def _whole_length(self, content: mmap.mmap) -> int:
        whole, quotes = 0, 0
        while line := content.readline():
            quotes += line.count(b'"')
            if quotes % 2 == 0 and line.endswith(b"\n"):
                whole = content.tell()
        return whole


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return to_json(value).decode() if isinstance(value, dict | list | bool) else value
