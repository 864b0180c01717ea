"""CSV and TSV as spreadsheets save them: any usual delimiter, and perhaps a title on top."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.transport.decoding.columns import PROSE_WORDS, words_in
from cdc_stream.transport.decoding.names import TEXTS, plain
from cdc_stream.transport.formats.blocks import BLOCK_RECORDS, Block, in_blocks
from cdc_stream.transport.formats.file import File
from cdc_stream.transport.formats.headers import (
    HEADER_ROWS,
    Header,
    find_header,
    is_furniture,
    no_header,
)
from cdc_stream.transport.formats.survey import surveyed
from cdc_stream.transport.formats.values import NOT_UTF8, Record, text_value, to_raw, too_large

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*$')
_JUDGED_CHARACTERS = 100_000
_FENCE = ["```"]


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    is_spaced: bool
    """Whether a space follows the delimiter, as when a table is typed."""
    width: int = 0


@dataclass(frozen=True)
class _Top:
    """A table's first lines, as one delimiter splits them."""

    dialect: _Dialect
    header: Header
    lines: int
    """Up to the header's end."""
    below: list[list[str]]

    @property
    def evenness(self) -> float:
        """The share of the rows that have as many cells as the header."""
        even = sum(len(row) == len(self.header.cells) for row in self.below)
        return even / len(self.below) if self.below else 1


def read_csv(file: File, delimiters: str = _DELIMITERS) -> Iterator[Block]:
    most = 1 if file.is_pipe else BLOCK_RECORDS  # no row of a pipe waits for the next
    return surveyed(file, lambda: in_blocks(_records(file, delimiters), most))


def read_tsv(file: File) -> Iterator[Block]:
    return read_csv(file, "\t,;|")


def is_table(file: File) -> bool:
    """For text whose name does not tell. Lines of prose have commas too, so it takes a header."""
    opening = io.StringIO(file.opening[:_JUDGED_CHARACTERS], newline="")
    top = _find_top(list(itertools.islice(opening, HEADER_ROWS)), file, _DELIMITERS)
    if top is None:
        return False
    header = top.header
    if header.filled == 1:
        return header.index == 0 and bool(top.below) and plain(header.cells[0]) in TEXTS
    if header.known > 1:
        return top.evenness >= 0.5 or header.index == 0
    is_typed = top.dialect.is_spaced and not header.known
    has_prose = any(len(words_in(cell)) >= PROSE_WORDS for row in top.below for cell in row)
    is_even = top.evenness >= 0.8 and len(top.below) > (not header.known)
    is_header = header.is_labels or (header.known > 0 and not top.dialect.is_spaced)
    return is_header and is_even and (has_prose or header.known > 0) and not is_typed


def _records(file: File, delimiters: str) -> Iterator[Record]:
    limit = file.limit
    lines = _lines(file.text(newline=""), limit)
    first = list(itertools.islice(lines, HEADER_ROWS))
    if not any(line.strip() for line in first):
        return
    top = _find_top(first, file, delimiters)
    if top is None:
        delimiter = max(delimiters, key=first[0].count)
        rows = [_as_typed(line, _Dialect(delimiter, False)) for line in first]
        advice = "; for a text on each line and no header, use --format text"
        raise no_header(file.name, rows, advice)
    if isinstance(text_value(to_raw("".join(top.header.cells))), BadRecordError):
        raise CdcError(f"{file.name}, line {top.lines}: {NOT_UTF8}")
    columns, number = top.header.columns, top.lines + 1
    width, heading = len(columns), [cell.strip() for cell in top.header.cells]
    dialect = _Dialect(top.dialect.delimiter, top.dialect.is_spaced and width > 1, width)
    for taken, cells in _rows(itertools.chain(first[top.lines :], lines), dialect, limit):
        line, number = number, number + len(taken)
        # A header that comes again is passed over: files get joined end to end.
        if not "".join(cells).strip() or cells in (columns, _FENCE):
            continue
        if cells[-1] == heading[-1] and [c.lstrip("\ufeff") for c in cells] == heading:
            continue
        if is_furniture(cells, is_first=line == top.lines + 1):
            continue
        raw = to_raw("".join(taken).rstrip("\r\n"))
        if len(raw) > limit:
            yield line, raw[:limit], too_large(limit)
        elif len(cells) == width and raw.isascii():
            yield line, raw, dict(zip(columns, cells, strict=False))
        else:
            yield line, raw, _value(raw, cells, columns, dialect.delimiter)


