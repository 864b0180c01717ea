"""A file's first batches. Learning needs no model, so they are learnt as they come, and their
answers wait until the warm-up is over and the first model has been fitted."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from cdc_stream.service.delivery.intake import Batch
from cdc_stream.service.pipeline.pipeline import Learnt, Pipeline
from cdc_stream.service.pipeline.schedule import SCHEDULE, Pace
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.transport.records import Source


class Held(NamedTuple):
    source: Source
    batch: Batch
    learnt: Learnt


class Holding:
    def __init__(self, pipeline: Pipeline[StoredReplica], warm_up: int) -> None:
        self._pipeline, self._held, self._bytes = pipeline, deque[Held](), 0
        replica = pipeline.replica
        self._wanted = SCHEDULE.warm_up(warm_up, replica.brought, replica.manifest.window)

    def __len__(self) -> int:
        return len(self._held)

    def waits_for(self, source: Source) -> bool:
        return bool(self._held) and self._held[0].source is source

    def takes(self, source: Source, batch: Batch) -> bool:
        """Whether it has learnt the batch, and holds it."""
        pipeline = self._pipeline
        if source.live or not batch.documents.ids:
            return False
        if not self._held:
            if pipeline.replica.engine.model is None:
                pipeline.catch_up(Pace())  # another worker may have fitted one
            if pipeline.replica.engine.model:
                return False
        self._held.append(Held(source, batch.without_documents(), pipeline.learn(batch.documents)))
        self._wanted -= len(batch.ids)
        self._bytes += len(batch.documents.words.utf8)
        return True

    def is_over(self) -> bool:
        """After the warm-up, learning goes on while a model that is slow to fit is fitted."""
        curator = self._pipeline.curator
        if self._wanted > 0 and self._bytes < SCHEDULE.warm_up_bytes:
            return False
        if self._pipeline.replica.engine.seen < SCHEDULE.early // 2:
            return True
        curator.start_first()
        if curator.lets_learn:
            return False
        curator.finish()
        curator.turn(Pace())  # the next model is fitted while these are answered
        return True

    def release(self) -> Iterator[Held]:
        pipeline = self._pipeline
        if self._held and pipeline.replica.engine.model is None:
            pipeline.curator.start_first()
            pipeline.curator.finish()
        while self._held:
            yield self._held.popleft()
