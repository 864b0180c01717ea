"""RSS, Atom, RDF and JSON Feed entries as records."""

import contextlib
import io
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urljoin

from pydantic_core import to_json

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.text.markup import visible_text
from cdc_stream.transport.decoding import timestamps
from cdc_stream.transport.formats.blocks import Block, in_blocks
from cdc_stream.transport.formats.file import File
from cdc_stream.transport.formats.survey import surveyed
from cdc_stream.transport.formats.values import Record, json_value

MAX_FEED_BYTES = 20_000_000
FEED_FIELDS = ("title", "link", "source", "timestamp")

_ISO = "%Y-%m-%dT%H:%M:%SZ"


def read_feed_file(file: File) -> Iterator[Block]:
    entries = list(read_feed(file.bytes().read(MAX_FEED_BYTES + 1), file.name))
    return surveyed(file, lambda: in_blocks(entries), "item", keeps=FEED_FIELDS)


def read_feed(
    data: bytes, name: str, content_type: str | None = None, base: str | None = None
) -> Iterator[Record]:
    """Takes bytes, because a feed declares its own encoding. Relative links are resolved against
    `base`, the feed's URL, or else against the address that the feed gives for its site."""
    if len(data) > MAX_FEED_BYTES:
        raise CdcError(f"{name}: the feed is larger than {MAX_FEED_BYTES:,} bytes")
    body = data.lstrip(b"\xef\xbb\xbf \t\r\n")
    if body.startswith(b"{"):
        if isinstance(feed := json_value(body), BadRecordError):
            raise CdcError(f"{name}: {feed}")
        yield from json_feed_records(feed, name, base)
        return
    import feedparser

    # A stream, since feedparser would open anything else as a path or a URL.
    parsed = feedparser.parse(
        # A declaration counts only at the very start, and a byte-order mark overrules it.
        io.BytesIO(data if data.startswith(b"\xef\xbb\xbf<") else body),
        response_headers={"content-type": content_type} if content_type else None,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") and not parsed.entries:
        raise CdcError(f"{name} is not an RSS, Atom or JSON feed, and other XML is not read")
    for number, entry in enumerate(parsed.entries, 1):
        moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
        bodies = [part.get("value", "") for part in entry.get("content", [])]
        yield _record(
            number,
            base or parsed.feed.get("link"),
            _time(entry.get("published") or dict.get(entry, "updated"), moment),
            id=entry.get("id"),
            title=entry.get("title"),
            text=max([*bodies, entry.get("summary", "")], key=len),
            link=entry.get("link"),
            source=parsed.feed.get("title") or name,
            timestamp=moment and time.strftime(_ISO, moment),
        )


def json_feed_records(
    feed: Mapping[str, Any], name: str, base: str | None = None
) -> Iterator[Record]:
    items = feed.get("items")
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise CdcError(f"{name} is not a JSON Feed: it has no list of items")
    for number, item in enumerate(items, 1):
        yield _record(
            number,
            base or feed.get("feed_url") or feed.get("home_page_url"),
            None,
            id=item.get("id"),
            title=item.get("title"),
            text=item.get("content_text") or item.get("content_html") or item.get("summary"),
            link=item.get("url"),
            source=feed.get("title") or name,
            timestamp=item.get("date_published") or item.get("date_modified"),
        )


def _time(written: str | None, parsed: time.struct_time | None) -> str | None:
    """feedparser knows more languages, and makes 1 January of what only starts with a year."""
    if (moment := timestamps.seconds(written)) is not None:
        return time.strftime(_ISO, time.gmtime(moment))
    is_guess = not parsed or parsed[1:6] == (1, 1, 0, 0, 0) or timestamps.is_ambiguous(written)
    return written if is_guess else None


def _record(number: int, base: object, better_time: str | None, **fields: Any) -> Record:
    fields["id"] = fields["id"] or fields["link"]
    for name in ("title", "source", "text"):
        fields[name] = str(fields[name] or "")
        # An entry with too many tags stays as it is, and the decoder refuses it alone.
        with contextlib.suppress(BadRecordError):
            fields[name] = visible_text(fields[name])
    # Stored positions are hashes of these bytes and of the id, so both keep the link as written.
    raw = to_json(fields)
    fields["timestamp"] = better_time or fields["timestamp"]
    if isinstance(base, str) and fields["link"] and isinstance(fields["link"], str):
        with contextlib.suppress(ValueError):
            fields["link"] = urljoin(base, fields["link"])
    return number, raw, fields
