"""A replica that is kept equal to the log and the model in a store."""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cdc_stream.arrays import Column
from cdc_stream.clustering.corrections.edits import Edit, Moment, checked
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.corrections import Correction, corrected
from cdc_stream.clustering.sample import Sample
from cdc_stream.entry import Arrivals, Entry
from cdc_stream.messages import Event
from cdc_stream.service.counters.updater import CounterUpdater
from cdc_stream.service.pipeline.replica import Parent, Replica
from cdc_stream.service.vectors.source import VectorSource
from cdc_stream.store.encoding import (
    decode,
    decode_entry,
    decode_habits,
    decompress,
    encode,
    encode_entry,
)
from cdc_stream.store.manifest import Manifest
from cdc_stream.store.records import Change, Commit, Head, Ticket
from cdc_stream.store.store import Store, change_of, in_groups


class StoredReplica(Replica):
    def __init__(
        self, store: Store, manifest: Manifest, *, with_texts: bool, direct: Store | None = None
    ) -> None:
        """If `store` waits out an outage, `direct` is the same one for callers that should not."""
        vectors = VectorSource(manifest.encoder, store.backend)
        super().__init__(manifest.new_engine(), vectors, with_texts=with_texts)
        self.store, self.direct_store, self.manifest = store, direct or store, manifest
        self.counters = CounterUpdater(store, manifest, lambda: self.engine.model)
        self.announced, self.facets = 0, manifest.facets
        self._name = secrets.token_hex(8)
        self._index = 0
        self._ticket: Ticket | None = None
        self._own: set[Ticket] = set()
        """Entries that were made here, and lie beyond `_index` behind other workers'."""
        self._stale = True

    def sync(self) -> None:
        while True:
            head = self.store.head(self._index)
            if self._stale or head.known != self._ticket or head.span.erasures != self.erasures:
                self._restart(head)
            if self._follow(head) and not self._own:
                break
            self._stale = True
        if (head.model_key, head.change) != (self.model_key, self.engine.change):
            self._adopt_stored_model(self.store)
        self._stale, self.announced, self.passed = False, head.announced, head.span.passed

    def has_rebuilt(self, erasures: int) -> bool:
        return self.erasures >= erasures and not self._stale

    def commit(self, entry: Arrivals, commit: Commit) -> None:
        if self.store.append(commit) == self._index + 1:
            self._index, self._ticket = self._index + 1, commit.ticket
        else:
            self._own.add(commit.ticket)
        self.on_entry(entry)

    def invalidate(self) -> None:
        """The engine has learnt what the log has not."""
        self._stale = True

    def correct(self, edit: Edit) -> list[Event]:
        """Log a rename or a pin. Any thread may call it, with no `sync` before."""
        store = self.direct_store
        while True:
            model, change = self._adopt_stored_model(store)
            subject = checked(model, edit).subject
            made = Correction(subject, edit.name, edit.pinned, time.time(), change + 1)
            after = model and corrected(model, made)
            events = after.catalogue.events if after else []
            if store.correct(made.number, encode_entry(made), encode(Change(events, made))):
                self._apply(made)
                return events

    def stored_parent(self) -> Parent:
        """Any thread may call it, with no `sync` before."""
        self._adopt_stored_model(self.direct_store)
        return self.parent()

    def amend(self, change: Callable[[Model | None, Moment], Model]) -> Model:
        """Any thread may call it. A model that is being fitted will come too late."""
        while True:
            parent = self.stored_parent()
            seen = max(self.engine.seen, parent.model.seen if parent.model else 0)
            model = change(parent.model, Moment(seen, time.time(), parent.change + 1))
            if self._store_model(self.direct_store, parent, model, model.catalogue.events):
                return model

    def publish(self, parent: Parent, model: Model) -> bool:
        """Corrections that came while it was fitted are folded in, if it has their clusters."""
        events, parent_key, change = model.catalogue.events, parent.key, parent.change
        while (head := self.store.head()).model_key == parent_key:
            if head.span.erasures != parent.erasures:
                break
            for correction in _corrections(self.store.changes(change, head.change)):
                if (after := corrected(model, correction)) is None:
                    return False
                # The user's name stands, whatever label the fit would have announced.
                outdated = ("cluster_relabelled", correction.name and correction.cluster)
                model, events = after, [e for e in events if (e.type, e.subject) != outdated]
            change = head.change
            if self._store_model(self.store, replace(parent, change=change), model, events):
                return True
        self._adopt_stored_model(self.store)
        return False

    def events_after(self, number: int) -> tuple[list[Event], int]:
        """Of later models and corrections; and the number of the last."""
        last = self.engine.change
        changes = self.store.changes(number, last) if last > number else []
        return [event for packed in changes for event in decode(packed, Change).events], last

    def sample(self, now: float | None, *, settled: bool) -> Sample | None:
        sample = super().sample(now, settled=settled)
        # The first model comes before its documents are committed, and so counted.
        if sample and self.engine.method.reads_counters and self.engine.model and not settled:
            self.counters.flush()
            return replace(sample, df=np.array(self.store.df(sample.terms.tolist())))
        return sample

    def lease(self, seconds: float, role: str = "lease") -> bool:
        return self.store.lease(self._name, time.time(), seconds, role)

    def _store_model(self, store: Store, parent: Parent, model: Model, events: list[Event]) -> bool:
        key = f"{parent.change + 1}-{secrets.token_hex(8)}"
        if is_stored := store.publish(parent.key, key, encode(model), encode(Change(events))):
            self._adopt(key, model, parent.change + 1)
        return is_stored

    def _adopt_stored_model(self, store: Store) -> tuple[Model | None, int]:
        key, model, change = current_model(store)
        self._adopt(key, model, change)
        return model, change

    def _adopt(self, key: str | None, model: Model | None, change: int) -> None:
        with self._lock:
            self.model_key, self.engine.model, self.engine.change = key, model, change

    def _restart(self, head: Head) -> None:
        self._stale, engine = True, self.manifest.new_engine()
        engine.window.first = engine.window.end = head.span.trimmed
        with self._lock:
            engine.model, engine.change = self.engine.model, self.engine.change
            self.engine, self._texts, self.erasures = engine, Column(object), head.span.erasures
        self._index, self._ticket = head.span.tail, None
        self._own.clear()

    def _follow(self, head: Head) -> bool:
        """False if entries were trimmed, or lost, before they could be read."""
        while self._index < head.last:
            # With the last that was read, in case it has been joined to others meanwhile.
            tickets = self.store.tickets(self._index + (self._ticket is None), head.last)
            if tickets is None or (self._ticket and tickets.pop(0) != self._ticket):
                return False
            start = self._index
            if not all(map(self._read_group, in_groups(tickets))) and self._index == start:
                return False
        return True

    def _read_group(self, tickets: list[Ticket]) -> bool:
        """False if some are gone. If they were only joined, a long rebuild need not start over."""
        others = [ticket for ticket in tickets if ticket not in self._own and not ticket.is_joined]
        texts = self.store.texts(others) if self.with_texts and others else [None] * len(others)
        if (entries := self.store.entries(others) if others else []) is None:
            return False
        for packed, packed_texts in zip(entries, texts, strict=True):
            self._read(packed, packed_texts)
        self._own.difference_update(tickets)
        self._index, self._ticket = self._index + len(tickets), tickets[-1]
        return True

    def _read(self, packed: bytes, texts: bytes | None) -> None:
        self._apply(decode_entry(packed), texts)

    def _apply(self, entry: Entry, texts: bytes | None = None) -> None:
        with self._lock:
            self.engine.apply(entry)
            if isinstance(entry, Arrivals):
                self._add_texts(decompress(texts, list[bytes]) if texts else [None] * entry.size)
        if isinstance(entry, Arrivals) and not self._stale:
            self.on_entry(entry)


class ModelReplica(StoredReplica):
    """It follows the model, and holds no documents."""

    def _read(self, packed: bytes, texts: bytes | None) -> None:
        with self._lock:
            self.engine.adopt(decode_habits(packed))


def current_model(store: Store) -> tuple[str | None, Model | None, int]:
    """Its key, the model with every correction since, and the number of the last change."""
    key, packed, changes = store.model() or (None, None, [])
    model = decode(packed, Model) if packed else None
    for correction in _corrections(changes):
        model = model and (corrected(model, correction) or model)
    return key, model, change_of(key) + len(changes)


def _corrections(changes: list[bytes]) -> list[Correction]:
    return [made for packed in changes if (made := decode(packed, Change).correction)]
