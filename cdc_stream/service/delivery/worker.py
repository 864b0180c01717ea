"""The worker: read, commit, deliver, acknowledge.

Reading runs ahead. A file's batch is also delivered while the next is decided.
"""

import functools
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from cdc_stream.errors import CdcError, DeposedError, UnavailableError
from cdc_stream.service.delivery.chores import Chores
from cdc_stream.service.delivery.courier import Courier
from cdc_stream.service.delivery.holding import Holding
from cdc_stream.service.delivery.intake import Batch, Intake
from cdc_stream.service.delivery.news import News, Newsreader
from cdc_stream.service.delivery.outbox import Outbox
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.delivery.reader import BATCHES_AHEAD, file_batches, read_ahead, read_live
from cdc_stream.service.delivery.reader_process import ReaderProcess
from cdc_stream.service.delivery.sending import deliver
from cdc_stream.service.pipeline.pipeline import Answers, Learnt, Pipeline
from cdc_stream.service.pipeline.schedule import SCHEDULE, Pace
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.transport.records import Reading, Source

IDLE_SYNC_SECONDS = 0.1

_log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self,
        pipeline: Pipeline[StoredReplica],
        intake: Intake,
        outputs: Outputs,
        outbox: Outbox,
        chores: Chores,
        warm_up: int,
    ) -> None:
        self._chores, self._warm_up = chores, warm_up
        self._pipeline, self._intake, self._outputs = pipeline, intake, outputs
        self._outbox, self._status = outbox, pipeline.status
        self._synced, self._holding = 0.0, Holding(pipeline, warm_up)
        self._process: ReaderProcess | None = None
        self._courier, self._news = Courier(), Newsreader(pipeline.replica, outputs)

    def run(self, sources: Sequence[Source], *, growing: bool = True) -> None:
        """Until every source has finished, or the status says to stop. Files come first.

        Batches are `growing` from small ones where a young model is to learn between them.
        """
        replica, status = self._pipeline.replica, self._status
        status.ready = True
        for source in sources:
            if source.finite:
                try:
                    self._run_file(source, growing)
                finally:
                    self._courier.wait()
            if status.stopping.is_set():
                return
        status.share_read = lambda: None
        batches = read_live(sources, self._prepare, replica, status, self._wanted, growing)
        for source, batch in batches:
            status.turn(replica.brought)
            if batch:
                self._take(source, batch)
            elif self._holding.waits_for(source):  # a pipe has run dry
                self._answer_held()
            elif source.live and not self._holding:
                self._catch_up()
            if status.stopping.is_set():
                break
        self._answer_held()

    def read_apart(self, source: Source) -> ReaderProcess:
        """Start to read the only source in a second process."""
        self._process = ReaderProcess(source, self._batches(source, growing=True))
        return self._process

    def settle(self) -> None:
        """At the end of the input, publish the model that was being fitted."""
        self._pipeline.curator.finish()
        self._chores.finish()
        self._news.announce(self._news.collect())

    def _wanted(self) -> int:
        """For a first model."""
        return 0 if self._pipeline.replica.engine.model else self._warm_up

    def _batches(self, source: Source, growing: bool) -> Callable[[], Batch | None]:
        replica = self._pipeline.replica
        seen = replica.brought if growing else SCHEDULE.grown
        return file_batches(source, self._prepare, seen, replica.manifest.window, self._wanted())

    def _run_file(self, source: Source, growing: bool) -> None:
        process, status = self._process, self._status
        status.share_read = (process or source).share_read
        batches = process.next_batch if process else self._batches(source, growing)
        for batch in read_ahead(batches, process.ahead if process else BATCHES_AHEAD):
            status.turn(self._pipeline.replica.brought)
            if batch:
                self._take(source, batch)
            if status.stopping.is_set():
                break
        self._answer_held()

    def _take(self, source: Source, batch: Batch) -> None:
        if not self._holding.takes(source, batch):
            self._answer_held()
            self._answer(source, batch)
        elif self._holding.is_over():
            self._answer_held()

    def _answer_held(self) -> None:
        self._courier.make_room(len(self._holding))  # they are in memory either way
        for held in self._holding.release():
            self._answer(*held)

    def _prepare(self, reading: Reading) -> Batch:
        batch = self._intake.prepare(reading)
        return replace(batch, documents=self._pipeline.tokenize(batch.documents))

    def _catch_up(self) -> None:
        if self._status.turned - self._synced <= IDLE_SYNC_SECONDS:
            return
        self._pipeline.catch_up(Pace(live=True, backlog=False))
        self._synced = time.monotonic()
        self._news.announce(self._news.collect())
        self._chores.turn(idle=True)

    def _answer(self, source: Source, batch: Batch, learnt: Learnt | None = None) -> None:
        pace = Pace(
            source.live, batch.backlog or not source.live, source.live and not source.finished
        )
        keeper = functools.partial(self._outbox.keep, batch.parts, batch.ids)
        with self._setbacks(source, batch):
            if learnt:
                answers = self._pipeline.conclude(learnt, pace, keeper, batch.passing)
            else:
                answers = self._pipeline.process(batch.documents, pace, keeper, batch.passing)
            self._synced = time.monotonic()
            news = self._news.collect()
            hand_over = functools.partial(
                self._hand_over, source, batch.without_documents(), answers, news
            )
            if source.finite and not self._chores:  # which would write to the same sinks
                self._courier.send(hand_over, catching_up=not learnt)
                self._news.promise(news)
            else:
                hand_over()
        self._chores.turn(idle=False)

    def _hand_over(self, source: Source, batch: Batch, answers: Answers, news: News | None) -> None:
        with self._setbacks(source, batch):
            self._news.announce(news)
            deliver(batch, answers, self._outputs, self._status)
            if batch.deletions:
                from cdc_stream.service.erasure.tombstones import erase_keys

                erase_keys(self._pipeline.replica.store, batch.deletions)
            source.acknowledge(batch.chunks)
            self._outbox.acknowledge(batch.chunks)
        self._status.on_batch(time.monotonic() - batch.started)

    @contextmanager
    def _setbacks(self, source: Source, batch: Batch) -> Iterator[None]:
        try:
            yield
        except DeposedError as error:
            if not source.rewind():
                raise
            source.finished = False
            _log.warning("%s; reading again from the committed offsets", error)
        except UnavailableError as error:  # and told to stop
            if all(chunk.partition or chunk.reply for chunk in batch.chunks):
                raise
            raise CdcError(
                f"{error}; stopped with {len(batch.ids):,} documents in hand, which "
                "cannot be read again: send those that have no answer anew"
            ) from None
