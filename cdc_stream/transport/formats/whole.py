"""Formats that are read whole: JSON, or a file that is one document."""

import json
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.transport.decoding.fields import Layout
from cdc_stream.transport.formats import envelopes
from cdc_stream.transport.formats.blocks import Block, Origin, in_blocks
from cdc_stream.transport.formats.feed import FEED_FIELDS, json_feed_records
from cdc_stream.transport.formats.file import File
from cdc_stream.transport.formats.survey import surveyed
from cdc_stream.transport.formats.values import (
    SCRIPT_START,
    Record,
    json_value,
    sized,
    text_value,
    to_raw,
)

MAX_JSON_BYTES = 1_000_000_000

_DOCUMENTS = Layout(summary="text: the whole of each file; id: its name; time: none")
_SPACE = re.compile(r"[\s\ufeff]*")
_STRING_OR_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')
_PRUNED_DEPTH = 250  # past what a record may have, wherever in the file the record starts
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_EMOJI = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def read_document(file: File) -> Iterator[Block]:
    raw = to_raw(file.text().read(file.limit + 1))
    text, name = text_value(raw), file.document or PurePath(file.name).name
    value = {"id": name, "text": text} if isinstance(text, str) else text
    number, raw, value = sized(1, raw, value, file.limit)
    yield Block([number], [raw], [value], [Origin(file.name, layout=_DOCUMENTS)])


def read_json(file: File) -> Iterator[Block]:
    """An array, an object that wraps one, a JSON Feed, or such values one after another."""
    size = 0 if file.is_pipe or file.is_packed else file.bytes().seek(0, os.SEEK_END)
    if size > MAX_JSON_BYTES or len(text := file.text().read(MAX_JSON_BYTES + 1)) > MAX_JSON_BYTES:
        raise CdcError(f"{file.name} is too large for one JSON value: save it as JSON Lines")
    has_bad_bytes = not text.isascii() and bool(_BAD_BYTE.search(text))
    values, failure = _values(text, file.name)
    del text
    if values and all(map(_is_feed, values)):
        entries = [entry for feed in values for entry in json_feed_records(feed, file.name)]
        yield from surveyed(file, lambda: in_blocks(entries), "item", keeps=FEED_FIELDS)
    elif values:
        items = _items(values, file)
        yield from surveyed(file, lambda: in_blocks(_records(items, file, has_bad_bytes)), "item")
    if failure:
        raise failure


def _values(text: str, name: str, *, is_pruned: bool = False) -> tuple[list[Any], CdcError | None]:
    """Those before the first that is not valid, and what is wrong with that."""
    decoder, values = json.JSONDecoder(strict=False), list[Any]()
    at = script.end() if (script := SCRIPT_START.match(text)) else _skip_space(text, 0)
    while at < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            if isinstance(error, ValueError) or is_pruned:
                return values, CdcError(f"{name} is not valid JSON: {error}")
            return _values(_pruned(text), name, is_pruned=True)
        values.append(value)
        at = _skip_space(text, at)
    return values, None


def _pruned(text: str) -> str:
    """Without what lies too deep to parse. Its item is still too deep, and alone is refused."""
    parts, depth, start = [], 0, 0
    for token in _STRING_OR_BRACKETS.finditer(text):
        if token[0] in "[{":
            depth += 1
            if depth == _PRUNED_DEPTH:
                parts.append(text[start : token.start()] + "0")
        elif token[0] in "]}":
            if depth == _PRUNED_DEPTH:
                start = token.end()
            depth -= 1
    return "".join(parts) + (text[start:] if depth < _PRUNED_DEPTH else "")


def _skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _is_feed(value: object) -> bool:
    version = value.get("version") if isinstance(value, dict) else None
    return isinstance(version, str) and "jsonfeed.org" in version


def _items(values: list[Any], file: File) -> list[Any]:
    is_alone = len(values) == 1 and isinstance(values[0], dict)
    keyed = envelopes.keyed_records(values[0]) if is_alone and not file.settings.records else []
    find = partial(envelopes.find_records, name=file.name, settings=file.settings)
    if keyed and find(values, is_alone=False) is None:
        return keyed
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    items = envelopes.as_records(items)
    if items and all(isinstance(p, list) and (not p or isinstance(p[0], dict)) for p in items):
        items = [item for page in items for item in page]
    path = find(items, is_alone=is_alone) if items else None
    if path is None:
        return items
    envelopes.say_where(path, file)
    pages = (envelopes.items_of(page, path) for page in items)
    return [item for page in pages for item in (page if isinstance(page, list) else [page])]


def _records(items: list[Any], file: File, has_bad_bytes: bool) -> Iterator[Record]:
    """A stored position is a hash of these very bytes."""
    encode, limit = json.JSONEncoder(ensure_ascii=False).encode, file.limit
    for number, item in enumerate(items, 1):
        if isinstance(item, BadRecordError):
            yield number, b"", item
            continue
        try:
            text = encode(item)
            raw = readable = text.encode()
        except RecursionError:
            raw = readable = b"[" * _PRUNED_DEPTH
        except UnicodeEncodeError:
            raw = text.encode("utf-8", "surrogatepass")
            readable = to_raw((_HALF_EMOJI if has_bad_bytes else _SURROGATE).sub("\ufffd", text))
        yield sized(number, raw, json_value(readable) if len(raw) <= limit else None, limit)
