"""Topics as a source, read in a consumer group. Offsets are committed only after delivery."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, errors

from cdc_stream.errors import CdcError, DeposedError, UnavailableError
from cdc_stream.settings import Settings
from cdc_stream.transport.kafka.connection import Address, Connection
from cdc_stream.transport.kafka.producer import Producer
from cdc_stream.transport.kafka.sinks import DEAD_LETTER_SUFFIX
from cdc_stream.transport.kafka.values import record_value
from cdc_stream.transport.records import Chunk, Claims, Reading, Source

_DEFAULTS = {
    "isolation_level": "read_committed",
    "session_timeout_ms": 15_000,
    "heartbeat_interval_ms": 1000,
    "max_poll_interval_ms": 60_000,  # also the longest that a rebalance waits for a lost member
    "fetch_max_wait_ms": 100,
    "fetch_max_bytes": 16_000_000,
    "max_partition_fetch_bytes": 4_000_000,
}
_JOIN_POLL_MS = 100
"""A join that completes outside poll() is thrown away, so polls are this long until one has."""
_STABLE = "<stable>"
_CALL_MS = 5000
_PROBE_SECONDS = 5
"""A poll is as silent for a dead broker as for a quiet topic, so silence is probed this often."""

_log = logging.getLogger(__name__)


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the client's I/O thread, where it may only take a note."""

    changed = True

    def on_partitions_assigned(self, partitions: object) -> None:
        self.changed = True

    on_partitions_revoked = on_partitions_lost = on_partitions_assigned


