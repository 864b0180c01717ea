"""Flat records as JSON Lines or CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from cdc_stream.transport.sinks.columns import cell


def flat_file(records: Sequence[dict[str, Any]], keys: Sequence[str], *, as_csv: bool) -> bytes:
    if not as_csv:
        return b"\n".join([*map(to_json, records), b""])
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(cell, keys))
    writer.writerows(map(cell, record.values()) for record in records)
    return text.getvalue().encode()
