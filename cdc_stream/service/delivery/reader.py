"""Taking batches from the sources: a backlog ahead of time, a quiet feed as it comes."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor

from cdc_stream.arrays.jit import load_kernels
from cdc_stream.service.delivery.intake import Batch
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.pipeline.schedule import SCHEDULE
from cdc_stream.service.status import Status
from cdc_stream.service.threads import background
from cdc_stream.transport.records import Reading, Source

IDLE_SECONDS = 0.2
SHARED_IDLE_SECONDS = 0.005
"""With several live sources, how long one may keep the others waiting."""
BATCHES_AHEAD = 2

Prepare = Callable[[Reading], Batch]


def file_batches(
    source: Source, prepare: Prepare, seen: int, window: int, warm_up: int = 0
) -> Callable[[], Batch | None]:
    """Gives a file's next batch at each call, and then None."""

    def next_batch() -> Batch | None:
        nonlocal seen
        while not source.finished:
            first = SCHEDULE.warm_up(warm_up, seen, window)
            reading = source.read(first or SCHEDULE.batch_size(seen, window), IDLE_SECONDS)
            if reading.chunks:
                batch = prepare(reading)
                seen += len(batch.ids)
                return batch
        return None

    return next_batch


def read_ahead(
    next_batch: Callable[[], Batch | None], count: int = BATCHES_AHEAD
) -> Iterator[Batch | None]:
    """A file's batches, taken on another thread. None marks a wait."""
    reader = background("reader")
    ahead = deque(reader.submit(next_batch) for _ in range(count))
    load_kernels(until=ahead[0].done)
    while ahead:
        if not futures.wait([ahead[0]], IDLE_SECONDS).done:
            yield None
        elif batch := ahead.popleft().result():
            ahead.append(reader.submit(next_batch))
            yield batch


def read_live(
    sources: Sequence[Source],
    prepare: Prepare,
    replica: Replica,
    status: Status,
    warm_up: Callable[[], int],
    growing: bool,
) -> Iterator[tuple[Source, Batch | None]]:
    """A batch from each source in turn, until all have finished. None marks a wait.

    In a backlog that can be read again, a batch is prepared while the one before it is answered.
    It is dropped if its source is rewound meanwhile, as it will then be read again.
    """
    ahead: dict[Source, tuple[int, Future[Batch]]] = {}

    def turn(source: Source, wait: float) -> Generator[tuple[Source, Batch | None], None, bool]:
        held, earlier = ahead.pop(source, (0, None))
        reading = _read(
            source, replica, held if growing else SCHEDULE.grown, 0 if earlier else wait, warm_up()
        )
        earlier = None if reading.rewound else earlier
        status.report("source", next((s.problem for s in sources if s.problem), None))
        status.tombstones = sum(other.tombstones for other in sources)
        status.lag = status.lag if source.lag is None else source.lag
        if (
            reading.chunks
            and reading.backlog
            and source.rewinds
            and replica.engine.model is not None
        ):
            ahead[source] = reading.size, reader.submit(prepare, reading)
        if earlier:
            yield source, earlier.result()
        if not (source in ahead or (earlier and source.is_rewinding)):
            yield source, prepare(reading) if reading.chunks else None
        return bool(reading.chunks)

    busy = False
    with ThreadPoolExecutor(1, "reader") as reader:
        while unfinished := [source for source in sources if not source.finished]:
            wait = IDLE_SECONDS if len(unfinished) == 1 else 0 if busy else SHARED_IDLE_SECONDS
            busy = False
            for source in unfinished:
                busy |= yield from turn(source, wait)


def _read(source: Source, replica: Replica, held: int, wait: float, warm_up: int) -> Reading:
    seen, window = replica.brought + held, replica.engine.window.max_documents
    first = SCHEDULE.warm_up(warm_up, seen, window)
    reading = source.read(first or SCHEDULE.batch_size(seen, window), wait)
    is_awaited = any(chunk.reply for chunk in reading.chunks)
    return _filled(source, reading, first, seen) if source.live and not is_awaited else reading


def _filled(source: Source, reading: Reading, limit: int, seen: int) -> Reading:
    """With up to `limit` documents for the first model: all that are already waiting, and on a
    quiet feed those that come within moments."""
    started, size, more = time.monotonic(), 0, reading
    waiting, enough = 0, False
    while reading.chunks and reading.size < limit and not source.finished:
        size += sum(len(raw) for chunk in more.chunks for raw in chunk.raws)
        if not enough:  # a busy feed always lags a little, so later arrivals are not waited for
            waiting = reading.size + (source.lag or 0)
        is_waiting = reading.backlog or (source.lag and reading.size < waiting)
        patience = SCHEDULE.backlog_seconds if is_waiting else SCHEDULE.first_model_seconds
        left = started + patience - time.monotonic()
        enough = seen + reading.size >= SCHEDULE.live_first_model
        if left <= 0 or size >= SCHEDULE.warm_up_bytes or (enough and not is_waiting):
            break
        more = source.read(limit - reading.size, min(left, IDLE_SECONDS))
        if more.rewound:
            return more
        reading = Reading(reading.chunks + more.chunks, more.backlog, reading.rewound)
    return reading
