"""Standard input as a source. It cannot be replayed."""

import queue
import threading
import time
from collections.abc import Sequence

from cdc_stream.settings import Settings
from cdc_stream.transport.formats.blocks import Block, Waiting
from cdc_stream.transport.formats.detect import BUFFER_BYTES, read_blocks
from cdc_stream.transport.records import Claims, Reading, Source
from cdc_stream.transport.sources.files import to_chunk

NAME = "standard input"
FILL_SECONDS = 0.2
PAUSE_SECONDS = 0.05
"""A batch waits this long for its next record, so that a piped file is read as the file is."""
_AHEAD = 8192


class StdinSource(Source):
    live = False
    """Until the first time that it keeps the worker waiting."""

    def __init__(self, names: Sequence[str], settings: Settings) -> None:
        self._settings, self.uniform = settings, settings.format in ("csv", "tsv")
        self._queue: queue.SimpleQueue[Block | Exception | None] = queue.SimpleQueue()
        self._waiting = Waiting()
        self._has_ended = False
        self._count = self._bytes_read = self._bytes_taken = 0

    def open(self, claims: Claims | None, transaction: object = None) -> None:
        threading.Thread(target=self._pump, daemon=True).start()

    def read(self, limit: int, wait: float) -> Reading:
        waiting, deadline = self._waiting, 0.0
        while not (waiting.fill(limit, self.batch_bytes) or self._has_ended):
            if self._queue.empty():
                deadline = deadline or time.monotonic() + (FILL_SECONDS if waiting else wait)
            patience = min(deadline - time.monotonic(), PAUSE_SECONDS if waiting else wait)
            try:
                item = self._queue.get(timeout=max(patience, 0))
            except queue.Empty:
                self.live = self.live or bool(waiting)
                break
            if isinstance(item, Exception):
                if not waiting:
                    raise item
                self._queue.put(item)  # first, answer what came before it
                break
            if item is None:
                self._has_ended = True
            else:
                waiting.add(item)
        is_full = waiting.fill(limit, self.batch_bytes)
        block, room = waiting.take(limit, self.batch_bytes)
        self.finished = self._has_ended and not waiting
        self._bytes_taken += self.batch_bytes - room
        first, self._count = self._count, self._count + len(block.raws)
        chunks = [to_chunk(block, first)] if block.raws else []
        return Reading(chunks, backlog=is_full or (not self.live and self.finished))

    def _pump(self) -> None:
        try:
            with open(0, "rb", BUFFER_BYTES, closefd=False) as stream:
                for block in read_blocks(stream, NAME, self._settings):  # type: ignore[arg-type]
                    self._queue.put(block)
                    self._bytes_read += block.size
                    while (
                        self._queue.qsize() > _AHEAD
                        or self._bytes_read - self._bytes_taken > self.batch_bytes
                    ):
                        time.sleep(0.002)
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)
