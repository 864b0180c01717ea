"""RSS, Atom, RDF and JSON Feed entries as records."""

import io
import time
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import from_json, to_json

from cdc_stream.errors import CdcError
from cdc_stream.text.markup import visible_text
from cdc_stream.transport.formats.values import Record

MAX_FEED_BYTES = 20_000_000
FEED_FIELDS = ("title", "link", "source", "timestamp")


def read_feed(data: bytes, name: str, content_type: str | None = None) -> Iterator[Record]:
    """Takes bytes, because a feed declares its own encoding."""
    if len(data) > MAX_FEED_BYTES:
        raise CdcError(f"{name}: the feed is larger than {MAX_FEED_BYTES:,} bytes")
    body = data.lstrip(b"\xef\xbb\xbf \t\r\n")
    if body.startswith(b"{"):
        try:
            yield from json_feed_records(from_json(body), name)
        except ValueError as error:
            raise CdcError(f"{name} is not valid JSON: {error}") from None
        return
    import feedparser

    # A stream, since feedparser would open anything else as a path or a URL.
    parsed = feedparser.parse(
        io.BytesIO(data),
        response_headers={"content-type": content_type} if content_type else None,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") and not parsed.entries:
        raise CdcError(f"{name} is not an RSS, Atom or JSON feed")
    for number, entry in enumerate(parsed.entries, 1):
        moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
        bodies = [part.get("value", "") for part in entry.get("content", [])]
        yield _record(
            number,
            id=entry.get("id"),
            title=entry.get("title"),
            text=max([*bodies, entry.get("summary", "")], key=len),
            link=entry.get("link"),
            source=parsed.feed.get("title") or name,
            timestamp=moment and time.strftime("%Y-%m-%dT%H:%M:%SZ", moment),
        )


def json_feed_records(feed: Mapping[str, Any], name: str) -> Iterator[Record]:
    items = feed.get("items")
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise CdcError(f"{name} is not a JSON Feed: it has no list of items")
    for number, item in enumerate(items, 1):
        yield _record(
            number,
            id=item.get("id"),
            title=item.get("title"),
            text=item.get("content_text") or item.get("content_html") or item.get("summary"),
            link=item.get("url"),
            source=feed.get("title") or name,
            timestamp=item.get("date_published") or item.get("date_modified"),
        )


class FeedEntry(bytes):
    """Marks a record's bytes as those of a feed's entry, whatever file it came in."""


def _record(number: int, **fields: Any) -> Record:
    fields["id"] = fields["id"] or fields["link"]
    for name in ("title", "source"):
        fields[name] = visible_text(str(fields[name] or ""))
    fields["text"] = visible_text(str(fields["text"] or ""))
    return number, FeedEntry(to_json(fields)), fields
