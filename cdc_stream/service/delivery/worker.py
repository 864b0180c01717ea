"""The worker: read, commit, deliver, acknowledge. Only reading runs ahead of the last batch."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from pydantic_core import from_json

from cdc_stream.arrays.packed import PackedBytes
from cdc_stream.errors import DeposedError
from cdc_stream.service.delivery.intake import Batch, Intake
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.delivery.reader import read_ahead, read_live
from cdc_stream.service.pipeline.pipeline import Committed, Pipeline
from cdc_stream.transport.records import Reading, Source
from cdc_stream.transport.sources.files import FileSource

IDLE_SYNC_SECONDS = 0.1

_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, pipeline: Pipeline, intake: Intake, outputs: Outputs) -> None:
        self._pipeline, self._intake, self._outputs = pipeline, intake, outputs
        self._status = pipeline.status
        self._synced = 0.0

    def run(self, sources: Sequence[Source]) -> None:
        """Until every source has finished, or the status says to stop. Files come first."""
        replica, status = self._pipeline.replica, self._status
        status.ready = True
        for source in sources:
            if isinstance(source, FileSource):
                status.share_read = source.share_read
                seen, window = replica.engine.seen, replica.manifest.window
                for batch in read_ahead(source, self._prepare, seen, window):
                    status.turn(replica.engine.seen)
                    if batch:
                        self._answer(source, batch)
                    if status.stopping.is_set():
                        return
        status.share_read = lambda: None
        for source, batch in read_live(sources, self._prepare, replica, status):
            status.turn(replica.engine.seen)
            if batch:
                self._answer(source, batch)
            elif source.live and status.turned - self._synced > IDLE_SYNC_SECONDS:
                self._catch_up(backlog=False, live=True)
            if status.stopping.is_set():
                return

    def settle(self) -> None:
        """At the end of the input, publish the model that was being fitted."""
        self._pipeline.curator.finish()
        self._announce()

    def _prepare(self, reading: Reading) -> Batch:
        batch = self._intake.prepare(reading)
        return replace(batch, documents=self._pipeline.replica.engine.tokenize(batch.documents))

    def _catch_up(self, *, backlog: bool, live: bool) -> None:
        self._pipeline.prepare_turn(backlog=backlog, live=live)
        self._synced = time.monotonic()
        self._announce()

    def _answer(self, source: Source, batch: Batch) -> None:
        pipeline = self._pipeline
        self._catch_up(backlog=batch.backlog or not source.live, live=source.live)
        try:
            may_wait = source.live and not source.finished
            committed = pipeline.commit(batch, live=source.live, may_wait=may_wait)
            self._announce()
            self._deliver(batch, committed)
            source.acknowledge(batch.chunks)
            pipeline.outbox.acknowledge(batch.chunks, committed.outbox_keys)
        except DeposedError as error:
            if not source.rewind():
                raise
            source.finished = False
            _log.warning("%s; reading again from the committed offsets", error)
        self._status.on_batch(time.monotonic() - batch.started)

    def _announce(self) -> None:
        events = self._pipeline.curator.take_events()
        self._send_events([event.model_dump_json().encode() for event in events])

    def _send_events(self, lines: list[bytes]) -> None:
        if lines and (sink := self._outputs.events):
            sink.send([from_json(line)["subject"] for line in lines], PackedBytes.of_lines(lines))
            self._status.retry("sink", sink.flush)

    def _deliver(self, batch: Batch, committed: Committed) -> None:
        outputs, status = self._outputs, self._status
        keys, lines, replies, first = [], [], [], 0
        for part in batch.parts:
            end = first + len(part.fresh)
            own_keys, own_lines = batch.documents.ids[first:end], committed.answers.cut(first, end)
            first = end
            if part.stored or part.chunk.reply:
                answers = (
                    dict(zip(part.fresh.tolist(), own_lines.lines(), strict=True)) | part.stored
                )
                if part.chunk.reply:
                    results: dict[int, bytes | str] = {**answers, **part.reasons}
                    replies.append((part.chunk.reply, [results[i] for i in sorted(results)]))
                else:
                    own_lines = PackedBytes.of_lines([answers[index] for index in sorted(answers)])
                    own_keys = [from_json(line)["id"] for line in own_lines.lines()]
                    status.repeats += len(part.stored)
            keys += own_keys
            lines.append(own_lines)
        rejected = batch.rejected
        outputs.answers.send(keys, PackedBytes.stack(lines))
        outputs.dead_letters.reject(rejected)
        status.retry("sink", outputs.answers.flush)
        status.retry("sink", outputs.dead_letters.flush)
        status.dead_letters += len(rejected)
        self._send_events(batch.stored_events + committed.events)
        for reply, results_in_order in replies:
            reply(results_in_order)
