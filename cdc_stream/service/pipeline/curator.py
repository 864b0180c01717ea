"""The curator reselects the attractors, off the hot path. Any worker can be it."""

import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

import numpy as np

from cdc_stream.clustering.model import Model
from cdc_stream.messages import Event
from cdc_stream.service.counters.updater import CounterUpdater
from cdc_stream.service.pipeline import schedule
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.status import Status
from cdc_stream.store.encoding import encode_model

LEASE_SECONDS = 15.0
"""After a curator's death, another takes over this much later."""

_log = logging.getLogger(__name__)

_Fitted = tuple[str | None, Model, bytes]
"""The parent's key, the model, and its encoding."""


@dataclass(frozen=True)
class _Job:
    result: Future[_Fitted]
    due: int


class Curator:
    def __init__(self, replica: Replica, counters: CounterUpdater, status: Status) -> None:
        self._replica, self._counters, self._status = replica, counters, status
        self._name = secrets.token_hex(8)
        self._thread = ThreadPoolExecutor(1, "curator")
        self._job: _Job | None = None
        self._events: list[Event] = []
        self._known_key: str | None = None
        self._known_version = 0
        self._model_seen = self._next_burst_check = 0
        self._sample_seen: int | None = None
        self._next_try = 0.0
        self._after_burst = False
        self.is_awaited = False
        """The next batch is to be answered by the model that is being fitted: call `finish`."""

    def first_model(self, *, live: bool) -> None:
        """Fit on the window at once. If another worker was quicker, its model is taken."""
        self._sample_seen = self._replica.engine.seen
        if fit := self._prepare(live):
            self._publish(*fit())

    def turn(self, *, backlog: bool, live: bool) -> None:
        """Call between batches. Only in a backlog does it ever wait for a model."""
        engine = self._replica.engine
        if self.is_awaited:  # the last batch had no documents
            self.finish()
        self._notice_model()
        is_urgent = self._has_burst()
        if is_urgent and backlog and self._job:
            self.finish()
            is_urgent = engine.has_burst()
        is_wanted = self._job is None and (is_urgent or self._is_due(backlog, live))
        if is_wanted and self._has_lease(live):
            self._sample_seen = engine.seen
            delay = 0 if is_urgent else schedule.delay(engine.seen, self._gap(engine.seen))
            self._after_burst = is_urgent
            if fit := self._prepare(live):
                self._job = _Job(self._thread.submit(fit), engine.seen + delay)
            else:
                self._model_seen = engine.seen
        if self._job and backlog:
            self.is_awaited = engine.seen >= self._job.due
        elif self._job and self._job.result.done():
            self.finish()

    def finish(self) -> None:
        """Wait for the model that is being fitted, if any, and publish it."""
        if job := self._job:
            while not wait([job.result], 1).done:
                self._status.turn()
            self._job, self.is_awaited = None, False
            self._publish(*job.result.result())

    def take_events(self) -> list[Event]:
        self._notice_model()
        events, self._events = self._events, []
        return events

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _notice_model(self) -> None:
        key, model = self._replica.model_key, self._replica.engine.model
        if key == self._known_key or model is None:
            return
        # A publisher announces its own model. Not so if it crashed first, or if this is a rename.
        if self._known_key is None or model.version == self._known_version:
            self._events += model.catalogue.events
        self._note(model)

    def _note(self, model: Model) -> None:
        if model.version != self._known_version:
            self._model_seen = min(model.seen, self._replica.engine.seen)
            self._status.model_time = time.monotonic()
        self._known_key, self._known_version = self._replica.model_key, model.version

    def _is_due(self, backlog: bool, live: bool) -> bool:
        engine = self._replica.engine
        if engine.model is None:
            return False
        if engine.model.recipe != engine.recipe:
            return self._sample_seen is None
        new = engine.seen - self._model_seen
        if new >= self._gap(self._model_seen):
            return True
        age = time.monotonic() - (self._status.model_time or 0)
        return live and not backlog and new > 0 and age >= schedule.SLOW_FEED_SECONDS

    def _usual_gap(self, seen: int) -> int:
        engine = self._replica.engine
        clusters = len(engine.model.sizes) if engine.model else 0
        return schedule.gap(seen, engine.window.max_documents, clusters)

    def _gap(self, seen: int) -> int:
        model, usual = self._replica.engine.model, self._usual_gap(seen)
        events = model.catalogue.events if model and self._after_burst else []
        has_young = any(news.type == "cluster_created" for news in events)
        return schedule.burst_gap(usual) if has_young else usual

    def _has_burst(self) -> bool:
        engine = self._replica.engine
        if engine.seen < self._next_burst_check:
            return False
        found = engine.has_burst()
        rest = schedule.burst_gap(self._usual_gap(engine.seen))
        self._next_burst_check = engine.seen + (rest if found else schedule.BURST_CHECK)
        return found

    def _has_lease(self, live: bool) -> bool:
        if not live:
            return True
        if time.monotonic() < self._next_try:
            return False
        if self._replica.store.lease(self._name, time.time(), LEASE_SECONDS):
            return True
        self._next_try = time.monotonic() + 1
        return False

    def _prepare(self, live: bool) -> Callable[[], _Fitted] | None:
        """Take the sample now; the function returned shares nothing with the engine."""
        engine = self._replica.engine
        with self._replica.lock:
            sample = engine.sample(time.time() if live else None)
            parent_key, parent = self._replica.model_key, engine.model
        if sample is None:
            return None

        if engine.method.reads_counters and parent:  # the first model's documents are not counted
            self._counters.flush()
            sample = replace(sample, df=np.array(self._replica.store.df(sample.terms.tolist())))

        def fit() -> _Fitted:
            started = time.monotonic()
            model = engine.method.fit(sample, engine.recipe, parent)
            model.prepare()
            self._status.on_reselection(time.monotonic() - started)
            return parent_key, model, encode_model(model)

        return fit

    def _publish(self, parent_key: str | None, model: Model, encoded: bytes) -> None:
        if self._replica.publish(parent_key, model, encoded):
            self._events += model.catalogue.events
            self._note(model)
            count = len(model.catalogue.clusters)
            _log.info("model %d: %d clusters, %d documents", model.version, count, model.seen)
        else:
            self._sample_seen = None
            self._replica.adopt_stored_model()
