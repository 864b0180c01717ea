"""Making a record acceptable to the topic that it goes to."""

import logging
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from cdc_stream.errors import CdcError
from cdc_stream.messages import Assignment

PLACE_HEADER = "cdc.place"
_OWN_HEADERS = ("__connect.errors.", "cdc.")

_log = logging.getLogger(__name__)

Outgoing = tuple[str, bytes | None, bytes, list[tuple[str, bytes]] | None]
"""A topic, a key, a value and headers."""


@dataclass(frozen=True)
class Limits:
    max_bytes: int
    """The most that `size` may give."""
    needs_keys: bool = False


def size(record: Outgoing) -> int:
    _, key, value, headers = record
    return (
        len(key or b"") + len(value) + sum(len(n.encode()) + len(v) + 10 for n, v in headers or ())
    )


def fitted(record: Outgoing, limits: Limits) -> Outgoing:
    topic, key, value, headers = record
    if key is None and headers and limits.needs_keys:  # only a dead letter has no key
        record = topic, dict(headers)[PLACE_HEADER], value, headers
    if size(record) <= limits.max_bytes:
        return record
    is_letter = PLACE_HEADER in dict(headers or ())
    record = _cut(record, limits.max_bytes) if is_letter else _bare(record)
    if size(record) > limits.max_bytes:
        raise CdcError(
            f"topic '{topic}' cannot take a message of {size(record):,} bytes: raise its "
            "max.message.bytes, or --kafka max_request_size"
        )
    return record


def _bare(record: Outgoing) -> Outgoing:
    """An answer without what it took over from its record."""
    topic, key, value, headers = record
    if not headers or not value.startswith(b"{"):  # no answer, or one that has a schema
        return record
    fields = from_json(value)
    name, last = list(fields.items())[-1]
    is_nested = isinstance(last, dict) and last.keys() == Assignment.model_fields.keys()
    answer = (
        last if is_nested else {n: v for n, v in fields.items() if n in Assignment.model_fields}
    )
    own = [header for header in headers if header[0].startswith("cdc.")]
    if answer == fields and own == headers:
        return record
    _log.warning("the answer to %s is too large with its record, and goes without", answer["id"])
    return topic, key, to_json({name: answer} if is_nested else answer), own


def _cut(letter: Outgoing, limit: int) -> Outgoing:
    """A letter that Kafka would refuse loses its end. Its headers say where the whole is."""
    topic, key, value, headers = letter
    headers = headers or []
    if not any(name == "cdc.cut_from" for name, _ in headers[-1:]):
        headers = [*headers, ("cdc.cut_from", b"%d" % len(value))]
    if size((topic, key, b"", headers)) > limit // 2:
        key, longest = key and key[: limit // 8], min(4000, limit // 8)
        headers = [(n, text[:longest]) for n, text in headers[-7:] if n.startswith(_OWN_HEADERS)]
    return topic, key, value[: limit // 2], headers
