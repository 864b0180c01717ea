"""Events wait in the store until an endpoint has taken them, so tagging never waits for one."""

import itertools
import logging
import secrets
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from cdc_stream.arrays import PackedBytes
from cdc_stream.errors import BadRecordError, CdcError, UnavailableError
from cdc_stream.messages import Event
from cdc_stream.service.status import Status
from cdc_stream.store.store import Store
from cdc_stream.transport.records import Endpoint, Sink

MAX_WAITING = 10_000
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 30.0
LOOK_SECONDS = 1.0
"""How soon it finds what another worker has queued."""
LEASE_SECONDS = 15.0
CLOSING_SECONDS = 10.0

_log = logging.getLogger(__name__)


class Queue(Sink):
    """Of the workers, the one with the lease delivers."""

    def __init__(self, store: Store, endpoint: Endpoint, status: Status) -> None:
        self._store, self._endpoint, self._status = store, endpoint, status
        self._name, self._holder = endpoint.option.lstrip("-"), secrets.token_hex(8)
        self._unstored: dict[str, bytes] = {}
        self._refused: dict[str, float] = {}
        """When each was last refused. It then goes behind the others, so that it stops none."""
        self._woken, self._closing = threading.Event(), threading.Event()
        self._retry = self._next_post = 0.0
        self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)

    def open(self, *, resumed: bool, durable: bool) -> None:
        self._thread.start()

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        now = time.time_ns()
        for number, line in enumerate(lines.lines()):
            if self._endpoint.wants(event := Event.model_validate_json(line)):
                self._unstored[f"{self._name} {now + number} {event.id}"] = line

    def flush(self) -> None:
        if self._unstored:
            self._store.enqueue(self._unstored)
            self._unstored = {}
            self._woken.set()

    def close(self) -> None:
        self._closing.set()
        self._woken.set()
        self._thread.join(2 if self._status.stopping.is_set() else CLOSING_SECONDS)
        if waiting := self._status.backlogs.get(self._name):
            fate = "wait in the state" if self._store.backend.durable else "are lost: give --state"
            _log.warning(
                "%s: %d events were not delivered, and %s", self._endpoint.option, waiting, fate
            )

    def _run(self) -> None:
        while True:
            self._woken.wait(LOOK_SECONDS)
            self._woken.clear()
            is_last = self._closing.is_set()
            with suppress(CdcError):  # the store's outages are the worker's to report
                waiting = self._waiting()
                if waiting and (is_last or time.monotonic() >= self._next_post):
                    self._deliver(waiting)
                if is_last:
                    self._store.lease(self._holder, time.time(), 0, self._name)
            if is_last:
                return

    def _waiting(self) -> dict[str, bytes]:
        waiting = self._store.queued(f"{self._name} ")
        if surplus := list(waiting)[:-MAX_WAITING]:
            self._store.enqueue({}, surplus)
            if not self._status.dropped[self._name]:
                _log.warning("%s: too many events wait; dropping the oldest", self._endpoint.option)
            self._status.dropped[self._name] += len(surplus)
        keys = sorted(list(waiting)[-MAX_WAITING:], key=lambda key: self._refused.get(key, 0))
        self._refused = {key: at for key, at in self._refused.items() if key in waiting}
        self._status.backlogs[self._name] = len(keys)
        if not keys:
            self._status.undelivered.pop(self._name, None)
        return {key: waiting[key] for key in keys}

    def _deliver(self, waiting: dict[str, bytes]) -> None:
        endpoint, status = self._endpoint, self._status
        for keys in itertools.batched(waiting, endpoint.at_once, strict=False):
            seconds = LEASE_SECONDS + endpoint.pause
            if not self._store.lease(self._holder, time.time(), seconds, self._name):
                return
            try:
                endpoint.post([Event.model_validate_json(waiting[key]) for key in keys])
            except (UnavailableError, BadRecordError) as error:
                if isinstance(error, BadRecordError):
                    self._refused |= dict.fromkeys(keys, time.monotonic())
                if self._name not in status.undelivered:
                    _log.warning("%s; its events wait", error)
                status.undelivered[self._name] = str(error)
                self._retry = min(max(2 * self._retry, FIRST_RETRY_SECONDS), LAST_RETRY_SECONDS)
                self._next_post = time.monotonic() + self._retry
                return
            self._store.enqueue({}, keys)
            status.backlogs[self._name] -= len(keys)
            if status.undelivered.pop(self._name, None):
                _log.warning("%s is back", endpoint.option)
            self._retry, self._next_post = 0, time.monotonic() + endpoint.pause
