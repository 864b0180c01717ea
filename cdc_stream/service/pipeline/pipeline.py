"""Decide a batch and commit it: the part of a worker that the Python API shares."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from cdc_stream.answers import render_entry
from cdc_stream.arrays.packed import PackedBytes
from cdc_stream.entry import Entry
from cdc_stream.service.counters.updater import CounterUpdater
from cdc_stream.service.delivery.intake import Batch
from cdc_stream.service.delivery.outbox import Outbox, outbox_record
from cdc_stream.service.pipeline import schedule
from cdc_stream.service.pipeline.curator import Curator
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.retrying import RetryingBackend
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.backend import Backend
from cdc_stream.store.encoding import encode_entry, encode_texts, kept_texts
from cdc_stream.store.manifest import Manifest, join_state
from cdc_stream.store.store import Commit, Store, Ticket

LARGE_BATCH = 400
"""From this size, it pays to find clusters on one thread while another finds stories."""


@dataclass(frozen=True)
class Committed:
    answers: PackedBytes
    """A line for each of the batch's documents."""
    events: list[bytes]
    outbox_keys: list[str]


class Pipeline:
    def __init__(
        self,
        backend: Backend,
        settings: Settings,
        status: Status,
        *,
        with_texts: bool,
        group: str | None = None,
        patient: bool = True,
    ) -> None:
        """`with_texts` keeps the window's text in memory, for search and display."""
        wanted = Manifest(
            text=settings.text_settings(),
            recipe=settings.recipe(),
            window=settings.window,
            window_bytes=settings.window_bytes,
            group=group,
        )
        self.direct_store, manifest = join_state(backend, wanted)
        """For readers that should fail in an outage, rather than wait."""
        store = self.direct_store
        if patient:
            store = Store(RetryingBackend(backend, status), store.epoch)
        self.status = status
        self.replica = Replica(store, manifest, with_texts=with_texts)
        self.replica.sync()
        self.replica.engine.seeds()  # a topic of stop words is refused now, not at the first model
        self.outbox = Outbox(store)
        self._counters = CounterUpdater(store, manifest)
        self.curator = Curator(self.replica, self._counters, status)
        self._shows_text = settings.store_text == "full"
        self._stores_text = self._shows_text and backend.durable
        self._helper = ThreadPoolExecutor(2, "helper")
        self._last_batch = time.monotonic()

    def prepare_turn(self, *, backlog: bool, live: bool) -> None:
        """Catch up with the other workers and with the curator."""
        if self._counters.failure:
            raise self._counters.failure
        self.replica.sync()
        self.curator.turn(backlog=backlog, live=live)

    def commit(self, batch: Batch, *, live: bool, may_wait: bool) -> Committed:
        """Unless the first model `may_wait` for more documents, no answer is `warming_up`."""
        if not batch.documents.ids:
            return Committed(PackedBytes.of([]), [], [])
        words = batch.documents.words
        texts = kept_texts(words) if self._shows_text and self.replica.with_texts else []
        packing = None
        if self._stores_text:
            packing = self._helper.submit(lambda: encode_texts(texts or kept_texts(words)))
        try:
            entry = self._decide(batch, texts, live, may_wait)
            answers = render_entry(entry, batch.extras)
            events = [event.model_dump_json().encode() for event in entry.events]
            ticket = Ticket.issue(entry.size, int(entry.text_bytes.sum()))
            outbox = _outbox(batch, ticket, answers, events)
            packed_texts = packing.result() if packing else None
            owners = self.outbox.owners(batch.chunks)
            commit = Commit(ticket, encode_entry(entry), packed_texts, owners, outbox)
            self.replica.committed(entry, ticket, self.replica.store.append(commit))
        except BaseException:
            self.replica.invalidate()
            raise
        self.status.count(entry.assignments)
        return Committed(answers, events, list(outbox))

    def close(self) -> None:
        """Leave the counters level with the log."""
        self.curator.close()
        self._helper.shutdown()
        self._counters.close()
        if self.replica.store.backend.durable:
            self._counters.flush()

    def _decide(self, batch: Batch, texts: list[bytes], live: bool, may_wait: bool) -> Entry:
        replica, now = self.replica, time.monotonic()
        seconds = now - self._last_batch if live and not batch.backlog else None
        self._last_batch = now
        with replica.lock:
            engine, judging = replica.engine, None
            arrivals = engine.prepare(batch.documents)
            has_model = engine.model is not None and not self.curator.is_awaited
            if has_model and len(batch.documents.ids) >= LARGE_BATCH:
                judging = self._helper.submit(engine.assign, arrivals.counts)
            entry = engine.learn(arrivals, seconds)
            replica.learnt(texts or [None] * entry.size)
            if has_model:
                assignments = judging.result() if judging else engine.assign(arrivals.counts)
                return engine.answer(entry, assignments)
        if self.curator.is_awaited:
            self.curator.finish()
        if engine.model is None and (not may_wait or engine.seen >= schedule.LIVE_FIRST_MODEL):
            self.curator.first_model(live=live)
        with replica.lock:
            return engine.answer(entry, engine.assign(arrivals.counts))


def _outbox(
    batch: Batch, ticket: Ticket, answers: PackedBytes, events: list[bytes]
) -> dict[str, bytes]:
    outbox, first = {}, 0
    for number, part in enumerate(batch.parts):
        end = first + len(part.fresh)
        if part.chunk.partition and end > first:
            key = f"{ticket.token}.{number} {part.chunk.partition}"
            records = np.take(part.chunk.offsets, part.fresh), part.hashes.take(part.fresh)
            outbox[key] = outbox_record(*records, answers.cut(first, end), events)
            events = []
        first = end
    return outbox
