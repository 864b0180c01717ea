"""Flat records as JSON Lines or CSV."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import to_json

from cdc_stream.transport.sinks.columns import cell

_SPECIAL = re.compile('[",\r\n]')


def flat_file(records: Sequence[dict[str, Any]], keys: Sequence[str], *, as_csv: bool) -> bytes:
    if not as_csv:
        return b"\n".join([*map(to_json, records), b""])
    return b"".join([_row(keys), *(_row(record.values()) for record in records)])


def _row(values: Iterable[Any]) -> bytes:
    """As `csv.writer` would, which is slow over whole texts."""
    cells = ("" if own is None else str(own) for own in map(cell, values))
    quoted = ('"' + own.replace('"', '""') + '"' if _SPECIAL.search(own) else own for own in cells)
    return (",".join(quoted) + "\r\n").encode()
