"""Excel and OpenDocument workbooks. Cells become text, as they would in a CSV file."""

import itertools
import logging
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, time
from functools import partial
from typing import IO, Any

from pydantic_core import to_json
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.transport.decoding.layout import SAMPLE_RECORDS, find_layout
from cdc_stream.transport.decoding.names import plain
from cdc_stream.transport.formats.blocks import Block, in_blocks
from cdc_stream.transport.formats.file import File
from cdc_stream.transport.formats.headers import (
    HEADER_ROWS,
    Header,
    find_header,
    is_furniture,
    no_header,
)
from cdc_stream.transport.formats.survey import surveyed
from cdc_stream.transport.formats.values import Record, sized

MAX_WORKBOOK_BYTES = 1_000_000_000
"""Unpacked. A sheet is held in memory whole."""
MAX_CELLS = 50_000_000
"""From a sheet's first cell to its last, since empty ones take memory too."""

_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Table:
    sheet: CalamineSheet
    header: Header

    def records(self, limit: int) -> Iterator[Record]:
        columns = self.header.columns
        rows = itertools.islice(enumerate(_rows(self.sheet), 1), self.header.index + 1, None)
        for number, cells in rows:
            is_first = number == self.header.index + 2
            is_record = cells != self.header.cells and not is_furniture(cells, is_first=is_first)
            if is_record and "".join(cells).strip():
                yield sized(number, to_json(cells), dict(zip(columns, cells, strict=True)), limit)

    def blocks(self, limit: int) -> Iterator[Block]:
        return in_blocks(self.records(limit))


def read_workbook(file: File) -> Iterator[Block]:
    """The older, binary kind. Word's and Outlook's files start the same."""
    stream = file.seekable(MAX_WORKBOOK_BYTES)
    what = "a damaged workbook, or another Office file such as a .doc or a .msg"
    return _read(file, stream, stream.seek(0, 2), what)


def read_zipped_workbook(
    file: File, stream: IO[bytes], archive: zipfile.ZipFile, size: int
) -> Iterator[Block]:
    for name in archive.namelist():
        is_sheet = name.startswith("xl/worksheets/") and name.endswith(".xml")
        if is_sheet and (corner := _DIMENSION.search(archive.open(name).read(4096))):
            width = sum((letter - 64) * 26**n for n, letter in enumerate(corner[1][::-1]))
            if width * int(corner[2]) > MAX_CELLS:
                raise CdcError(
                    f"{file.name} has a sheet that reaches {(corner[1] + corner[2]).decode()}, "
                    f"over {MAX_CELLS:,} cells: delete its unused rows and columns, or use CSV"
                )
    return _read(file, stream, size, "a damaged workbook")


def _read(file: File, stream: IO[bytes], size: int, otherwise: str) -> Iterator[Block]:
    if size > MAX_WORKBOOK_BYTES:
        raise CdcError(f"{file.name} is over {MAX_WORKBOOK_BYTES:,} bytes unpacked: save it as CSV")
    stream.seek(0)
    try:
        tables = _tables(CalamineWorkbook.from_filelike(stream), file)
    except PasswordError:
        raise CdcError(f"{file.name} is locked with a password: save it without one") from None
    except CalamineError as error:
        raise CdcError(f"{file.name} is {otherwise} ({error})") from None
    for table in tables:
        name = f"{file.name}, sheet {table.sheet.name}"
        sheet = replace(file, name=name, reopen=lambda: file.stream)
        yield from surveyed(sheet, partial(table.blocks, file.limit), "row")


def _tables(workbook: CalamineWorkbook, file: File) -> list[_Table]:
    """The sheet that is named; else those that hold text, if they have the same columns."""
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.visible == SheetVisibleEnum.Visible or file.settings.records)
    ]
    if wanted := file.settings.records:
        if plain(wanted) not in map(plain, names):
            raise CdcError(
                f"--records {wanted}: {file.name} has no such sheet, only {', '.join(names)}"
            )
        names = [name for name in names if plain(name) == plain(wanted)]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheets = [sheet for sheet in sheets if sheet.height]
    tops = [list(itertools.islice(_rows(sheet), HEADER_ROWS)) for sheet in sheets]
    headers = [find_header(top, file.settings) for top in tops]
    tables = [_Table(s, header) for s, header in zip(sheets, headers, strict=True) if header]
    if sheets and not tables:
        raise no_header(f"{file.name}, sheet {sheets[0].name}", tops[0])
    if len(tables) > 1:
        tables = [table for table in tables if _has_text(table, file)] or tables[:1]
        # A sheet of notes on the export is one column under a title.
        tables = [t for t in tables if t.header.known or t.header.filled > 1] or tables
    chosen = [table.sheet.name for table in tables]
    if len({frozenset(map(plain, table.header.columns)) for table in tables}) > 1:
        raise CdcError(
            f"{file.name} has more than one sheet that could be the documents: choose with "
            f"--records from: {', '.join(chosen)}"
        )
    if passed := [sheet.name for sheet in sheets if sheet.name not in chosen]:
        _log.warning("%s: not read, unless --records names one: %s", file.name, ", ".join(passed))
    return tables


def _has_text(table: _Table, file: File) -> bool:
    records = itertools.islice(table.records(file.limit), SAMPLE_RECORDS)
    sample = [value for _, _, value in records if isinstance(value, dict)]
    try:
        return bool(sample and find_layout(sample, file.settings))
    except BadRecordError as error:
        return "more than one" in str(error)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows():
        yield [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():  # a spreadsheet has no other whole numbers
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
