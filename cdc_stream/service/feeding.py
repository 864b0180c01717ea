"""Taking batches from the sources: files ahead of time, live ones as they come."""

import queue
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cdc_stream.engine import Engine
from cdc_stream.service import schedule
from cdc_stream.service.intake import Batch, Intake
from cdc_stream.service.replica import Replica
from cdc_stream.service.status import Status
from cdc_stream.transport.records import Reading, Source
from cdc_stream.transport.submissions import Submissions

IDLE_SECONDS = 0.2
SHARED_IDLE_SECONDS = 0.005
"""With several live sources, how long one may keep the others waiting."""
BATCHES_AHEAD = 1


def read_ahead(source: Source, intake: Intake, engine: Engine, seen: int) -> Iterator[Batch | None]:
    """A file's batches, read on one thread and analyzed on another. None marks a wait."""

    def batches(seen: int) -> Iterator[Batch]:
        while not source.finished:
            reading = source.read(schedule.batch_size(seen, engine.window.max_documents), 0)
            if reading.chunks:
                batch = intake.prepare(reading)
                seen += len(batch.documents.ids)
                yield batch

    read = filter(None, _ahead(batches(seen), "reader"))
    return _ahead((replace(b, documents=engine.foresee(b.documents)) for b in read), "analyzer")


def _ahead(batches: Iterator[Batch], name: str) -> Iterator[Batch | None]:
    ready: queue.Queue[Batch | Exception | None] = queue.Queue(BATCHES_AHEAD)

    def pump() -> None:
        try:
            for batch in batches:
                ready.put(batch)
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=pump, name=name, daemon=True).start()
    while True:
        try:
            item = ready.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            yield None
            continue
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
        yield item


def read_live(
    sources: Sequence[Source], intake: Intake, replica: Replica, status: Status
) -> Iterator[tuple[Source, Batch | None]]:
    """A batch from each source in turn, until all have finished. None marks a wait."""
    busy = False
    while unfinished := [source for source in sources if not source.finished]:
        wait = IDLE_SECONDS if len(unfinished) == 1 else 0 if busy else SHARED_IDLE_SECONDS
        busy = False
        for source in unfinished:
            reading = _read(source, replica, wait)
            status.report("source", next((s.problem for s in sources if s.problem), None))
            status.tombstones = sum(other.tombstones for other in sources)
            if source.lag is not None:
                status.lag = source.lag
            busy = busy or bool(reading.chunks)
            yield source, intake.prepare(reading) if reading.chunks else None


def _read(source: Source, replica: Replica, wait: float) -> Reading:
    engine = replica.engine
    limit = schedule.batch_size(engine.seen, engine.window.max_documents)
    reading = source.read(limit, wait)
    if engine.model is not None or isinstance(source, Submissions):
        return reading
    # Documents wait for the first model: in a backlog until there are enough, else briefly.
    deadline = time.monotonic() + schedule.WARM_UP_SECONDS
    while reading.chunks and reading.size < limit and not source.finished:
        left = deadline - time.monotonic()
        enough = source.live and engine.seen + reading.size >= schedule.LIVE_FIRST_MODEL
        if left <= 0 or (enough and not source.lag):
            break
        more = source.read(limit - reading.size, min(left, IDLE_SECONDS))
        if more.rewound:
            return more
        reading = Reading(reading.chunks + more.chunks, more.backlog)
    return reading
