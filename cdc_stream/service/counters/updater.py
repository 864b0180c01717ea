"""Moving the df and tf counters along the log, and trimming the log to the window."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from cdc_stream.arrays import Numbering, grown
from cdc_stream.clustering.model import Model
from cdc_stream.entry import Arrivals
from cdc_stream.errors import UnavailableError
from cdc_stream.service.counters.compaction import compact
from cdc_stream.service.counters.volumes import Volumes
from cdc_stream.store.backend import TermDeltas
from cdc_stream.store.encoding import decode_entry
from cdc_stream.store.manifest import Manifest
from cdc_stream.store.records import Span, Step, Ticket
from cdc_stream.store.store import Store, in_groups

STEP_SECONDS, QUIET_STEP_SECONDS = 0.9, 0.2
QUIET_BATCH = 50
"""A step holds Redis up. Under a backlog long steps move each term less often; on a feed that
keeps up, short ones delay its documents less."""
READ_SECONDS = 5
_TICKETS_PER_READ = 256


class TermSums:
    """df and tf, summed over entries."""

    def __init__(self) -> None:
        self._terms = Numbering()
        self._sums = np.zeros((0, 2), np.int64)

    def add(self, entry: Arrivals, sign: int) -> None:
        vocabulary, rows = entry.counts.vocabulary, entry.counts.rows.emptied(entry.unlearnt)
        numbers = self._terms.add(vocabulary.hashes, vocabulary.terms.texts)
        self._sums = grown(self._sums, len(self._terms))
        self._sums[numbers, 0] += sign * rows.df(len(numbers))
        self._sums[numbers, 1] += sign * rows.term_sums(len(numbers)).astype(np.int64)

    def deltas(self) -> TermDeltas:
        changed = np.flatnonzero(self._sums.any(axis=1))
        return TermDeltas(self._terms.names[changed].tolist(), *self._sums[changed].T.tolist())


def read_arrivals(store: Store, tickets: Sequence[Ticket]) -> list[Arrivals] | None:
    """None if another worker has trimmed any of them meanwhile."""
    arrivals: list[Arrivals] = []
    for group in in_groups([ticket for ticket in tickets if not ticket.is_joined]):
        entries = store.entries(group)
        if entries is None:
            return None
        arrivals += [entry for entry in map(decode_entry, entries) if isinstance(entry, Arrivals)]
    return arrivals


class CounterUpdater:
    """Every worker runs one. A step is atomic with the cursor, so only one of them counts it."""

    def __init__(self, store: Store, manifest: Manifest, model: Callable[[], Model | None]) -> None:
        self._store, self._manifest, self._model = store, manifest, model
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._pause = STEP_SECONDS
        self._span: Span | None = None
        self._is_stepping = False
        self._cursors: deque[tuple[float, int]] = deque()
        self._is_trimmed = False
        """At first it trims even with nothing to count: a smaller window frees a full store."""
        self.failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="counters", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def flush(self) -> None:
        """Returns when the counters cover all that the log held at the call."""
        last = self._store.head().last
        while not self._step(last):
            pass

    def close(self) -> None:
        """Leave the counters level with the log."""
        self._closed.set()
        self._thread.join(5)
        if self._store.backend.durable:
            self.flush()
            while compact(self._store, self._store.head().last - 1):
                pass

    def _run(self) -> None:
        try:
            while not self._closed.wait(self._pause):
                with contextlib.suppress(UnavailableError):  # the next step makes up for it
                    self._step(None)
                    self._compact()
        except Exception as error:  # the worker raises it, at its next batch
            self.failure = error

    def _step(self, last: int | None) -> bool:
        store = self._store
        with self._lock:
            head = store.head()
            old, known, self._span = head.span, self._span, head.span
            self._is_stepping = last is not None or known in (None, old)
            if not self._is_stepping:
                return True  # another worker makes the steps, and more of them only cost more
            last = head.last if last is None else min(last, head.last)
            if last <= old.cursor and self._is_trimmed:
                return True
            added = store.tickets(old.cursor + 1, last)
            if added is None or not (planned := self._plan(old, added)):
                return False
            new, trimmed = planned
            if new == old:
                self._is_trimmed = True
                return True
            counted, uncounted = read_arrivals(store, added), read_arrivals(store, trimmed)
            if counted is None or uncounted is None:
                return False
            sums, volumes, model = TermSums(), Volumes(), self._model()
            for entry in counted:
                sums.add(entry, 1)
                volumes.tally(entry.passed)
                new = new._replace(passed=new.passed + sum(t.documents for t in entry.passed))
            for entry in uncounted:
                sums.add(entry, -1)
                volumes.count(entry, model)
            deltas = sums.deltas()
            is_quiet = sum(ticket.documents for ticket in added) < QUIET_BATCH * len(added)
            self._pause = QUIET_STEP_SECONDS if is_quiet else STEP_SECONDS
            self._span = new
            return store.count(Step(old, new, deltas, trimmed, volumes.added_to(store)))

    def _compact(self) -> None:
        """Only what every worker should have read by now, or those that have not would rebuild."""
        if not self._is_stepping or self._span is None:
            return
        self._cursors.append((time.monotonic(), self._span.cursor))
        while self._cursors and self._cursors[0][0] < time.monotonic() - READ_SECONDS:
            through = self._cursors.popleft()[1]
            while not self._closed.is_set() and (span := compact(self._store, through - 1)):
                self._span = span

    def _plan(self, old: Span, added: list[Ticket]) -> tuple[Span, list[Ticket]] | None:
        """An entry is trimmed when those after it fill the window by themselves."""
        window, window_bytes = self._manifest.window, self._manifest.window_bytes
        documents = old.documents + sum(ticket.documents for ticket in added)
        size = old.text_bytes + sum(ticket.text_bytes for ticket in added)
        tail, cursor = old.tail, old.cursor + len(added)
        trimmed: list[Ticket] = []
        oldest: list[Ticket] | None = []
        while tail < cursor - 1 and (documents > window or size > window_bytes):
            oldest = oldest or self._store.tickets(tail + 1, min(tail + _TICKETS_PER_READ, cursor))
            if not oldest:
                return None
            ticket = oldest.pop(0)
            if documents - ticket.documents < window and size - ticket.text_bytes < window_bytes:
                break
            trimmed.append(ticket)
            tail, documents, size = tail + 1, documents - ticket.documents, size - ticket.text_bytes
        gone = old.trimmed + sum(ticket.documents for ticket in trimmed)
        new = old._replace(tail=tail, cursor=cursor, documents=documents, text_bytes=size)
        return new._replace(trimmed=gone), trimmed
