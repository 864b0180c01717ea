"""Topics as a source, read in a consumer group. Offsets are committed only after delivery."""

import fnmatch
import logging
import time
from collections.abc import Sequence
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, errors

from cdc_stream.errors import CdcError, DeposedError, UnavailableError
from cdc_stream.settings import Settings
from cdc_stream.transport.kafka.answers import NAME
from cdc_stream.transport.kafka.connection import Address, Connection
from cdc_stream.transport.kafka.offsets import Starts, name_of, offset_in
from cdc_stream.transport.kafka.positions import Positions
from cdc_stream.transport.kafka.producer import Producer
from cdc_stream.transport.kafka.sinks import DEAD_LETTER_SUFFIX
from cdc_stream.transport.kafka.topics import MISSING, Watch
from cdc_stream.transport.kafka.values import record_value
from cdc_stream.transport.paths import OUTPUTS
from cdc_stream.transport.records import Chunk, Claims, Reading, Source

_DEFAULTS = {
    "isolation_level": "read_committed",
    "session_timeout_ms": 15_000,
    "heartbeat_interval_ms": 1000,
    "max_poll_interval_ms": 60_000,  # also the longest that a rebalance waits for a lost member
    "fetch_max_wait_ms": 100,
    "fetch_max_bytes": 16_000_000,
    "max_partition_fetch_bytes": 4_000_000,
    "metadata_max_age_ms": 2000,  # how long an added partition goes unnoticed
}
_JOIN_POLL_MS = 100
"""A join that completes outside poll() is thrown away, so polls are this long until one has."""
_FRESH_MS = 4
"""Time enough for a near broker to answer a fetch."""
_STABLE = "<stable>"
_CALL_MS = 5000
_REGISTRY_PAUSE_SECONDS = 0.5
_PROBE_SECONDS = 5
"""A poll is as silent for a dead broker as for a quiet topic, so silence is probed this often."""
_QUIET_LOOK_SECONDS, _BUSY_LOOK_SECONDS = 1, 0.02
"""The topics' ids are checked after each poll that brings something, unless the last check is too
recent for a topic to have been deleted, made and filled since."""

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
        self._names = topics = list({t: None for address in addresses for t in address.topics})
        for target in (getattr(settings, option) or "" for option in OUTPUTS):
            is_here = target.startswith(f"kafka://{brokers}/")
            written = Address.parse(target).topics[0].replace(NAME, "*") if is_here else ""
            if both := fnmatch.filter(topics, written):
                raise CdcError(f"topic '{both[0]}' is both an input and an output")
        self._registry, self._unresolved = None, Reading()
        """What was read while the registry was down."""
        if settings.schema_registry:
            from cdc_stream.transport.kafka.registry import Registry

            self._registry = Registry(settings)
        self._connection, self._settings = Connection(brokers, settings), settings
        self._connection.require(topics, "READ", create=False)
        self.group = settings.group
        self.dead_letters = f"kafka://{brokers}/{','.join(t + DEAD_LETTER_SUFFIX for t in topics)}"

    def open(self, claims: Claims | None, transaction: Producer | None = None) -> None:
        """With a `transaction`, offsets are committed in it, together with the answers."""
        assert claims
        connection = self._connection
        self._claims, self._transaction = claims, transaction
        if transaction and connection.options.get("isolation_level") == "read_uncommitted":
            # The client would then also resume from offsets that a transaction is about to move.
            raise CdcError("--exactly-once needs --kafka isolation_level=read_committed")
        self._topics = Watch(connection, self._names)
        reset = connection.options.get("auto_offset_reset")
        self._starts = Starts(claims, reset, self._topics.known)
        self._listener = _Listener()
        self._consumer = self._subscribed()
        self._positions = Positions({}, {})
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
                reading = self._resolved(limit, wait)
        except UnavailableError as error:
            self.problem = str(error)
            return Reading(rewound=self.is_rewinding)
        if reading.chunks:
            self.problem, self._heard = None, time.monotonic()
        if missing := [name for name, topic in self._topics.known.items() if topic == MISSING]:
            self.problem, self.finished = str(self._topics.absence(missing[0])), False
        return reading

    def acknowledge(self, chunks: Sequence[Chunk]) -> None:
        named = {_name(partition): partition for partition in self._positions.partitions}
        ends = {named[str(chunk.partition)]: chunk.through + 1 for chunk in chunks}
        offsets = {p: offset_in(self._topics.known[p.topic], end) for p, end in ends.items()}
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
        self._topics.close()

    def _subscribed(self) -> Any:
        fixed = {"enable_auto_commit": False, "auto_offset_reset": "none"}
        consumer = self._connection.client(KafkaConsumer, _DEFAULTS, group_id=self.group, **fixed)
        consumer.subscribe(self._names, listener=self._listener)
        self._unknown_topics = list(self._names)
        return consumer

    def _is_replaced(self, *, within: float = 0) -> bool:
        return self._topics.look(self._renew, within)

    def _renew(self) -> None:
        """The old consumer holds records and leaders of a former topic."""
        former, self._consumer = self._consumer, self._subscribed()
        self._listener.changed = True
        former.close(autocommit=False, timeout_ms=_CALL_MS)

    def _resolved(self, limit: int, wait: float) -> Reading:
        """Records wait here until the registry has given their schemas."""
        if self._unresolved.chunks and not self.is_rewinding:
            time.sleep(_REGISTRY_PAUSE_SECONDS)
        else:
            self._unresolved = Reading()
            self._unresolved = self._read(limit, wait)
        if self._registry:
            self._registry.fetch(raw for chunk in self._unresolved.chunks for raw in chunk.raws)
        reading, self._unresolved = self._unresolved, Reading()
        return reading

    def _read(self, limit: int, wait: float) -> Reading:
        consumer = self._consumer
        while self._unknown_topics:  # or the first join would know no partitions, and assign none
            consumer.partitions_for_topic(self._unknown_topics[-1])
            self._unknown_topics.pop()
            self._heard = time.monotonic()  # it starts to join only now
        if not self._is_stable():
            # A join that new partitions began is not tried again once it has been thrown away.
            consumer._coordinator.request_rejoin()
        joining = self._listener.changed or not self._is_stable()
        if self._settings.until_idle and self.lag == 0:
            wait = 0  # the probe will tell whether this is the end
        try:
            batches = self._poll(_JOIN_POLL_MS if joining else wait * 1000, limit)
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
        try:
            chunks = [self._chunk(*own) for own in self._positions.advance(consumer, batches)]
        except errors.KafkaError:  # a partition was taken away, or its log was cut
            return Reading(rewound=self.rewind())
        try:
            if self._is_replaced(within=_BUSY_LOOK_SECONDS if chunks else _QUIET_LOOK_SECONDS):
                return Reading(rewound=True)
        except UnavailableError:
            if chunks:  # the consumer is past records that nobody was given
                self.rewind()
            raise
        if not chunks:
            self._probe()
            return Reading()
        self.lag = self._positions.lag
        return Reading(chunks, backlog=self.lag >= limit)

    def _poll(self, wait_ms: float, limit: int) -> dict[Any, list[Any]]:
        """The client fetches as soon as a poll ends, so on a busy feed the next poll has only what
        was there a whole batch ago. A second one brings what has come since."""
        started = time.monotonic()
        batches: dict[Any, list[Any]] = self._consumer.poll(wait_ms, limit)
        count = sum(map(len, batches.values()))
        was_waiting = (time.monotonic() - started) * 1000 < _FRESH_MS
        if was_waiting and 0 < count < limit and not self._listener.changed:
            try:
                more = self._consumer.poll(_FRESH_MS, limit - count)
            except BaseException:
                self.rewind()  # the consumer is past records that nobody was given
                raise
            for partition, records in more.items():
                batches[partition] = batches.get(partition, []) + records
        return batches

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
            if self._is_replaced():
                return
            if any(p.partition >= self._topics.known[p.topic].partitions for p in partitions):
                self.rewind()  # whoever assigned them knew a former topic
                return
            self._claims.claim([_name(partition) for partition in partitions])
            # The client answers a first call with the stale reply to any that timed out before.
            committed = {p: consumer.committed(p, True, _CALL_MS) for p in partitions * 2}
            firsts = self._ask(consumer.beginning_offsets, partitions)
            ends = self._ask(consumer.end_offsets, partitions)
            if self._is_replaced():
                return
            starts = {}
            for partition, offset in committed.items():
                topic = self._topics.known[partition.topic]
                held = range(firsts[partition], ends[partition])
                starts[partition] = start = self._starts.choose(
                    partition, topic, offset, held, out_of_range=out_of_range
                )
                if start.is_committed:
                    self._claims.settle(_name(partition), start.offset - 1)
                consumer.seek(partition, start.offset)
        except errors.IllegalStateError, DeposedError:  # a partition was taken away meanwhile
            self._listener.changed = True
            return
        except BaseException:
            self._listener.changed = True
            raise
        self._positions = Positions(starts, ends)
        self.lag, self.problem = self._positions.lag, None
        _log.info("reading %s", ", ".join(map(_name, partitions)) or "no partition")

    @staticmethod
    def _ask(offsets_of: Any, partitions: list[Any]) -> dict[Any, int]:
        try:
            return dict(offsets_of(partitions, _CALL_MS)) if partitions else {}
        except KeyError as error:  # the client leaves out a partition that has no leader
            raise errors.LeaderNotAvailableError(error) from None

    def _probe(self) -> None:
        until_idle = self._settings.until_idle and not self._listener.changed
        if not until_idle and time.monotonic() - self._heard < _PROBE_SECONDS:
            return
        self._heard = time.monotonic()
        if self._listener.changed or not self._is_stable():
            self.problem = f"waiting to join the consumer group on {self._connection.name}"
            return
        self._positions.ends = self._ask(self._consumer.end_offsets, self._positions.partitions)
        self.lag = self._positions.lag
        self.problem, self.finished = None, until_idle and not self.lag

    def _chunk(self, partition: Any, records: list[Any], through: int) -> Chunk:
        kept = [record for record in records if record.value is not None]
        self.tombstones += len(records) - len(kept)
        raws = [record.value for record in kept]
        offsets = [record.offset for record in kept]
        where = f"topic {partition.topic}, partition {partition.partition}"
        return Chunk(
            partition=_name(partition),
            offsets=offsets,
            raws=raws,
            values=(record_value(raw, self._settings, self._registry) for raw in raws),
            location=lambda index: f"{where}, offset {offsets[index]}",
            through=through,
            position=self._starts.note(partition.topic, self._topics.known[partition.topic]),
            id_prefix=_name(partition),
            originals=kept,
            tombstones=[(r.offset, r.key) for r in records if r.value is None and r.key],
        )


def _name(partition: Any) -> str:
    return name_of(partition.topic, partition.partition)
