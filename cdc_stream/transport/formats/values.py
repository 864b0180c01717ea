"""One record's bytes to its value: fields, a text, or the error that says why it is neither."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic_core import SchemaValidator, core_schema, from_json

from cdc_stream.errors import BadRecordError

Record = tuple[int, bytes, Any]
"""The line where it starts, its bytes, and its value."""

NOT_UTF8 = "it is not UTF-8: name the input's encoding with --encoding, such as cp1252 or utf-16"
SCRIPT_START = re.compile(r"window\.[\w.]+ = (?=\[)")
"""What stands before the JSON in an archive that is made to be opened in a browser, as X's is."""
_REPLACEMENT = "\ufffd".encode()
# Programs that shorten a text cut an emoji between JSON's two escapes, and the parser refuses that.
_ESCAPE = re.compile(
    rb"\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][\da-f]{2})|\\.", re.IGNORECASE | re.DOTALL
)
_JSON_OR_NONE = SchemaValidator(
    core_schema.list_schema(
        core_schema.with_default_schema(core_schema.json_schema(), default=None, on_error="default")
    ),
    {"cache_strings": "keys"},
)


def too_large(limit: int) -> BadRecordError:
    return BadRecordError(f"the record is larger than {limit:,} bytes (--max-record-bytes)")


def json_values(raws: Sequence[bytes]) -> list[Any]:
    """One call parses them all. Those that it makes nothing of are then asked for the reason."""
    values: list[Any] = _JSON_OR_NONE.validate_python(raws)
    if all(values):
        return values
    return [json_value(raws[at]) if value is None else value for at, value in enumerate(values)]


def json_value(raw: bytes) -> Any:
    try:
        return from_json(raw, cache_strings="keys")
    except ValueError as error:
        if isinstance(text := text_value(raw), BadRecordError):
            return text
        mended = _ESCAPE.sub(lambda found: _REPLACEMENT if found[1] else found[0], raw)
        if mended != raw:
            return json_value(mended)
        if "recursion limit" in str(error):
            return BadRecordError("the record is nested more than 200 levels deep")
        return BadRecordError(f"not valid JSON: {error}".replace("at line 1 column", "at column"))


def sized(number: int, raw: bytes, value: Any, limit: int) -> Record:
    return (number, raw, value) if len(raw) <= limit else (number, raw[:limit], too_large(limit))


def text_values(raws: Sequence[bytes]) -> list[Any]:
    return list(map(text_value, raws))


def text_value(raw: bytes) -> str | BadRecordError:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return BadRecordError(NOT_UTF8)


def to_raw(text: str) -> bytes:
    """Streams are read with surrogateescape, so undecodable bytes come back as they were."""
    return text.encode("utf-8", "surrogateescape")