def _lines(stream: TextIO, limit: int) -> Iterator[str]:
    """Of a line past the limit, only enough is kept to tell that it is."""
    most = limit + 3
    while line := stream.readline(most):
        rest = line
        while len(rest) == most and rest[-1] not in "\r\n":
            rest = stream.readline(most)
        yield line


def _rows(
    lines: Iterator[str], dialect: _Dialect, limit: int
) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's lines and its cells."""
    csv.field_size_limit(2**31 - 1)  # the record's own limit is what counts
    pending: list[str] = []  # lines to read again, last first
    taken: list[str] = []

    def fed() -> Iterator[str]:
        size = 0
        while line := pending.pop() if pending else next(lines, ""):
            size = size + len(line) if taken else 0
            taken.append(line)
            if size > limit:
                return  # inside a quote that never closes
            yield line

    def reader() -> Iterator[list[str]]:
        return csv.reader(
            fed(), delimiter=dialect.delimiter, skipinitialspace=dialect.is_spaced, strict=True
        )

    rows = reader()
    while True:
        taken.clear()
        try:
            cells = next(rows, None)
            is_stray = len(taken) > 1 and _are_rows(taken, dialect)
        except csv.Error:
            is_stray = True
        if is_stray:
            # A stray quote must not swallow the rows below it: read its line alone, as typed.
            pending.extend(reversed(taken[1:]))
            del taken[1:]
            cells, rows = _as_typed(taken[0], dialect), reader()
        if cells is None:
            return
        yield taken, cells


def _are_rows(lines: list[str], dialect: _Dialect) -> bool:
    """Many programs write TSV with no quoting, so two quotes can pair up by chance. Then the lines
    between them have the tabs of whole rows, which no one types into a cell."""
    if dialect.delimiter != "\t" or dialect.width < 2:
        return False
    whole = [line.count("\t") == dialect.width - 1 for line in lines if line.strip()]
    return whole[0] and sum(whole[1:]) >= 0.8 * len(whole[1:])


def _as_typed(line: str, dialect: _Dialect) -> list[str]:
    line, delimiter = line.rstrip("\r\n"), dialect.delimiter
    if line.count('"') % 2 or delimiter == "\t":
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=dialect.is_spaced), [])


def _value(raw: bytes, cells: list[str], columns: list[str], delimiter: str) -> object:
    if isinstance(error := text_value(raw), BadRecordError):
        return error
    if len(cells) == len(columns):
        return dict(zip(columns, cells, strict=True))
    if len(columns) == 1:  # a lone column needs no quotes around its commas
        return {columns[0]: delimiter.join(cells)}
    if "".join(cells[len(columns) :]).strip():
        return BadRecordError(
            f"the row has {len(cells)} cells and the header {len(columns)}: put quotes around a "
            f"cell that holds {delimiter!r}"
        )
    return dict(itertools.zip_longest(columns, cells[: len(columns)], fillvalue=""))


def _find_top(lines: list[str], file: File, delimiters: str) -> _Top | None:
    """By the delimiter that gives the most convincing header."""
    lines = [line[:_JUDGED_CHARACTERS] for line in lines]
    if lines and (hint := _EXCEL_HINT.match(lines[0])):
        delimiters, lines[0] = hint[1], "\n"
    lines = ["\n" if line.startswith("```") else line for line in lines]
    text, tops = "".join(lines), []
    for delimiter in [d for d in delimiters if d in text] or delimiters[0]:
        spaced = _Dialect(delimiter, True)
        rows = [(len(taken), cells) for taken, cells in _rows(iter(lines), spaced, len(text))]
        if header := find_header([cells for _, cells in rows], file.settings):
            end = sum(count for count, _ in rows[: header.index + 1])
            is_spaced = f"{delimiter} " in lines[end - 1] or bool(
                re.search(rf'(?m)^[^"\n]*{re.escape(delimiter)} +"', text)
            )
            below = [cells for _, cells in rows[header.index + 1 :] if "".join(cells).strip()]
            tops.append(_Top(_Dialect(delimiter, is_spaced), header, end, below))
    return max(
        tops,
        key=lambda top: (
            top.header.known,
            top.header.filled > 1 and top.evenness > 0.5,
            top.header.filled,
            top.evenness,
        ),
        default=None,
    )
