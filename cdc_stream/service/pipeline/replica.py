"""An engine that is kept equal to the log and the model in a store."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence

from cdc_stream.arrays.growing import Column
from cdc_stream.clustering.model import Model
from cdc_stream.engine import Engine
from cdc_stream.entry import Entry
from cdc_stream.store.encoding import decode_entry, decode_model, decode_texts
from cdc_stream.store.manifest import Manifest
from cdc_stream.store.store import Head, Store, Ticket

DOCUMENTS_PER_READ = 5000

Listener = Callable[[Entry], None]


class Replica:
    """One thread changes it. Others read `engine` and `texts` while they hold `lock`."""

    def __init__(self, store: Store, manifest: Manifest, *, with_texts: bool) -> None:
        self.store, self.manifest, self.with_texts = store, manifest, with_texts
        self.lock = threading.RLock()
        self.on_entry: Listener | None = None
        """Hears of each new entry, whichever worker decided it."""
        self.model_key: str | None = None
        self.engine = self._new_engine()
        self.texts = Column(object)
        """The UTF-8 text of each document of the window, or None where none is stored."""
        self._index = 0
        self._ticket: Ticket | None = None
        self._own: set[Ticket] = set()
        """Entries that were decided here, and lie beyond `_index` behind other workers'."""
        self._stale = True

    def sync(self) -> None:
        """Fold in what others have committed, and take up the present model."""
        while True:
            head = self.store.head(self._index)
            if self._stale or head.known != self._ticket:
                self._restart(head)
            if self._follow(head) and not self._own:
                break
            self._stale = True
        self._stale = False
        if head.model_key != self.model_key:
            self.adopt_stored_model()

    def adopt_stored_model(self, store: Store | None = None) -> None:
        stored = (store or self.store).model()
        self._adopt(*((stored[0], decode_model(stored[1])) if stored else (None, None)))

    def learnt(self, texts: Sequence[bytes | None]) -> None:
        """The engine has just taken in documents with these texts."""
        if self.with_texts:
            self.texts.append(texts)
            self.texts.drop(len(self.texts.values) - len(self.engine.window))

    def committed(self, entry: Entry, ticket: Ticket, index: int) -> None:
        if index == self._index + 1:
            self._index, self._ticket = index, ticket
        else:
            self._own.add(ticket)
        if self.on_entry:
            self.on_entry(entry)

    def invalidate(self) -> None:
        """The engine has learnt what the log has not."""
        self._stale = True

    def publish(self, parent_key: str | None, model: Model, encoded: bytes) -> bool:
        key = new_model_key(model)
        published = self.store.publish(parent_key, key, encoded)
        if published:
            self._adopt(key, model)
        return published

    def _adopt(self, key: str | None, model: Model | None) -> None:
        with self.lock:
            self.model_key, self.engine.model = key, model

    def _new_engine(self) -> Engine:
        manifest = self.manifest
        return Engine(manifest.text, manifest.recipe, manifest.window, manifest.window_bytes)

    def _restart(self, head: Head) -> None:
        engine = self._new_engine()
        engine.model = self.engine.model
        with self.lock:
            self.engine, self.texts = engine, Column(object)
        self._index, self._ticket, self._stale = head.span.tail, None, True
        self._own.clear()

    def _follow(self, head: Head) -> bool:
        """False if entries were trimmed, or lost, before they could be read."""
        if head.last <= self._index:
            return True
        tickets = self.store.tickets(self._index + 1, head.last)
        if tickets is None:
            return False
        for group in in_groups([ticket for ticket in tickets if ticket not in self._own]):
            entries = self.store.entries(group)
            if entries is None:
                return False
            texts = self.store.texts(group) if self.with_texts else [None] * len(group)
            for packed, packed_texts in zip(entries, texts, strict=True):
                entry = decode_entry(packed)
                with self.lock:
                    self.engine.apply(entry)
                    self.learnt(decode_texts(packed_texts) if packed_texts else [None] * entry.size)
                if self.on_entry and not self._stale:
                    self.on_entry(entry)
        self._own.difference_update(tickets)
        self._index, self._ticket = head.last, tickets[-1]
        return True


def new_model_key(model: Model) -> str:
    return f"{model.version}-{secrets.token_hex(8)}"


def in_groups(tickets: Sequence[Ticket]) -> Iterator[list[Ticket]]:
    """As many entries as are worth one read."""
    group: list[Ticket] = []
    documents = 0
    for ticket in tickets:
        group.append(ticket)
        documents += ticket.documents
        if documents >= DOCUMENTS_PER_READ:
            yield group
            group, documents = [], 0
    if group:
        yield group
