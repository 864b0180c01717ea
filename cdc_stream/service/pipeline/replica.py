"""An engine and its lock. One thread changes it, and the others are handed snapshots."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cdc_stream.arrays import Column
from cdc_stream.clustering.corrections.edits import Moment
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Catalogue
from cdc_stream.clustering.sample import Sample
from cdc_stream.engine import Engine
from cdc_stream.entry import Arrivals, Assignments, Documents, Prepared
from cdc_stream.service.vectors.source import VectorSource
from cdc_stream.stories.table import Stories
from cdc_stream.text.counts import TermCounts
from cdc_stream.window.snapshot import Snapshot
from cdc_stream.window.tags import tags_of

RETAGGED_AT_ONCE = 12_500


@dataclass(frozen=True)
class ReplicaSnapshot:
    model: Model | None
    window: Snapshot
    stories: Stories
    column: Column
    """Where the window's tags were copied from."""


@dataclass(frozen=True)
class Parent:
    """The model that a reselection starts from, and where it stood in the store."""

    model: Model | None
    key: str | None
    change: int
    erasures: int
    """How many had been made in the window that was sampled."""


class Replica:
    """This one has no store, and so no other workers to agree with."""

    def __init__(self, engine: Engine, vectors: VectorSource, *, with_texts: bool = False) -> None:
        """`with_texts` keeps the window's text in memory, for search and display."""
        self.engine, self.vectors, self.with_texts = engine, vectors, with_texts
        self.model_key: str | None = None
        self.facets: Sequence[str] = ()
        """The fields that the state stores."""
        self.erasures = 0
        self.passed = 0
        """How many documents were only tagged and counted, as of the counters' last step."""
        self.on_entry: Callable[[Arrivals], None] = lambda entry: None
        """Hears of new arrivals, whichever worker answered them."""
        self._texts = Column(object)
        self._lock = threading.RLock()

    @property
    def brought(self) -> int:
        """How many documents the feed has brought, whether they were learnt from or not."""
        return self.engine.seen + self.passed

    def snapshot(self, *, stories: bool = False) -> ReplicaSnapshot:
        """Stories take a few milliseconds to copy, so without `stories` there are none."""
        with self._lock:
            engine, texts = self.engine, self._texts.values if self.with_texts else None
            window = Snapshot.of(engine.window, texts)
            frozen = engine.stories.frozen(len(window.df)) if stories else Stories()
            return ReplicaSnapshot(engine.model, window, frozen, engine.window.tags)

    def current_tags(self, snapshot: ReplicaSnapshot) -> np.ndarray:
        """What the snapshot's model says of its window. It is worked out with the lock free, and
        kept until the next model."""
        model, window = snapshot.model, snapshot.window
        if model is None:
            return window.tags
        has_features = window.rows.lengths > 0 if window.vectors is None else True
        stale = np.flatnonzero((window.tags["model"] != model.version) & has_features)
        for first in range(0, len(stale), RETAGGED_AT_ONCE):
            part = stale[first : first + RETAGGED_AT_ONCE]
            features = window.rows.take(part), window.numbering.hashes, window.vectors_at(part)
            window.tags[part] = tags_of(Assignments.of(model, *features))
        with self._lock:  # after a rebuild, the numbers may mean other documents
            if self.engine.window.tags is snapshot.column and self.engine.model is model:
                self.engine.window.retag(window.first + stale, window.tags[stale])
        return window.tags

    def given_names(self) -> dict[str, str]:
        """By id. A pinned cluster that has no name goes by its id."""
        catalogue = self.engine.model.catalogue if self.engine.model else Catalogue()
        names = {cluster.id: cluster.id for cluster in catalogue.clusters if cluster.pinned}
        return names | {s.id: s.name for s in (*catalogue.clusters, *catalogue.themes) if s.name}

    def parent(self) -> Parent:
        with self._lock:
            return Parent(self.engine.model, self.model_key, self.engine.change, self.erasures)

    def count(self, documents: Documents) -> TermCounts:
        with self._lock:
            return self.engine.count(documents.words, documents.vectors)

    def prepare(self, documents: Documents) -> Prepared:
        with self._lock:
            return self.engine.prepare(documents)

    def learn(self, prepared: Prepared, texts: Sequence[bytes], seconds: float | None) -> Arrivals:
        with self._lock:
            entry = self.engine.learn(prepared, seconds)
            self._add_texts(texts or [None] * entry.size)
            return entry

    def answer(self, entry: Arrivals, assignments: Assignments) -> Arrivals:
        with self._lock:
            return self.engine.answer(entry, assignments)

    def sample(self, now: float | None, *, settled: bool) -> Sample | None:
        sample, topics = self.engine.sample(now, settled=settled), self.engine.recipe.topics
        texts = [" ".join([", ".join(topic.words), *topic.examples]) for topic in topics]
        if sample is None or (vectors := self.vectors.encode(texts)) is None:
            return sample
        pairs = zip(sample.seeds, vectors, strict=True)
        return replace(sample, seeds=[replace(seed, vector=vector) for seed, vector in pairs])

    def publish(self, parent: Parent, model: Model) -> bool:
        """False if the model came too late, and must be fitted again."""
        self.engine.model = model
        return True

    def amend(self, change: Callable[[Model | None, Moment], Model]) -> Model:
        """Replace the model with a changed one."""
        self.engine.model = change(self.engine.model, Moment(self.engine.seen, time.time(), 0))
        return self.engine.model

    def lease(self, seconds: float, role: str = "lease") -> bool:
        """Whether this worker may be the curator for so long, or have another such role."""
        return True

    def sync(self) -> None:
        """Catch up with the other workers."""

    def _add_texts(self, texts: Sequence[bytes | None]) -> None:
        if self.with_texts:
            self._texts.append(texts)
            self._texts.drop(len(self._texts.values) - len(self.engine.window))
