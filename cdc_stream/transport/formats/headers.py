"""Which of a table's first rows is its header. Reports put a title or a few facts above it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding import names
from cdc_stream.transport.decoding.columns import words_in
from cdc_stream.transport.decoding.names import Repeat, bare, plain

HEADER_ROWS = 50
"""The header is looked for in this many lines."""
LABEL_WORDS = 4

_VALUE = re.compile(r"[\W\d]*\d[\W\dT]*(\s?[AP]M|Z)?|\S+@\S+|https?://\S+")
_UNIT = re.compile(r"[-%$€£¥]?|\(\S{1,10}\)|\[\S{1,10}\]")
_TOTALS = frozenset(("Total", "TOTAL", "Totals", "Grand Total", "Subtotal", "Sum", "Summe"))
_LABELS = names.TEXTS | names.TEXT_WORDS | set(names.IDS)

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    index: int
    cells: Row
    known: int
    """How many of its cells are names that are usual or that the user gave."""
    fit: float
    """The share of the rows below that are no wider."""
    tops_values: bool
    """Whether a column below it has only numbers, dates or addresses."""

    @property
    def filled(self) -> int:
        return _filled(self.cells)

    @property
    def is_labels(self) -> bool:
        """Whether its cells are short, are questions or head values, as no row of data would."""
        cells = [cell.strip() for cell in self.cells]
        is_short = (len(words_in(c)) <= LABEL_WORDS or c.endswith(("?", ":", "]")) for c in cells)
        return (self.tops_values or all(is_short)) and not any(map(_VALUE.fullmatch, cells))

    @property
    def columns(self) -> list[str]:
        """A distinct name for each."""
        columns: dict[str, None] = {}
        for number, cell in enumerate(self.cells, 1):
            name = heading = cell.strip() or f"column_{number}"
            while name in columns:
                name = Repeat(f"{name}_{number}")
                name.heading = heading
            columns[name] = None
        return list(columns)


def find_header(rows: Sequence[Row], settings: Settings) -> Header | None:
    """None where the first rows are all data."""
    given = [*settings.text_field, settings.id_field or "", settings.timestamp_field or ""]
    wanted = {plain(name) for name in given if name}
    found = [_header(rows, index, wanted) for index, row in enumerate(rows) if _filled(row)]
    if not found:
        return None
    first, wide = found[0], [header for header in found if header.filled > 1]
    # In a lone column, a row is wide only if its text has a comma.
    is_lone = first.filled == 1 and (first.known or first.is_labels)
    is_narrow = any(header.filled == 1 for header in found if wide and header.index > wide[0].index)
    if is_lone and not any(header.is_labels and header.known > 1 for header in wide):
        is_titled = wide and (wide[0].known or (wide[0].is_labels and not is_narrow))
        is_usual = len(first.cells) == 1 and plain(first.cells[0]) in names.TEXTS | wanted
        if not is_titled or (is_usual and not (wide[0].known and wide[0].is_labels)):
            return first
    if not wide:
        return next((header for header in found if header.known), None)
    best = wide[0]
    for header in wide[1:]:
        if _displaces(header, best, rows):
            best = header
    return best if best.known or best.is_labels else None


def is_furniture(row: Row, *, is_first: bool) -> bool:
    """Whether it is a report's row of units, under the header, or of sums. Neither has a text."""
    if row[0] in _TOTALS:
        return "" in row and _filled(row) > 1 and all(map(_VALUE.fullmatch, filter(None, row[1:])))
    return is_first and len(row) > 1 and all(map(_UNIT.fullmatch, row))


def no_header(name: str, rows: Sequence[Row], advice: str = "") -> CdcError:
    number, cells = next(((n, row) for n, row in enumerate(rows, 1) if _filled(row)), (1, []))
    return CdcError(
        f"{name}, line {number}: this does not look like a header. Add one, or if it is one, "
        f"choose with --text-field from: {', '.join(cell[:80] for cell in cells[:40])}{advice}"
    )


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _extent(row: Row) -> int:
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def _header(rows: Sequence[Row], index: int, wanted: set[str]) -> Header:
    cells = rows[index]
    known = {
        plain(cell)
        for cell in cells
        if len(cell) < 500
        and (
            plain(cell) in _LABELS
            or bare(cell) in names.TIMES
            or wanted.issuperset(map(plain, cell.split(",")))
        )
    }
    width = _extent(cells)
    below = [row for row in rows[index + 1 : index + 11] if _filled(row)]
    fit = sum(_extent(row) <= width for row in below) / len(below) if below else 1
    columns = zip(*below, strict=False) if len(below) > 1 and _filled(cells) > 2 else ()
    tops_values = any(
        name.strip() and all(len(cell) < 100 and _VALUE.fullmatch(cell) for cell in column)
        for name, column in zip(cells, columns, strict=False)
    )
    return Header(index, cells, len(known), fit, tops_values)


def _displaces(later: Header, best: Header, rows: Sequence[Row]) -> bool:
    """Whether all above `later` is a preamble, such as `Title,Tickets` and `Exported,Monday`."""
    if list(map(plain, later.cells)) == list(map(plain, best.cells)):
        return False
    if not (later.is_labels or (later.known and _filled(rows[later.index - 1]) < later.filled)):
        return False
    is_apart = not _filled(rows[later.index - 1])
    # A fact about the report has its name in the first cell, and no name in the second.
    is_fact = best.filled == 2 and _header([best.cells[1:]], 0, set()).known == 0
    is_fact = is_fact and plain(best.cells[0]) not in names.IDS
    is_weak = is_fact or not (best.known or best.is_labels)
    is_wider = later.filled > _extent(best.cells) and later.fit > 0.5
    if is_wider:
        has_sign = is_apart or later.known > 0 or best.fit < 0.5
        return later.known > best.known or (is_weak and has_sign)
    if later.filled < best.filled or not later.is_labels:
        return False
    if later.known > max(best.known, 1):
        return is_weak or is_apart
    return is_weak and is_apart and later.known > 0
