"""Putting a worker together from its settings."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.service.delivery.chores import Chores
from cdc_stream.service.delivery.intake import Intake
from cdc_stream.service.delivery.outbox import Outbox
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.delivery.reader_process import can_fork
from cdc_stream.service.delivery.share import Share
from cdc_stream.service.delivery.worker import Worker
from cdc_stream.service.pipeline.pipeline import TaggingPipeline, stored_pipeline
from cdc_stream.service.pipeline.precompile import precompile
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.manifest import inherited, join_state
from cdc_stream.store.store import MEMORY, open_backend
from cdc_stream.transport.schemes import find_sources
from cdc_stream.transport.sources.submissions import Submissions

_log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self, names: Sequence[str], settings: Settings, status: Status, *, learning: bool = True
    ) -> None:
        self.sources = find_sources(names, settings)
        group = next((source.group for source in self.sources if source.group), None)
        location = settings.state.get_secret_value() if settings.state else MEMORY
        with ExitStack() as stack:
            backend = open_backend(location, settings.namespace, create=learning)
            stack.callback(backend.close)
            readers = "http", "namer", "catalogue", "revisions", "alerts"
            self._is_read_later = backend.durable or any(getattr(settings, r) for r in readers)
            if learning:
                settings = inherited(settings, backend, always=False)
                self.pipeline = stored_pipeline(
                    backend,
                    settings,
                    status,
                    with_texts=bool(settings.http or settings.alerts or settings.namer),
                    waits=True,
                    group=group,
                    is_read=self._is_read_later or not all(s.finite for s in self.sources),
                )
                store, direct = self.pipeline.replica.store, self.pipeline.replica.direct_store
            else:
                self.pipeline = TaggingPipeline(backend, status)
                field = settings.vector_field or self.pipeline.replica.manifest.vector_field
                settings = settings.model_copy(update={"vector_field": field})
                self.pipeline.replica.vectors.prepare()
                if group and group == self.pipeline.replica.manifest.group:
                    raise CdcError(
                        f"--group {group} is the one that `run` learns from: give another"
                    )
                # Delivery keeps its notes in memory.
                scratch = open_backend(MEMORY, settings.namespace, create=True)
                store = direct = join_state(scratch, self.pipeline.replica.manifest)[0]
            stack.callback(self.pipeline.close)
            replica = self.pipeline.replica
            self._outputs = Outputs(settings, direct, self.sources, status, replica.given_names)
            chores = Chores(settings, replica, self._outputs)
            outbox, answers = Outbox(store, replica), self._outputs.answers
            for source in self.sources:
                source.batch_bytes *= 1 if learning else 3  # with no window, there is room
                resumes = store.backend.durable or source.live
                source.open(outbox if resumes else None, answers.transaction)
                stack.callback(source.close)
            if group or settings.http:  # a consumer joins its group only at its first read
                precompile(searching=bool(settings.http or settings.alerts))
            self._opened = stack.pop_all()
        share = Share(
            settings.learn_share if learning else 1, has_model=replica.engine.model is not None
        )
        intake = Intake(settings, replica, outbox, share, for_csv=answers.tabular)
        self._worker = Worker(
            self.pipeline, intake, self._outputs, outbox, chores, settings.warm_up
        )
        uses_store = self._is_read_later or settings.vector_field or settings.encoder_name
        is_one_file = len(self.sources) == 1 and self.sources[0].is_many_short_records()
        if learning and is_one_file and not uses_store and can_fork():
            self._opened.callback(self._worker.read_apart(self.sources[0]).close)
        self._learning = learning
        self.submissions = Submissions()
        can_wait = not (settings.exactly_once or settings.until_idle)
        self.ingests = bool(settings.http and settings.state and can_wait)

    def run(self) -> None:
        """Answer what the sources bring, until they end."""
        endless = not all(source.finite for source in self.sources)
        sources = self.sources + [self.submissions] * (self.ingests and endless)
        self._worker.run(sources, growing=self._learning)
        if self._is_read_later and not self.pipeline.status.stopping.is_set():
            self._worker.settle()

    def serve(self) -> None:
        """Answer what is sent over HTTP, until told to stop."""
        self._worker.run([self.submissions])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *details: object) -> bool:
        """To be stopped in an outage is no failure: the next run takes up what is left."""
        status = self.pipeline.status
        is_clean = kind is None or (kind is UnavailableError and status.stopping.is_set())
        try:
            with self._opened:
                if is_clean:
                    self._outputs.close(stopped=status.stopping.is_set())
        except UnavailableError:
            if not status.stopping.is_set():
                raise
        if is_clean and status.abandoned:
            _log.warning("stopped in an outage: %s", status.abandoned)
        return is_clean
