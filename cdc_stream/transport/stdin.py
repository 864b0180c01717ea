"""Standard input as a source. It cannot be replayed."""

import queue
import threading
import time

from cdc_stream.settings import Settings
from cdc_stream.transport.files import MAX_BATCH_BYTES, to_chunk
from cdc_stream.transport.formats.detect import BUFFER_BYTES, read_records
from cdc_stream.transport.formats.values import Record
from cdc_stream.transport.records import Reading, Source

NAME = "standard input"
FILL_SECONDS = 0.2
PAUSE_SECONDS = 0.05
"""A batch waits this long for its next record, so that a piped file is read as the file is."""
_AHEAD = 8192


class StdinSource(Source):
    live = False
    """Until the first time that it keeps the worker waiting."""

    def __init__(self, settings: Settings) -> None:
        self._queue: queue.SimpleQueue[Record | Exception | None] = queue.SimpleQueue()
        self._count = self._bytes_read = self._bytes_taken = 0
        threading.Thread(target=self._pump, args=(settings,), daemon=True).start()

    def read(self, limit: int, wait: float) -> Reading:
        records: list[Record] = []
        deadline, full_at = None, self._bytes_taken + MAX_BATCH_BYTES
        while len(records) < limit and self._bytes_taken < full_at:
            try:
                item = self._queue.get_nowait()
            except queue.Empty:
                deadline = deadline or time.monotonic() + (FILL_SECONDS if records else wait)
                patience = min(deadline - time.monotonic(), PAUSE_SECONDS if records else wait)
                try:
                    item = self._queue.get(timeout=max(patience, 0))
                except queue.Empty:
                    self.live = self.live or bool(records)
                    break
            if isinstance(item, Exception):
                if not records:
                    raise item
                self._queue.put(item)  # first, answer what came before it
                break
            if item is None:
                self.finished = True
                break
            records.append(item)
            self._bytes_taken += len(item[1])
        first, self._count = self._count, self._count + len(records)
        chunks = [to_chunk(NAME, records, first, partition=None)] if records else []
        return Reading(chunks, backlog=len(records) == limit or (not self.live and self.finished))

    def _pump(self, settings: Settings) -> None:
        try:
            with open(0, "rb", BUFFER_BYTES, closefd=False) as stream:
                for record in read_records(stream, NAME, settings):  # type: ignore[arg-type]
                    self._queue.put(record)
                    self._bytes_read += len(record[1])
                    while (
                        self._queue.qsize() > _AHEAD
                        or self._bytes_read - self._bytes_taken > 2 * MAX_BATCH_BYTES
                    ):
                        time.sleep(0.002)
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)
