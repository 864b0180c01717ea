"""Formats with a record a line: JSON Lines and plain text. Lines are handled a block at a time."""

import codecs
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from cdc_stream.transport.formats.values import Record, to_raw, too_large

_BLOCK_BYTES = 1 << 18

_Parser = Callable[[list[bytes]], list[Any]]


def read_lines(
    stream: io.BufferedIOBase, encoding: str, limit: int, values_of: _Parser
) -> Iterator[Record]:
    return itertools.chain.from_iterable(_records(stream, encoding, limit, values_of))


def _records(
    stream: io.BufferedIOBase, encoding: str, limit: int, values_of: _Parser
) -> Iterator[Iterator[Record]]:
    number, unfinished = 1, b""
    for block in _blocks(stream, encoding):
        *lines, unfinished = (unfinished + block).split(b"\n")
        unfinished = unfinished[: limit + 1]  # enough to know that it is too large
        # A byte-order mark also turns up inside files that were joined end to end.
        raws = [line.removeprefix(codecs.BOM_UTF8).strip(b" \t\x1a") for line in lines]
        values = values_of(raws)
        if max(map(len, lines), default=0) > limit:
            for at in (at for at, line in enumerate(lines) if len(line) > limit):
                raws[at], values[at] = lines[at][:limit], too_large(limit)
        yield itertools.compress(zip(itertools.count(number), raws, values), raws)
        number += len(lines)


def _blocks(stream: io.BufferedIOBase, encoding: str) -> Iterator[bytes]:
    """UTF-8 with plain line feeds. A pipe's block is whatever has come."""
    characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    while data := stream.read1(_BLOCK_BYTES):
        yield to_raw(decoder.decode(data))
    yield to_raw(decoder.decode(b"", final=True)) + b"\n"
