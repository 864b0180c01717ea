"""What SIGTERM and Ctrl-C do to a command that runs until it is told to stop."""

import contextlib
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence

from cdc_stream.service.status import Status
from cdc_stream.transport.records import Source

GRACE_SECONDS = 20.0
"""Less than the 30 after which Kubernetes kills."""

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def stopping(status: Status, sources: Sequence[Source] = ()) -> Iterator[None]:
    """The first signal lets the batch finish. A second ends the process at once."""

    def stop(number: int, frame: object) -> None:
        status.stopping.set()
        signal.signal(number, signal.SIG_DFL)

    def leave() -> None:
        """A call to a server that hangs cannot be interrupted."""
        status.stopping.wait()
        time.sleep(GRACE_SECONDS)
        _log.warning("stopped without waiting longer: what is not committed will be read again")
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    if sources and all(source.rewinds for source in sources):
        threading.Thread(target=leave, name="grace", daemon=True).start()
    yield
