"""One record's bytes to its value: fields, a text, or the error that says why it is neither."""

from typing import Any

from pydantic_core import from_json

from cdc_stream.errors import BadRecordError

Record = tuple[int, bytes, Any]
"""The line where it starts, its bytes, and its value."""

NOT_UTF8 = "it is not UTF-8: name the input's encoding with --encoding, such as cp1252 or utf-16"


def too_large(limit: int) -> BadRecordError:
    return BadRecordError(f"the record is larger than {limit:,} bytes (--max-record-bytes)")


def json_value(raw: bytes) -> Any:
    try:
        return from_json(raw, cache_strings="keys")
    except ValueError as error:
        if isinstance(text := text_value(raw), BadRecordError):
            return text
        if "recursion limit" in str(error):
            return BadRecordError("the record is nested more than 200 levels deep")
        return BadRecordError(f"not valid JSON: {error}".replace("at line 1 column", "at column"))


def text_value(raw: bytes) -> str | BadRecordError:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return BadRecordError(NOT_UTF8)


def to_raw(text: str) -> bytes:
    """Streams are read with surrogateescape, so undecodable bytes come back as they were."""
    return text.encode("utf-8", "surrogateescape")
