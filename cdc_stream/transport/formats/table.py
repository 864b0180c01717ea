"""CSV and TSV as spreadsheets save them: any usual delimiter, and perhaps a title on top."""

import csv
import itertools
import re
from collections.abc import Iterator
from typing import TextIO

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.fields import make_plan
from cdc_stream.transport.formats.values import NOT_UTF8, Record, text_value, to_raw, too_large

HEADER_LINES = 30
"""The header is looked for in this many lines."""
_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*$')


def read_table(stream: TextIO, settings: Settings, name: str, *, tabs: bool) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)  # the record's own limit is checked below
    top = list(itertools.islice(stream, HEADER_LINES))
    if not any(line.strip() for line in top):
        return
    start, delimiter, columns = _find_header(
        top, settings, name, "\t" + _DELIMITERS if tabs else _DELIMITERS
    )
    for option in make_plan(columns, settings, ()).absent:
        raise CdcError(f"{option}: {name} has no such column, only {', '.join(columns)}")
    limit = settings.max_record_bytes
    pending: list[str] = []  # lines to read again, last first
    taken: list[str] = []
    rest = itertools.chain(top[start + 1 :], stream)

    def lines() -> Iterator[str]:
        size = 0
        while line := pending.pop() if pending else next(rest, ""):
            size = size + len(line) if taken else 0
            taken.append(line)
            if size > limit:
                return  # inside a quote that never closes
            yield line

    number = start + 2
    rows = csv.reader(lines(), delimiter=delimiter, strict=True)
    while True:
        taken.clear()
        try:
            cells = next(rows, None)
        except csv.Error:
            # A stray quote must not swallow the rows below it: read its line alone, as typed.
            pending.extend(reversed(taken[1:]))
            del taken[1:]
            cells = _as_typed(taken[0], delimiter)
            rows = csv.reader(lines(), delimiter=delimiter, strict=True)
        if cells is None:
            return
        first, number = number, number + len(taken)
        if not "".join(cells).strip() or cells in (columns, ["```"]):
            continue
        raw = to_raw("".join(taken).rstrip("\r\n"))
        yield (
            first,
            raw[:limit],
            too_large(limit) if len(raw) > limit else _value(raw, cells, columns, delimiter),
        )


def _as_typed(line: str, delimiter: str) -> list[str]:
    line = line.rstrip("\r\n")
    return (
        next(csv.reader([line], delimiter=delimiter))
        if line.count('"') % 2 == 0 and delimiter != "\t"
        else line.split(delimiter)
    )


def _value(raw: bytes, cells: list[str], columns: list[str], delimiter: str) -> object:
    if not raw.isascii() and isinstance(error := text_value(raw), BadRecordError):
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


def _find_header(
    top: list[str], settings: Settings, name: str, delimiters: str
) -> tuple[int, str, list[str]]:
    """The first line that names a text column among others; failing that, a lone column."""
    if hint := _EXCEL_HINT.match(top[0]):
        delimiters = hint[1]
    candidates = []
    for start, line in enumerate(top):
        splits = [
            next(csv.reader([line], delimiter=d, skipinitialspace=True), []) for d in delimiters
        ]
        cells = max(splits, key=len)
        if any(map(str.strip, cells)) and not (hint and start == 0):
            candidates.append((start, delimiters[splits.index(cells)], cells))
    if not candidates:
        raise CdcError(f"{name} has no header in its first {HEADER_LINES} lines")

    def filled(cells: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in cells)

    def problem(cells: list[str], *, lone: bool = False) -> str | None:
        if isinstance(text_value(to_raw("".join(cells))), BadRecordError):
            return NOT_UTF8
        try:
            # A second name keeps a title line from passing as a table of one column.
            make_plan(_names(cells) + ["#"] * (not lone), settings, ())
        except BadRecordError as error:
            return str(error).removesuffix(", #")
        return None

    name_like = [one for one in candidates[:6] if all(len(cell.split()) <= 5 for cell in one[2])]
    widest = max(name_like or candidates[:1], key=lambda candidate: filled(candidate[2]))
    for start, delimiter, cells in candidates:
        if problem(cells) is None and (filled(cells) > 1 or len(cells) == 1):
            return start, delimiter, _names(cells)
        if "more than one" in (problem(cells) or ""):
            widest = start, delimiter, cells
            break
    start, delimiter, cells = candidates[0]
    widths = {len(candidate[2]) for candidate in candidates[1:]}
    is_name = len(cells) == 1 and len(cells[0].split()) <= 3
    if is_name and (1 in widths or not widths) and problem(cells, lone=True) is None:
        return start, delimiter, _names(cells)
    advice = "; for a text on each line and no header, use --format text" * (
        1 in widths or not widths
    )
    raise CdcError(f"{name}, line {widest[0] + 1}: {problem(widest[2])}{advice}")


def _names(cells: list[str]) -> list[str]:
    """A distinct name for each column."""
    names: list[str] = []
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column_{number}"
        names.append(f"{name}_{number}" if name in names else name)
    return names
