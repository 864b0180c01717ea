"""Feeds at URLs as a source. An entry, and the feed's ETag, count as seen only once answered."""

import logging
import queue
import threading
import time
from collections.abc import Sequence
from email.utils import parsedate_to_datetime

import httpx
from xxhash import xxh3_64_intdigest

from cdc_stream.errors import CdcError
from cdc_stream.settings import Frozen, Settings
from cdc_stream.transport.formats.feed import FEED_FIELDS, MAX_FEED_BYTES, read_feed
from cdc_stream.transport.records import Chunk, Claims, Reading, Source

TIMEOUT_SECONDS = 30.0
"""For a whole fetch, so that a server that drips cannot hold a feed for ever."""
MAX_BACK_OFF_SECONDS = 3600
REMEMBERED_ENTRIES = 5000
"""Beyond those that a feed lists now: entries sometimes drop out and come back."""

_log = logging.getLogger(__name__)


class _Position(Frozen):
    etag: str | None = None
    modified: str | None = None
    seen: tuple[int, ...] = ()


class _RefusedError(CdcError):
    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class FeedSource(Source):
    def __init__(self, urls: Sequence[str], settings: Settings, claims: Claims) -> None:
        self._settings = settings
        self._chunks: queue.SimpleQueue[Chunk | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._running = len(set(urls))
        self.failures: list[str] = []
        """With --until-idle, the feeds that could not be read."""
        for url in dict.fromkeys(urls):
            try:
                # A URL's user, password and query may be secret; logs and the store get none.
                name = str(httpx.URL(url).copy_with(userinfo=b"", query=None, fragment=None))
            except httpx.InvalidURL as error:
                raise CdcError(f"a feed's URL is not valid: {error}") from None
            partition = f"feed:{name} {xxh3_64_intdigest(url.encode()):x}"
            claims.claim([partition])
            position = _Position.model_validate_json(claims.position(partition) or "{}")
            arguments = (url, name, partition, position)
            threading.Thread(target=self._poll, args=arguments, daemon=True).start()

    def read(self, limit: int, wait: float) -> Reading:
        reading = Reading()
        while reading.size < limit and not self.finished:
            try:
                chunk = self._chunks.get(timeout=0 if reading.chunks else wait)
            except queue.Empty:
                break
            if chunk is None:
                self._running -= 1
                self.finished = not self._running
            else:
                reading.chunks.append(chunk)
        return reading

    def close(self) -> None:
        self._closed.set()

    def _poll(self, url: str, name: str, partition: str, position: _Position) -> None:
        failures = 0
        with httpx.Client(
            follow_redirects=True, timeout=TIMEOUT_SECONDS, headers={"User-Agent": "cdc-stream"}
        ) as client:
            while True:
                pause = self._settings.poll_seconds
                try:
                    position = self._fetch(client, url, name, partition, position)
                    failures = 0
                except Exception as error:  # whatever one feed does, the others go on
                    failures += 1
                    pause = max(pause, min(pause * 2 ** min(failures, 20), MAX_BACK_OFF_SECONDS))
                    pause = max(pause, error.retry_after if isinstance(error, _RefusedError) else 0)
                    reason = (
                        str(error)
                        if isinstance(error, CdcError)
                        else f"{name}: {error or type(error).__name__}"
                    )
                    _log.warning("%s", reason)
                    if self._settings.until_idle:
                        self.failures.append(reason)
                if self._settings.until_idle or self._closed.wait(pause):
                    self._chunks.put(None)
                    return

    def _fetch(
        self, client: httpx.Client, url: str, name: str, partition: str, old: _Position
    ) -> _Position:
        conditions = {"If-None-Match": old.etag, "If-Modified-Since": old.modified}
        deadline = time.monotonic() + TIMEOUT_SECONDS
        with client.stream(
            "GET", url, headers={k: v for k, v in conditions.items() if v}
        ) as response:
            if response.status_code == httpx.codes.NOT_MODIFIED:
                return old
            if not response.is_success:
                message = f"{name} answered {response.status_code} {response.reason_phrase}"
                raise _RefusedError(message, _retry_after(response.headers.get("Retry-After", "0")))
            body = bytearray()
            for piece in response.iter_bytes():
                body += piece
                if time.monotonic() > deadline:
                    raise CdcError(f"{name} took more than {TIMEOUT_SECONDS:g} seconds")
                if len(body) > MAX_FEED_BYTES:
                    break
        entries = {
            xxh3_64_intdigest(str(value["id"] or (value["title"], value["text"])).encode()) >> 1: (
                raw,
                value,
            )
            for _, raw, value in reversed(
                list(read_feed(bytes(body), name, response.headers.get("Content-Type")))
            )
        }
        seen = set(old.seen)
        fresh = [key for key in entries if key not in seen]
        earlier = [key for key in old.seen if key not in entries][-REMEMBERED_ENTRIES:]
        new = _Position(
            etag=response.headers.get("ETag"),
            modified=response.headers.get("Last-Modified"),
            seen=(*earlier, *entries),
        )
        if new != old:
            self._chunks.put(
                Chunk(
                    partition=partition,
                    offsets=fresh,
                    raws=[entries[key][0] for key in fresh],
                    values=[entries[key][1] for key in fresh],
                    location=lambda index: f"{name}, entry {entries[fresh[index]][1]['id']}",
                    position=new.model_dump_json().encode(),
                    keeps=FEED_FIELDS,
                )
            )
        return new


def _retry_after(header: str) -> float:
    try:
        seconds = (
            int(header)
            if header.isdecimal()
            else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError:
        return 0
    return min(seconds, 24 * 3600)
