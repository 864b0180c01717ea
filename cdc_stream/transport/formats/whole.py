"""Formats that are read whole: a JSON array, or a file that is one document."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from cdc_stream.errors import CdcError
from cdc_stream.transport.decoding.fields import BODIES, TITLES, plain
from cdc_stream.transport.formats.feed import json_feed_records
from cdc_stream.transport.formats.values import Record, json_value, text_value, to_raw, too_large

MAX_JSON_CHARACTERS = 1_000_000_000

_SPACE = re.compile(r"[\s\ufeff]*")
_TEXT_NAMES = frozenset(TITLES).union(*BODIES)


def read_document(stream: TextIO, limit: int, name: str) -> Iterator[Record]:
    raw = to_raw(stream.read(limit + 1))
    text = too_large(limit) if len(raw) > limit else text_value(raw)
    yield 1, raw[:limit], {"id": name, "text": text} if isinstance(text, str) else text


def read_json(stream: TextIO, limit: int, name: str) -> Iterator[Record]:
    """An array, an object that wraps one, a JSON Feed, or objects one after another."""
    text = stream.read(MAX_JSON_CHARACTERS + 1)
    if len(text) > MAX_JSON_CHARACTERS:
        raise CdcError(f"{name} is too large for one JSON value: save it as JSON Lines")
    decoder, number = json.JSONDecoder(strict=False), 0
    at = _skip_space(text, 0)
    while at < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise CdcError(f"{name} is not valid JSON: {error}") from None
        at = _skip_space(text, at)
        if isinstance(value, dict) and "jsonfeed.org" in str(value.get("version")):
            yield from json_feed_records(value, name)
            continue
        for item in _items(value):
            number += 1
            raw = json.dumps(item, ensure_ascii=False).encode("utf-8", "surrogatepass")
            yield number, raw[:limit], too_large(limit) if len(raw) > limit else json_value(raw)


def _skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and _TEXT_NAMES.isdisjoint(
        plain(k) for k, v in value.items() if isinstance(v, str)
    ):
        arrays = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(arrays) == 1:
            return arrays[0]
    return [value]
