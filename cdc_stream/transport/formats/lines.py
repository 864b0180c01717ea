"""Formats with a record a line: JSON Lines and plain text."""

from collections.abc import Callable, Iterator
from typing import Any, TextIO

from cdc_stream.transport.formats.values import Record, too_large


def read_lines(stream: TextIO, limit: int, value_of: Callable[[bytes], Any]) -> Iterator[Record]:
    number = 0
    while line := stream.readline(limit + 2):
        number += 1
        # A byte-order mark also turns up inside files that were joined end to end.
        raw = line.strip(" \t\r\n\ufeff\x1a").encode("utf-8", "surrogateescape")
        if len(raw) > limit or len(line) > limit + 1:
            while line and not line.endswith("\n"):
                line = stream.readline(limit)
            yield number, raw[:limit], too_large(limit)
        elif raw:
            yield number, raw, value_of(raw)
