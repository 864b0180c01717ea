"""Formats with a record a line: JSON Lines and plain text. Lines are handled a block at a time."""

import codecs
import io
from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

from cdc_stream.transport.formats.blocks import Block
from cdc_stream.transport.formats.values import too_large

_BLOCK_BYTES = 1 << 18

_Parser = Callable[[list[bytes]], list[Any]]


def read_lines(
    stream: io.BufferedIOBase, encoding: str, limit: int, values_of: _Parser
) -> Iterator[Block]:
    number, unfinished = 1, b""
    for data in _normalized(stream, encoding):
        lines = io.BytesIO(unfinished + data).readlines()  # several times quicker than split
        is_whole = not lines or lines[-1].endswith(b"\n")
        unfinished = b"" if is_whole else lines.pop()[: limit + 1]  # enough to tell it is too large
        # A byte-order mark also turns up inside files that were joined end to end.
        raws = [line.removeprefix(codecs.BOM_UTF8).strip(b" \t\x1a\n") for line in lines]
        if max(map(len, lines), default=0) <= limit + 1:
            values = values_of(raws)
        else:
            large = {at for at, line in enumerate(lines) if len(line) > limit + 1}
            values = values_of([b"" if at in large else raw for at, raw in enumerate(raws)])
            for at in large:
                raws[at], values[at] = lines[at][:limit], too_large(limit)
        columns: list[list[Any]] = [list(range(number, number + len(lines))), raws, values]
        yield Block(*(columns if all(raws) else [list(compress(c, raws)) for c in columns]))
        number += len(lines)


def _normalized(stream: io.BufferedIOBase, encoding: str) -> Iterator[bytes]:
    """UTF-8 with plain line feeds. A pipe's block is whatever has come."""
    # Latin-1 carries any bytes through unchanged, which is all that UTF-8 needs.
    source, target = ("latin-1",) * 2 if encoding == "utf-8-sig" else (encoding, "utf-8")
    characters = codecs.getincrementaldecoder(source)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    while data := stream.read1(_BLOCK_BYTES):
        yield decoder.decode(data).encode(target, "surrogateescape")
    yield decoder.decode(b"", final=True).encode(target, "surrogateescape") + b"\n"
