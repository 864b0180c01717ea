"""Choosing the reader for a stream of bytes."""

import codecs
import io
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TextIO

from isal import igzip, isal_zlib

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.blocks import Block
from cdc_stream.transport.formats.feed import MAX_FEED_BYTES, read_feed
from cdc_stream.transport.formats.lines import read_lines
from cdc_stream.transport.formats.table import read_table
from cdc_stream.transport.formats.values import NOT_UTF8, Record, json_values, text_values
from cdc_stream.transport.formats.whole import read_document, read_json

BUFFER_BYTES = 1 << 18
_BINARY = {
    b"PK\x03\x04": "a ZIP or Office file: unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Office file: save the sheet as CSV",
    b"%PDF": "a PDF: extract its text first",
    b"PAR1": "a Parquet file: export it as CSV or JSON Lines",
    b"SQLite format": "a database; a state is named with --state",
}
_FEED_START = re.compile(r"<(rss|feed|rdf:RDF)[\s>]")


@dataclass(frozen=True)
class Opened:
    """What a format's reader is given."""

    stream: io.BufferedReader[Any]
    name: str
    settings: Settings
    encoding: str
    document: str | None

    def lines(self, values_of: Callable[[list[bytes]], list[Any]]) -> Iterator[Block]:
        return read_lines(self.stream, self.encoding, self.settings.max_record_bytes, values_of)

    def text(self, newline: str | None = None) -> TextIO:
        return io.TextIOWrapper(self.stream, self.encoding, "surrogateescape", newline)


def _whole(file: Opened) -> Iterator[Record]:
    name = file.document or PurePath(file.name).name
    return read_document(file.text(), file.settings.max_record_bytes, name)


FORMATS: dict[str, tuple[str, Callable[[Opened], Iterator[Block | Record]]]] = {
    "jsonl": (".jsonl .ndjson", lambda f: f.lines(json_values)),
    "csv": (".csv", lambda f: read_table(f.text(""), f.settings, f.name, tabs=False)),
    "tsv": (".tsv .tab", lambda f: read_table(f.text(""), f.settings, f.name, tabs=True)),
    "text": (".txt .text .md", lambda f: _whole(f) if f.document else f.lines(text_values)),
    "html": (".html .htm .xhtml", _whole),
    "feed": (
        ".rss .atom .rdf .xml",
        lambda f: read_feed(f.stream.read(MAX_FEED_BYTES + 1), f.name),
    ),
    "json": (".json", lambda f: read_json(f.text(), f.settings.max_record_bytes, f.name)),
}
"""Each format's suffixes and its reader."""
BY_SUFFIX = {suffix: name for name, (own, _) in FORMATS.items() for suffix in own.split()}


def suffix_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def read_blocks(
    stream: io.BufferedReader[Any], name: str, settings: Settings, *, document: str | None = None
) -> Iterator[Block]:
    """In a folder, `document` is the id that a text file takes as one document."""
    try:
        if stream.peek(2)[:2] == b"\x1f\x8b":
            stream = io.BufferedReader(igzip.IGzipFile(fileobj=stream, mode="rb"), BUFFER_BYTES)  # type: ignore[no-untyped-call]
        yield from _read(stream, name, settings, document)
    except UnicodeError as error:
        raise CdcError(f"{name} is not in --encoding {settings.encoding}: {error}") from None
    except (OSError, EOFError, zlib.error, isal_zlib.error) as error:  # type: ignore[misc]
        raise CdcError(f"cannot read {name}: {error}") from None


def _read(
    stream: io.BufferedReader[Any], name: str, settings: Settings, document: str | None
) -> Iterator[Block]:
    start = stream.peek(BUFFER_BYTES)
    for magic, what in _BINARY.items():
        if start.startswith(magic):
            raise CdcError(f"{name} is {what}")
    try:
        is_utf8 = codecs.lookup(settings.encoding).name == "utf-8"
        encoding = "utf-8-sig" if is_utf8 else settings.encoding
        opening = start.decode(encoding, "replace").lstrip()
    except LookupError:
        raise CdcError(f"--encoding: '{settings.encoding}' is not known") from None
    kind = settings.format if settings.format != "auto" else _kind(suffix_of(name), opening)
    is_wide = opening[:200].count("\0") > 3 or (start[:2] in (b"\xff\xfe", b"\xfe\xff") and is_utf8)
    if is_wide and kind != "feed":  # which declares its own encoding
        raise CdcError(f"{name}: {NOT_UTF8}")
    read = FORMATS[kind][1](Opened(stream, name, settings, encoding, document))
    return (item if isinstance(item, Block) else Block.of(item) for item in read)


def _kind(suffix: str, opening: str) -> str:
    named = BY_SUFFIX.get(suffix)
    first_line, _, rest = opening.partition("\n")
    first_line = first_line.strip()
    if named in (None, "json", "jsonl", "text"):
        if re.match(r'\[\s*(\{|"[^\n]*"\s*[,\]]|\]\s*$)', opening) or (
            named == "json" and first_line[:1] == "["
        ):
            return "json"
        if re.match(r'\{\s*["}]', opening):
            spans_lines = first_line.endswith(("{", "[", ",")) and not rest.startswith('{"')
            is_alone = named == "json" and not rest.strip()
            is_feed = "jsonfeed.org" in first_line[:200].replace("\\", "")
            return "json" if spans_lines or is_alone or is_feed else "jsonl"
    if named is None and opening.startswith("<"):
        if _FEED_START.search(opening[:2000]):
            return "feed"
        if re.match(r"<(!doctype html|html)", opening, re.IGNORECASE):
            return "html"
    return named or "text"
