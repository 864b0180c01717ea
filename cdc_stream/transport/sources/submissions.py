"""Records that another thread hands in and waits for, such as the body of an HTTP request."""

import contextlib
import queue
import secrets
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from cdc_stream.errors import UnavailableError
from cdc_stream.transport.records import Chunk, Reading, Source

MAX_WAITING = 200


def chunk_of(values: Sequence[Any], id_prefix: str = "") -> Chunk:
    return Chunk(
        partition=None,
        offsets=range(len(values)),
        raws=[b""] * len(values),
        values=values,
        location=lambda index: f"document {index}",
        id_prefix=id_prefix,
    )


class QueuedSource(Source):
    """Chunks that other threads put in a queue. None ends them."""

    def __init__(self, limit: int = 0) -> None:
        self._queue: queue.Queue[Chunk | None] = queue.Queue(limit)

    def read(self, limit: int, wait: float) -> Reading:
        reading = Reading()
        with contextlib.suppress(queue.Empty):
            while reading.size < limit and not self.finished:
                chunk = self._queue.get(timeout=0 if reading.chunks else wait)
                reading.chunks += [chunk] if chunk else []
                self.finished = chunk is None
        return reading


class Submissions(QueuedSource):
    def __init__(self) -> None:
        super().__init__(MAX_WAITING)

    def submit(self, values: Sequence[Any]) -> Future[list[bytes | str]]:
        """Resolves, once they are committed, to each record's answer or the reason for none."""
        answers: Future[list[bytes | str]] = Future()
        answers.set_running_or_notify_cancel()  # what is queued will be learnt, wait or not
        chunk = chunk_of(values, secrets.token_hex(8))
        try:
            self._queue.put_nowait(replace(chunk, reply=answers.set_result))
        except queue.Full:
            raise UnavailableError(
                "too many documents are waiting: send them again later"
            ) from None
        return answers
