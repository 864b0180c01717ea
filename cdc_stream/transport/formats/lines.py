"""Formats with a record a line: JSON Lines and plain text. Lines are handled a block at a time."""

import codecs
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from cdc_stream.transport.formats.values import Record, to_raw, too_large

_BLOCK_BYTES = 1 << 18


def read_lines(
    stream: io.BufferedIOBase, encoding: str, limit: int, value_of: Callable[[bytes], Any]
) -> Iterator[Record]:
    return itertools.chain.from_iterable(_records(stream, encoding, limit, value_of))


def _records(
    stream: io.BufferedIOBase, encoding: str, limit: int, value_of: Callable[[bytes], Any]
) -> Iterator[list[Record]]:
    number, unfinished = 1, b""
    for block in _blocks(stream, encoding):
        *lines, unfinished = (unfinished + block).split(b"\n")
        unfinished = unfinished[: limit + 1]  # enough to know that it is too large
        # A byte-order mark also turns up inside files that were joined end to end.
        yield [
            (at, raw[:limit], too_large(limit) if len(line) > limit else value_of(raw))
            for at, line in enumerate(lines, number)
            if (raw := line.removeprefix(codecs.BOM_UTF8).strip(b" \t\x1a")) or len(line) > limit
        ]
        number += len(lines)


def _blocks(stream: io.BufferedIOBase, encoding: str) -> Iterator[bytes]:
    """UTF-8 with plain line feeds. A pipe's block is whatever has come."""
    characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    while data := stream.read1(_BLOCK_BYTES):
        yield to_raw(decoder.decode(data))
    yield to_raw(decoder.decode(b"", final=True)) + b"\n"