class KafkaSource(Source):
    rewinds = True

    def __init__(self, urls: Sequence[str], settings: Settings) -> None:
        addresses = list(map(Address.parse, urls))
        brokers = addresses[0].brokers
        if any(address.brokers != brokers for address in addresses):
            raise CdcError("all Kafka sources must name the same brokers")
        self._topics = topics = list({t: None for address in addresses for t in address.topics})
        for target in (settings.out, settings.events or "", settings.dead_letters or ""):
            is_here = target.startswith(f"kafka://{brokers}/")
            if is_here and (topic := Address.parse(target).topics[0]) in topics:
                raise CdcError(f"topic '{topic}' is both an input and an output")
        self._connection, self._settings = Connection(brokers, settings), settings
        self._connection.require(topics, "READ", create=False)
        self.group = settings.group
        self.dead_letters = f"kafka://{brokers}/{','.join(t + DEAD_LETTER_SUFFIX for t in topics)}"

    def open(self, claims: Claims | None, transaction: Producer | None = None) -> None:
        """With a `transaction`, offsets are committed in it, together with the answers."""
        assert claims
        connection, settings, topics = self._connection, self._settings, self._topics
        self._claims, self._transaction = claims, transaction
        if transaction and connection.options.get("isolation_level") == "read_uncommitted":
            # The client would then also resume from offsets that a transaction is about to move.
            raise CdcError("--exactly-once needs --kafka isolation_level=read_committed")
        self._reset = connection.options.get("auto_offset_reset")
        self._consumer = connection.client(
            KafkaConsumer,
            _DEFAULTS,
            group_id=settings.group,
            enable_auto_commit=False,
            auto_offset_reset="none",
            allow_auto_create_topics=False,
        )
        self._listener = _Listener()
        self._consumer.subscribe(list(topics), listener=self._listener)
        self._unknown_topics = list(topics)
        self._positions: dict[Any, int] = {}
        self._membership: Any = None
        """As it was when the partitions were claimed. A client that has lost its place names no
        generation at all, and the broker lets a transaction with none commit."""
        self._heard = time.monotonic()

    @property
    def is_rewinding(self) -> bool:
        return self._listener.changed

    def read(self, limit: int, wait: float) -> Reading:
        try:
            with self._connection.errors():
                reading = self._read(limit, wait)
        except UnavailableError as error:
            self.problem = str(error)
            return Reading(rewound=self.is_rewinding)
        if reading.chunks:
            self.problem, self._heard = None, time.monotonic()
        return reading

    def acknowledge(self, chunks: Sequence[Chunk]) -> None:
        named = {_name(partition): partition for partition in self._positions}
        offsets = {named[str(c.partition)]: OffsetAndMetadata(c.through + 1) for c in chunks}
        if self._transaction:
            self._transaction.commit(offsets, self._membership)
            return
        try:
            with self._connection.errors():
                try:
                    self._consumer.commit(offsets, _CALL_MS)
                except errors.CommitFailedError, errors.RebalanceInProgressError:
                    raise DeposedError("the consumer group is rebalancing") from None
        except UnavailableError as error:
            raise DeposedError(str(error)) from None

    def rewind(self) -> bool:
        # A worker that has stalled still believes in its assignment, and must not claim it again.
        self._consumer._coordinator.request_rejoin()
        self._listener.changed = True
        return True

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=_CALL_MS)

    def _read(self, limit: int, wait: float) -> Reading:
        consumer = self._consumer
        while self._unknown_topics:  # or the first join would know no partitions, and assign none
            consumer.partitions_for_topic(self._unknown_topics[-1])
            self._unknown_topics.pop()
        if not self._is_stable():
            # A join that new partitions began is not tried again once it has been thrown away.
            consumer._coordinator.request_rejoin()
        joining = self._listener.changed or not self._is_stable()
        if self._settings.until_idle and self.lag == 0:
            wait = 0  # the probe will tell whether this is the end
        try:
            batches = consumer.poll(_JOIN_POLL_MS if joining else wait * 1000, limit)
        except errors.NoOffsetForPartitionError:
            batches, self._listener.changed = {}, True
        except errors.OffsetOutOfRangeError, errors.LogTruncationError:
            self._resume(out_of_range=True)
            return Reading(rewound=True)
        if self._listener.changed:
            if self._is_stable():
                self._resume()
            else:
                self._probe()
            return Reading(rewound=True)
        chunks = [self._chunk(partition, records) for partition, records in batches.items()]
        if not chunks:
            self._probe()
            return Reading()
        self.lag = sum(
            max((consumer.highwater(partition) or 0) - position, 0)
            for partition, position in self._positions.items()
        )
        return Reading(chunks, backlog=self.lag >= limit)

    def _is_stable(self) -> bool:
        return bool(self._consumer.group_metadata().state == _STABLE)

    def _resume(self, *, out_of_range: bool = False) -> None:
        """Claim first and ask for offsets second, so that no earlier owner can write between."""
        consumer = self._consumer
        self._listener.changed = False
        try:
            self._membership = consumer.group_metadata()
            if self._membership.state != _STABLE:
                raise DeposedError("the consumer group is rebalancing")
            partitions = sorted(consumer.assignment())
            self._claims.claim([_name(partition) for partition in partitions])
            # The client answers a first call with the stale reply to any that timed out before.
            committed = {p: consumer.committed(p, timeout_ms=_CALL_MS) for p in partitions * 2}
            firsts = consumer.beginning_offsets(partitions, _CALL_MS) if partitions else {}
            ends = consumer.end_offsets(partitions, _CALL_MS) if partitions else {}
            self._positions = {}
            for partition, offset in committed.items():
                first, end = firsts[partition], ends[partition]
                if offset is None:
                    offset = end if self._reset == "latest" else first
                elif offset < first or (out_of_range and offset > end):
                    offset = self._skip(partition, offset, first, end)
                else:
                    self._claims.settle(_name(partition), offset - 1)
                consumer.seek(partition, offset)
                self._positions[partition] = offset
        except errors.IllegalStateError, DeposedError:  # a partition was taken away meanwhile
            self._listener.changed = True
            return
        except BaseException:
            self._listener.changed = True
            raise
        self.lag = sum(max(ends[p] - offset, 0) for p, offset in self._positions.items())
        self.problem = None
        _log.info("reading %s", ", ".join(map(_name, partitions)) or "no partition")

    def _skip(self, partition: Any, offset: int, first: int, end: int) -> int:
        problem = (
            f"{_name(partition)} holds offsets {first} to {end}, and this group was at {offset}: "
            "records were deleted unread, or the topic was made anew"
        )
        if self._reset != "earliest":
            raise CdcError(f"{problem}. To go on from {first}: --kafka auto_offset_reset=earliest")
        _log.error("%s. Going on from %d", problem, first)
        return first

    def _probe(self) -> None:
        until_idle = self._settings.until_idle and not self._listener.changed
        if not until_idle and time.monotonic() - self._heard < _PROBE_SECONDS:
            return
        self._heard = time.monotonic()
        if self._listener.changed or not self._is_stable():
            self.problem = f"waiting to join the consumer group on {self._connection.name}"
            return
        partitions = list(self._positions)
        ends = self._consumer.end_offsets(partitions, _CALL_MS) if partitions else {}
        try:
            # The client's own position also passes transaction markers, which are no records.
            at = {p: self._consumer.position(p, _CALL_MS) or 0 for p in partitions}
        except errors.IllegalStateError:
            return
        self.lag = sum(max(ends[partition] - at[partition], 0) for partition in partitions)
        self.problem, self.finished = None, until_idle and not self.lag

    def _chunk(self, partition: Any, records: list[Any]) -> Chunk:
        through = records[-1].offset
        self._positions[partition] = through + 1
        kept = [record for record in records if record.value is not None]
        self.tombstones += len(records) - len(kept)
        raws = [record.value for record in kept]
        offsets = [record.offset for record in kept]
        where = f"topic {partition.topic}, partition {partition.partition}"
        return Chunk(
            partition=_name(partition),
            offsets=offsets,
            raws=raws,
            values=(record_value(raw, self._settings) for raw in raws),
            location=lambda index: f"{where}, offset {offsets[index]}",
            through=through,
            id_prefix=_name(partition),
            originals=kept,
        )


def _name(partition: Any) -> str:
    return f"kafka:{partition.topic}:{partition.partition}"
