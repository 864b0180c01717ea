"""A backend that waits out an outage. The store's writes are safe to send twice."""

from collections.abc import Mapping, Sequence

from cdc_stream.service.status import Status
from cdc_stream.store.backend import Backend, Write


class RetryingBackend:
    def __init__(self, backend: Backend, status: Status) -> None:
        self._backend, self._status = backend, status
        self.name, self.durable = backend.name, backend.durable

    def read(self, wanted: Mapping[str, Sequence[str] | None]) -> dict[str, dict[str, bytes]]:
        return self._status.retry("store", lambda: self._backend.read(wanted))

    def write(self, write: Write) -> int | None:
        # A replica takes reads, and a full store all but appends: none shows that the rest is back.
        part = "store's log" if write.push else "store's bookkeeping"
        return self._status.retry(part, lambda: self._backend.write(write))

    def purge(self) -> None:
        self._status.retry("store", self._backend.purge)

    def close(self) -> None:
        self._backend.close()
