"""Looking at a file's records before any is answered: which fields to read, and how its dates go.

It always starts from the file's first record, so a file that is resumed is read as it was before.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.transport.decoding import timestamps
from cdc_stream.transport.decoding.columns import columns_of
from cdc_stream.transport.decoding.fields import MISSING, Fields, Layout, follow, named_fields
from cdc_stream.transport.decoding.layout import SAMPLE_RECORDS, choices, find_layout
from cdc_stream.transport.decoding.times import stated_order
from cdc_stream.transport.formats.blocks import Block, Origin
from cdc_stream.transport.formats.file import File

PIPED_SAMPLE_RECORDS = 30
SAMPLE_BYTES = 4_000_000
HELD_BYTES = 50_000_000
"""How much is held in memory while a question is open. A file is then read twice instead."""

_TEXTS = Layout(summary="text: the whole of each record; id: none; time: none")

Records = list[dict[str, Any]]


def surveyed(
    file: File,
    read: Callable[[], Iterator[Block]],
    unit: str = "line",
    *,
    keeps: tuple[str, ...] = (),
    is_live: bool = False,
) -> Iterator[Block]:
    """What `read` gives, with its origin. Records that are `is_live` are never held back."""
    origin, blocks = Origin(file.name, unit, None, keeps), read()
    if is_live:
        yield from _passed(file, blocks, origin)
        return
    held, failure = _first_blocks(blocks, PIPED_SAMPLE_RECORDS if file.is_pipe else SAMPLE_RECORDS)
    sample = _records(*held)[:SAMPLE_RECORDS]
    if sample:
        absent = _Absent(file, sample)
        absent.see(_records(*held))
        ahead = _Lookahead(file, held, blocks, read)
        while absent.options and (more := ahead.more()) is not None:
            absent.see(more)
            sample += more[:1] * (not absent.options)
        absent.refuse()
        try:
            layout = find_layout(sample, file.settings, trusting=len(sample) == 1)
        except BadRecordError as error:
            raise CdcError(f"{file.name}: {error}") from None
        origin = replace(origin, layout=_with_date_order(file, layout, ahead))
        blocks = ahead.from_start()
    else:
        has_texts = any(type(value) is str for block in held for value in block.values)
        origin, blocks = replace(origin, layout=_TEXTS if has_texts else None), _then(held, blocks)
    for block in blocks:
        yield block.of_origin(origin)
    if failure:
        raise failure


def _passed(file: File, blocks: Iterator[Block], origin: Origin) -> Iterator[Block]:
    """A slip in an option shows only at the end of a pipe."""
    absent = None
    for block in blocks:
        if (absent is None or absent.options) and (records := _records(block)):
            absent = absent or _Absent(file, records[:SAMPLE_RECORDS])
            absent.see(records)
        yield block.of_origin(origin)
    if absent:
        absent.refuse()


def _first_blocks(blocks: Iterator[Block], wanted: int) -> tuple[list[Block], Exception | None]:
    """And the failure that cut them short, which waits until they are answered."""
    held, count, size = [], 0, 0
    try:
        for block in blocks:
            held.append(block)
            count, size = count + len(block.raws), size + block.size
            if count >= wanted or size >= SAMPLE_BYTES:
                break
    except Exception as error:
        return held, error
    return held, None


def _records(*blocks: Block) -> Records:
    return [value for block in blocks for value in block.values if type(value) is dict]


def _then(held: list[Block], rest: Iterator[Block]) -> Iterator[Block]:
    held.reverse()
    while held:
        yield held.pop()
    yield from rest


class _Lookahead:
    """Reads on past the sample, and can then give every block from the first."""

    def __init__(
        self,
        file: File,
        held: list[Block],
        rest: Iterator[Block],
        read: Callable[[], Iterator[Block]],
    ) -> None:
        self._file, self._held, self._rest, self._read = file, held, rest, read
        self._size = 0

    def more(self) -> Records | None:
        if self._size > HELD_BYTES and self._file.is_pipe:
            return None
        if (block := next(self._rest, None)) is None:
            return None
        self._size += block.size
        self._held.append(block)
        if self._size > HELD_BYTES and not self._file.is_pipe:
            self._held.clear()
        return _records(block)

    def everything(self) -> Iterator[Records]:
        if not self._held:
            self._rest, self._size = self._read(), 0
        return itertools.chain(map(_records, list(self._held)), iter(self.more, None))

    def from_start(self) -> Iterator[Block]:
        return _then(self._held, self._rest) if self._held else self._read()


class _Absent:
    """The fields that options name and no record has shown yet."""

    def __init__(self, file: File, sample: Records) -> None:
        self._file, self._sample = file, sample
        fields = Fields({name: None for record in sample for name in record})
        # Among a folder's files, some may well lack a field that others have.
        self.options = {} if file.document else named_fields(file.settings, fields)

    def see(self, records: Records) -> None:
        names, paths = None, {}
        for record in records if self.options else ():
            if record.keys() != names:
                names, fields = record.keys(), Fields(record)
                paths = {
                    o: path for o, name in self.options.items() if (path := fields.locate(name))
                }
            for option, path in paths.items():
                value = follow(record, path)
                if value is not MISSING and (len(path) == 1 or value != []):
                    self.options.pop(option, None)

    def refuse(self) -> None:
        for option in self.options:
            raise CdcError(
                f"{option}: no record of {self._file.name} has such a field, only "
                f"{choices(columns_of(self._sample))}"
            )


def _with_date_order(file: File, layout: Layout, ahead: _Lookahead) -> Layout:
    """Any date in the file that can be read only one way decides for its whole column."""
    if (time := layout.time) is None or stated_order(file.settings) is not None:
        return layout
    doubtful, dated = None, None
    for records in filter(None, ahead.everything()):
        values = [follow(record, time) for record in records]
        if dated is None:
            if not any(map(timestamps.has_year_last, values)):
                return layout
            columns = columns_of(records[:SAMPLE_RECORDS]).values()
            dated = [c.path for c in columns if c.texts and all(map(_is_date, c.texts[:20]))]
        doubtful = doubtful or next(filter(timestamps.is_ambiguous, values), None)
        shown = timestamps.orders_shown(values) or timestamps.orders_shown(
            follow(record, path) for path in dated if path != time for record in records
        )
        if len(shown) == 1:
            return replace(layout, day_first=shown.pop())
        if shown:
            break
    if doubtful:
        raise CdcError(
            f"{file.name}: its dates do not settle whether {doubtful} in {'.'.join(time)} has the "
            "day or the month first: give --date-order dmy or --date-order mdy"
        )
    return layout


def _is_date(text: str) -> bool:
    return timestamps.has_year_last(text) and timestamps.seconds(text, True) is not None
