"""Formats with a record a line: JSON Lines and plain text. Lines are handled a block at a time."""

import codecs
import io
from collections.abc import Callable, Iterator
from itertools import compress, repeat
from typing import Any

from cdc_stream.transport.formats.blocks import BLOCK_BYTES, Block
from cdc_stream.transport.formats.envelopes import opened_pages
from cdc_stream.transport.formats.file import File, errors_for
from cdc_stream.transport.formats.survey import surveyed
from cdc_stream.transport.formats.values import json_values, text_values, too_large

_Parser = Callable[[list[bytes]], list[Any]]


def read_json_lines(file: File) -> Iterator[Block]:
    def blocks() -> Iterator[Block]:
        return opened_pages(read_lines(file.bytes(), file.encoding, file.limit, json_values), file)

    return surveyed(file, blocks, is_live=file.is_pipe)


def read_text_lines(file: File) -> Iterator[Block]:
    def blocks() -> Iterator[Block]:
        return read_lines(file.bytes(), file.encoding, file.limit, text_values)

    return surveyed(file, blocks, is_live=file.is_pipe)


def read_lines(
    stream: io.BufferedIOBase, encoding: str, limit: int, values_of: _Parser
) -> Iterator[Block]:
    number, unfinished = 1, b""
    for data in _normalized(stream, encoding):
        if len(unfinished) > limit and b"\n" not in data:
            continue
        block = unfinished + data
        lines = io.BytesIO(block).readlines()  # several times quicker than split
        is_whole = not lines or lines[-1].endswith(b"\n")
        unfinished = b"" if is_whole else lines.pop()[: limit + 1]  # enough to tell it is too large
        # A byte-order mark also turns up inside files that were joined end to end.
        mark = codecs.BOM_UTF8
        unmarked = map(bytes.removeprefix, lines, repeat(mark)) if mark[0] in block else lines
        raws = list(map(bytes.strip, unmarked, repeat(b" \t\x1a\n")))
        if len(block) <= limit or max(map(len, lines), default=0) <= limit + 1:
            values = values_of(raws)
        else:
            large = {at for at, line in enumerate(lines) if len(line) > limit + 1}
            values = values_of([b"" if at in large else raw for at, raw in enumerate(raws)])
            for at in large:
                raws[at], values[at] = lines[at][:limit], too_large(limit)
        columns: list[list[Any]] = [list(range(number, number + len(lines))), raws, values]
        if not all(raws):
            columns = [list(compress(column, raws)) for column in columns]
        yield Block(columns[0], columns[1], columns[2], [])
        number += len(lines)


def _normalized(stream: io.BufferedIOBase, encoding: str) -> Iterator[bytes]:
    """UTF-8 with plain line feeds. A pipe's block is whatever has come."""
    # Latin-1 carries any bytes through unchanged, which is all that UTF-8 needs.
    source, target = ("latin-1",) * 2 if encoding == "utf-8-sig" else (encoding, "utf-8")
    characters = codecs.getincrementaldecoder(source)(errors_for(source))
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    while data := stream.read1(BLOCK_BYTES):
        is_plain = source == target and b"\r" not in data and not decoder.getstate()[1] & 1
        yield data if is_plain else decoder.decode(data).encode(target, "surrogateescape")
    yield decoder.decode(b"", final=True).encode(target, "surrogateescape") + b"\n"
