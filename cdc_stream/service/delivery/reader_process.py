"""Reading a large file of short records in a second process.

Such records cost more in Python than in kernels, and a thread would hold the GIL against the one
that decides. The process is a fork, so it has the same source, decoder and analyzer.
"""

import contextlib
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import IO, NoReturn

from cdc_stream.errors import CdcError
from cdc_stream.service.delivery.intake import Batch
from cdc_stream.service.threads import give_way
from cdc_stream.transport.records import Source

_PIPE_BYTES = 1 << 20


def can_fork() -> bool:
    """Another thread could be holding a lock, which the fork would never see released."""
    has_cores = (os.process_cpu_count() or 1) > 1
    return sys.platform == "linux" and has_cores and threading.active_count() == 1


class ReaderProcess:
    """For a source that nothing resumes: what the process notes in a store is lost with it."""

    ahead = 6
    """Batches. With so many it fills the times when the worker waits for a model."""

    def __init__(self, source: Source, next_batch: Callable[[], Batch | None]) -> None:
        import fcntl

        reading, writing = os.pipe()
        with contextlib.suppress(OSError):
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._source, self._share, self._pid = source, 0.0, os.fork()
        if not self._pid:
            os.close(reading)
            _serve(source, next_batch, os.fdopen(writing, "wb"))
        os.close(writing)
        self._pipe = os.fdopen(reading, "rb")

    def share_read(self) -> float:
        return self._share

    def next_batch(self) -> Batch | None:
        if self._source.finished:
            return None
        try:
            batch, self._share = pickle.load(self._pipe)
        except EOFError, pickle.UnpicklingError:
            raise CdcError("the process that reads the input has ended early") from None
        if isinstance(batch, CdcError):
            raise batch
        self._source.finished = batch is None
        found: Batch | None = batch
        return found

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)


def _serve(source: Source, next_batch: Callable[[], Batch | None], pipe: IO[bytes]) -> NoReturn:
    def send(item: Batch | CdcError | None) -> None:
        pickle.dump((item, source.share_read()), pipe, pickle.HIGHEST_PROTOCOL)
        pipe.flush()

    try:
        give_way()
        for number in signal.SIGINT, signal.SIGTERM:  # the worker finishes its batch first
            signal.signal(number, signal.SIG_IGN)
        try:
            while batch := next_batch():
                chunks = (replace(chunk, location=str, layouts=()) for chunk in batch.chunks)
                pairs = zip(batch.parts, chunks, strict=True)
                send(replace(batch, parts=[replace(part, chunk=own) for part, own in pairs]))
            send(None)
        except CdcError as error:
            send(error)
    except BrokenPipeError:  # the worker has gone
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
