"""The curator reselects the attractors, off the hot path. Any worker can be it."""

import logging
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

import numpy as np

from cdc_stream.clustering.corrections.fitting import fit
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.sample import Sample
from cdc_stream.entry import ASSIGNED, IGNORED, STATUSES, UNRECOGNIZED, Assignments
from cdc_stream.service.pipeline.replica import Parent, Replica
from cdc_stream.service.pipeline.schedule import SCHEDULE, Pace
from cdc_stream.service.status import Status
from cdc_stream.service.threads import background

LEASE_SECONDS = 15.0
"""After a curator's death, another takes over this much later."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Job:
    parent: Parent
    result: Future[Model]
    due: int


class Curator:
    def __init__(self, replica: Replica, status: Status) -> None:
        self._replica, self._status = replica, status
        self._thread = background("curator")
        self._job: _Job | None = None
        self._known_version = self._model_seen = self._next_burst_check = 0
        self._has_published = self._after_burst = False
        self._next_try = self._fit_seconds = 0.0
        self._strangers, self._burst_look = SCHEDULE.strangers, (0, 0.0)
        self.is_awaited = False
        """The next batch is to be answered by the model that is being fitted: call `finish`."""

    def reselect(self, *, settled: bool, live: bool, surprising: bool = False) -> None:
        """Fit on the window at once. If another worker was quicker, its model is taken."""
        self.finish()
        parent = self._replica.parent()
        if sample := self._replica.sample(time.time() if live else None, settled=settled):
            self._publish(parent, self._fit(replace(sample, surprising=surprising), parent))

    def start_first(self) -> None:
        """Have a file's first model fitted, while more of the file is learnt."""
        parent, engine = self._replica.parent(), self._replica.engine
        if not self._job and (sample := self._replica.sample(None, settled=False)):
            length, window = sample.counts.lengths.mean(), engine.window.max_documents
            due = sample.seen + SCHEDULE.head_start(length, window, engine.recipe.limit or 0)
            self._job = _Job(parent, self._thread.submit(self._fit, sample, parent), due)

    @property
    def lets_learn(self) -> bool:
        """Whether the first model need not be waited for yet. A new subject must not wait."""
        engine, job = self._replica.engine, self._job
        return job is not None and engine.seen < job.due and not engine.bursting()

    def refits_for(self, tags: Assignments, pace: Pace) -> bool:
        """Reselect at once if most of a batch is unrecognized, and it can wait. Whether it did."""
        engine, counts = self._replica.engine, np.bincount(tags.statuses, minlength=len(STATUSES))
        if counts[UNRECOGNIZED] <= counts[ASSIGNED] + counts[IGNORED]:
            self._strangers = SCHEDULE.strangers
            return False
        fits = 1 + bool(self._job)
        is_quick = pace.backlog or fits * self._fit_seconds < SCHEDULE.first_model_seconds
        # The counters lack the batch, and a model that has seen it would come out the same.
        is_futile = engine.method.reads_counters or self._model_seen == engine.seen
        if counts[UNRECOGNIZED] < self._strangers or is_futile or not is_quick:
            return False
        self._strangers *= 2  # a feed of noise must not be refitted for ever
        self.reselect(settled=False, live=pace.live, surprising=True)
        return True

    def turn(self, pace: Pace) -> None:
        """Call between batches. Only in a backlog does it ever wait for a model."""
        engine = self._replica.engine
        if self.is_awaited:  # the last batch had no documents
            self.finish()
        is_urgent = self._has_burst(pace)
        if is_urgent and pace.backlog and self._job:
            self.finish()
            is_urgent = engine.has_burst()
        is_due = self.is_due(pace)
        if self._job is None and (is_urgent or is_due) and self._has_lease(pace.live):
            delay = 0 if is_urgent else SCHEDULE.delay(engine.seen, self._gap(engine.seen))
            self._after_burst, parent = is_urgent, self._replica.parent()
            if sample := self._replica.sample(time.time() if pace.live else None, settled=False):
                fitting = self._thread.submit(self._fit, sample, parent)
                self._job = _Job(parent, fitting, engine.seen + delay)
            else:
                self._model_seen = engine.seen
        if self._job and pace.backlog:
            self.is_awaited = engine.seen >= self._job.due
        elif self._job and self._job.result.done():
            self.finish()

    def finish(self) -> None:
        """Wait for the model that is being fitted, if any, and publish it."""
        if job := self._job:
            while not wait([job.result], 1).done:
                self._status.turn()
            self._job, self.is_awaited = None, False
            self._publish(job.parent, job.result.result())

    def is_due(self, pace: Pace) -> bool:
        engine = self._replica.engine
        if engine.model is None:
            return False
        self._notice(engine.model)
        # Only once: two workers with different settings must not answer each other's every model.
        if engine.model.recipe != engine.recipe and not self._has_published:
            return True
        new = engine.seen - self._model_seen
        age = time.monotonic() - (self._status.model_time or 0)
        is_old = not pace.backlog and new > 0 and age >= SCHEDULE.slow_feed_seconds
        return is_old or new >= self._gap(self._model_seen)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _notice(self, model: Model) -> None:
        if model.version != self._known_version:
            self._known_version, self._status.model_time = model.version, time.monotonic()
            self._model_seen = min(model.seen, self._replica.engine.seen)

    def _usual_gap(self, seen: int) -> int:
        engine = self._replica.engine
        clusters = len(engine.model.sizes) if engine.model else 0
        return SCHEDULE.gap(seen, engine.window.max_documents, clusters)

    def _gap(self, seen: int) -> int:
        model, usual = self._replica.engine.model, self._usual_gap(seen)
        events = model.catalogue.events if model and self._after_burst else []
        has_young = any(news.type == "cluster_created" for news in events)
        return SCHEDULE.burst_gap(usual) if has_young else usual

    def _has_burst(self, pace: Pace) -> bool:
        """A quiet feed may take hours to bring the documents that the next look waits for."""
        engine, (seen, next_look) = self._replica.engine, self._burst_look
        is_time = not pace.backlog and engine.seen != seen and time.monotonic() > next_look
        if engine.seen < self._next_burst_check and not is_time:
            return False
        found = engine.has_burst()
        pause = SCHEDULE.slow_feed_seconds / 4 if found else SCHEDULE.burst_check_seconds
        self._burst_look = engine.seen, time.monotonic() + pause
        rest = SCHEDULE.burst_gap(self._usual_gap(engine.seen))
        self._next_burst_check = engine.seen + (rest if found else SCHEDULE.burst_check)
        return found

    def _has_lease(self, live: bool) -> bool:
        if live and time.monotonic() < self._next_try:
            return False
        if not live or self._replica.lease(LEASE_SECONDS):
            return True
        self._next_try = time.monotonic() + 1
        return False

    def _fit(self, sample: Sample, parent: Parent) -> Model:
        started, engine = time.monotonic(), self._replica.engine
        model = fit(engine.method, sample, engine.recipe, parent.model)
        model.prepare()
        self._fit_seconds = time.monotonic() - started
        self._status.on_reselection(self._fit_seconds)
        return model

    def _publish(self, parent: Parent, model: Model) -> None:
        if self._replica.publish(parent, model):
            self._has_published = True
            self._notice(model)
            count = len(model.catalogue.clusters)
            _log.info("model %d: %d clusters, %d documents", model.version, count, model.seen)
