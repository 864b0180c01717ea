"""The worker: read, commit, deliver, acknowledge.

Reading runs ahead. A file's batch is also delivered while the next is decided.
"""

import functools
import logging
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from cdc_stream.arrays import PackedBytes
from cdc_stream.errors import CdcError, DeposedError, UnavailableError
from cdc_stream.messages import Event
from cdc_stream.service.delivery.chores import Chores
from cdc_stream.service.delivery.courier import Courier
from cdc_stream.service.delivery.intake import Batch, Intake
from cdc_stream.service.delivery.outbox import Outbox
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.delivery.reader import read_ahead, read_live
from cdc_stream.service.pipeline.pipeline import Answers, Learnt, Pipeline
from cdc_stream.service.pipeline.schedule import SCHEDULE, Pace
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.transport.records import Reading, Source

IDLE_SYNC_SECONDS = 0.1
UNDELIVERED = 1
"""How many batches of a file may still be on their way out when the next is handed over."""

type _News = tuple[list[Event], int] | None
"""Events, and the number of the last change that they tell of."""

_log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self,
        pipeline: Pipeline[StoredReplica],
        intake: Intake,
        outputs: Outputs,
        outbox: Outbox,
        chores: Chores,
    ) -> None:
        self._chores = chores
        self._pipeline, self._intake, self._outputs = pipeline, intake, outputs
        self._outbox, self._status = outbox, pipeline.status
        self._synced = 0.0
        self._courier, self._undelivered, self._couriered = Courier(), UNDELIVERED, 0

    def run(self, sources: Sequence[Source], warm_up: int = 0, *, growing: bool = True) -> None:
        """Until every source has finished, or the status says to stop. Files come first.

        Batches are `growing` from small ones where a young model is to learn between them.
        """
        replica, status = self._pipeline.replica, self._status
        status.ready = True
        for source in sources:
            if source.finite:
                try:
                    self._run_file(source, warm_up, growing)
                finally:
                    self._courier.wait()
                replica.announced, self._couriered = max(replica.announced, self._couriered), 0
            if status.stopping.is_set():
                return
        status.share_read = lambda: None
        for source, batch in read_live(sources, self._prepare, replica, status, warm_up, growing):
            status.turn(replica.brought)
            if batch:
                self._answer(source, batch)
            elif source.live and status.turned - self._synced > IDLE_SYNC_SECONDS:
                self._catch_up()
            if status.stopping.is_set():
                return

    def settle(self) -> None:
        """At the end of the input, publish the model that was being fitted."""
        self._pipeline.curator.finish()
        self._chores.finish()
        self._announce(self._news())

    def _run_file(self, source: Source, warm_up: int, growing: bool) -> None:
        replica, status, curator = self._pipeline.replica, self._status, self._pipeline.curator
        status.share_read = source.share_read
        seen = replica.brought if growing else SCHEDULE.grown
        first = 0 if replica.engine.model else warm_up
        held: deque[tuple[Batch, Learnt]] = deque()
        for batch in read_ahead(source, self._prepare, seen, replica.manifest.window, first):
            status.turn(replica.brought)
            if held and batch and not batch.documents.ids:
                self._answer_held(source, held, goes_on=False)
            if batch and (held or self._is_slow_to_fit(batch)):
                # Learning needs no model, so it goes on while the first is fitted.
                learnt = self._pipeline.learn(batch.documents)
                held.append((batch.without_documents(), learnt))
                curator.start_first()
                if not curator.lets_learn:
                    self._answer_held(source, held, goes_on=True)
            elif batch:
                self._answer(source, batch)
            if status.stopping.is_set():
                break
        self._answer_held(source, held, goes_on=False)

    def _is_slow_to_fit(self, batch: Batch) -> bool:
        return (
            not self._pipeline.replica.engine.model and len(batch.documents.ids) >= SCHEDULE.early
        )

    def _answer_held(
        self, source: Source, held: deque[tuple[Batch, Learnt]], *, goes_on: bool
    ) -> None:
        if held:
            self._pipeline.curator.finish()
        if goes_on:
            self._pipeline.curator.turn(Pace())
        self._undelivered += len(held)  # they are in memory either way
        while held:
            self._answer(source, *held.popleft())

    def _prepare(self, reading: Reading) -> Batch:
        batch = self._intake.prepare(reading)
        return replace(batch, documents=self._pipeline.tokenize(batch.documents))

    def _catch_up(self) -> None:
        self._pipeline.catch_up(Pace(live=True, backlog=False))
        self._synced = time.monotonic()
        self._announce(self._news())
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
            news = self._news()
            hand_over = functools.partial(self._hand_over, source, batch, answers, news)
            if source.finite and not self._chores:  # which would write to the same sinks
                self._courier.wait(leaving=self._undelivered)
                self._courier.send(hand_over)
                self._couriered = news[1] if news else self._couriered
                self._undelivered = max(self._undelivered - 2 * (not learnt), UNDELIVERED)
            else:
                hand_over()
        self._chores.turn(idle=False)

    def _hand_over(self, source: Source, batch: Batch, answers: Answers, news: _News) -> None:
        with self._setbacks(source, batch):
            self._announce(news)
            self._deliver(batch, answers)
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

    def _news(self) -> _News:
        """The events of the models and corrections that no worker has announced."""
        replica = self._pipeline.replica
        # The store hears of news only once the courier has sent it.
        last = max(replica.announced, self._couriered)
        if not self._outputs.listeners or last >= replica.engine.change:
            return None
        events, replica.announced = replica.events_after(last)
        return events, replica.announced

    def _announce(self, news: _News) -> None:
        if news:
            self._outputs.announce(news[0])
            self._pipeline.replica.store.note_announced(news[1])

    def _deliver(self, batch: Batch, answered: Answers) -> None:
        outputs, status = self._outputs, self._status
        keys, lines, replies, first = [], [], [], 0
        indexes: list[Iterable[int]] = [part.fresh for part in batch.parts]
        for number, part in enumerate(batch.parts):
            end = first + len(part.fresh)
            own_keys, own_lines = batch.ids[first:end], answered.lines.cut(first, end)
            first = end
            if part.chunk.reply:
                answers = zip(part.fresh.tolist(), own_lines.lines(), strict=True)
                results = dict[int, bytes | str](answers) | part.reasons
                places = map(part.chunk.location, part.reasons)
                status.reject(zip(places, part.reasons.values(), strict=True), refused=True)
                replies.append((part.chunk.reply, [results[i] for i in sorted(results)]))
            elif part.stored:
                fresh = zip(own_keys, own_lines.lines(), strict=True)
                both = dict(zip(part.fresh.tolist(), fresh, strict=True)) | part.stored
                indexes[number] = [index for index in sorted(both) if both[index][1]]  # or erased
                sent = [both[index] for index in indexes[number]]
                own_keys = [key for key, _ in sent]
                own_lines = PackedBytes.of_lines([line for _, line in sent])
                status.repeats += len(part.stored)
            keys += own_keys
            lines.append(own_lines)
        rejected = batch.rejected
        if keys:
            status.retry("store", outputs.begin_all)
        elif rejected:
            status.retry("store", lambda: outputs.begin(outputs.dead_letters))
        outputs.answers.answer(keys, PackedBytes.stack(lines), batch.origins(indexes))
        outputs.dead_letters.reject(rejected)
        status.retry("sink", outputs.answers.flush)
        status.retry("sink", outputs.dead_letters.flush)
        status.reject((item.location, item.reason) for item in rejected)
        status.unreadable_times += batch.unreadable_times
        outputs.announce([*batch.stored_events, *answered.events])
        for reply, results_in_order in replies:
            reply(results_in_order)
