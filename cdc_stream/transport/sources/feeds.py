"""Feeds at URLs as a source. An entry, and the feed's ETag, count as seen only once answered."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from email.utils import parsedate_to_datetime as parsedate

import httpx
from xxhash import xxh3_64_intdigest

from cdc_stream.errors import CdcError
from cdc_stream.settings import Frozen, Settings
from cdc_stream.transport.formats.feed import FEED_FIELDS, MAX_FEED_BYTES, read_feed
from cdc_stream.transport.records import Chunk, Claims, Reading
from cdc_stream.transport.sources.submissions import QueuedSource

TIMEOUT_SECONDS = 30.0
"""For a whole fetch, so that a server that drips cannot hold a feed for ever."""
MAX_BACK_OFF_SECONDS = 3600
REMEMBERED_ENTRIES = 5000
"""Beyond those that a feed lists now: entries sometimes drop out and come back."""
_BYTES = "latin-1"
"""An ETag may hold any bytes, and must go back as it came."""

_log = logging.getLogger(__name__)


class _Position(Frozen):
    etag: str | None = None
    modified: str | None = None
    seen: tuple[int, ...] = ()


class _Feed:
    def __init__(self, url: str) -> None:
        try:
            self.name = _public(httpx.URL(url))
        except httpx.InvalidURL as error:
            raise CdcError(f"a feed's URL is not valid: {error}") from None
        self.url, self.partition = url, f"feed:{self.name} {xxh3_64_intdigest(url.encode()):x}"
        self.position, self.retry_after = _Position(), 0.0

    def fetch(self, client: httpx.Client) -> Chunk | None:
        name, old = self.name, self.position
        conditions = {"If-None-Match": old.etag, "If-Modified-Since": old.modified}
        headers = {
            header.encode(): value.encode(_BYTES, "replace")
            for header, value in conditions.items()
            if value
        }
        deadline, body = time.monotonic() + TIMEOUT_SECONDS, bytearray()
        with client.stream("GET", self.url, headers=headers) as response:
            response.headers.encoding = _BYTES
            if response.status_code == httpx.codes.NOT_MODIFIED:
                return None
            if not response.is_success:
                self.retry_after = _retry_after(response.headers.get("Retry-After", "0"))
                raise CdcError(f"{name} answered {response.status_code} {response.reason_phrase}")
            for piece in response.iter_bytes():
                body += piece
                if time.monotonic() > deadline:
                    raise CdcError(f"{name} took more than {TIMEOUT_SECONDS:g} seconds")
                if len(body) > MAX_FEED_BYTES:
                    break
        records = list(
            read_feed(
                bytes(body), name, response.headers.get("Content-Type"), _public(response.url)
            )
        )
        entries = {_key(value): (raw, value) for _, raw, value in reversed(records)}
        ids = {key: _id_key(value) for key, (_, value) in entries.items()}
        seen, sharing = set(old.seen), Counter(ids.values())
        # Format 1 knew an entry by its id alone, which settles nothing where several share it.
        seen |= {key for key in entries if ids[key] in seen and sharing[ids[key]] == 1}
        fresh = [key for key in entries if key not in seen]
        earlier = [key for key in old.seen if key not in entries and key not in sharing]
        etag, modified = map(response.headers.get, ("ETag", "Last-Modified"))
        self.position = _Position(
            etag=etag, modified=modified, seen=(*earlier[-REMEMBERED_ENTRIES:], *entries)
        )
        if self.position == old:
            return None
        return Chunk(
            partition=self.partition,
            offsets=[ids[key] for key in fresh],
            raws=[entries[key][0] for key in fresh],
            values=[entries[key][1] for key in fresh],
            location=lambda index: f"{name}, entry {entries[fresh[index]][1]['id']}",
            position=self.position.model_dump_json().encode(),
            keeps=FEED_FIELDS,
        )


class FeedSource(QueuedSource):
    def __init__(self, urls: Sequence[str], settings: Settings) -> None:
        super().__init__()
        self._settings, self._closed = settings, threading.Event()
        self._feeds = list(map(_Feed, dict.fromkeys(urls)))
        self._ended = threading.Barrier(len(self._feeds), lambda: self._queue.put(None))
        self._unpolled = set(self._feeds)
        self.failures: list[str] = []
        """With --until-idle, the feeds that could not be read."""

    def open(self, claims: Claims | None, transaction: object = None) -> None:
        assert claims
        for feed in self._feeds:
            claims.claim([feed.partition])
            feed.position = _Position.model_validate_json(claims.position(feed.partition) or "{}")
            threading.Thread(target=self._poll, args=(feed,), daemon=True).start()

    def read(self, limit: int, wait: float) -> Reading:
        """What the feeds list at the start is a backlog, however long each takes to answer."""
        is_starting = bool(self._unpolled)
        return replace(super().read(limit, wait), backlog=is_starting)

    def close(self) -> None:
        self._closed.set()

    def _poll(self, feed: _Feed) -> None:
        failures, agent = 0, {"User-Agent": "cdc-stream"}
        with httpx.Client(follow_redirects=True, timeout=TIMEOUT_SECONDS, headers=agent) as client:
            while True:
                pause, feed.retry_after = self._settings.poll_seconds, 0
                try:
                    if chunk := feed.fetch(client):
                        self._queue.put(chunk)
                    failures = 0
                except Exception as error:  # whatever one feed does, the others go on
                    failures += 1
                    back_off = min(pause * 2 ** min(failures, 20), MAX_BACK_OFF_SECONDS)
                    pause = max(pause, back_off, feed.retry_after)
                    place = "" if isinstance(error, CdcError) else f"{feed.name}: "
                    _log.warning("%s", reason := f"{place}{str(error) or type(error).__name__}")
                    if self._settings.until_idle:
                        self.failures.append(reason)
                self._unpolled.discard(feed)
                if self._settings.until_idle or self._closed.wait(pause):
                    break
        self._ended.wait()


def _key(entry: dict[str, str]) -> int:
    """Feeds give one link, and even one guid, to different items."""
    words = f"{entry['title']} {entry['text']}".split()
    return xxh3_64_intdigest(str((entry["id"], " ".join(words))).encode()) >> 1


def _id_key(entry: dict[str, str]) -> int:
    return xxh3_64_intdigest(str(entry["id"] or (entry["title"], entry["text"])).encode()) >> 1


def _public(url: httpx.URL) -> str:
    """A URL's user, password and query may be secret; logs, links and the store get none."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


def _retry_after(header: str) -> float:
    try:
        end = time.time() + int(header) if header.isdecimal() else parsedate(header).timestamp()
    except ValueError:
        return 0
    return min(end - time.time(), 24 * 3600)
