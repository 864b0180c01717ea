"""Producing with every delivery checked, plainly or in transactions."""

import contextlib
import logging
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from dataclasses import replace
from typing import Any

from kafka import KafkaProducer, errors
from kafka.partitioner.default import murmur2

from cdc_stream.errors import CdcError, DeposedError, UnavailableError
from cdc_stream.transport.kafka.connection import Connection
from cdc_stream.transport.kafka.fitting import Limits, Outgoing, fitted, size
from cdc_stream.transport.kafka.topics import MISSING, Topic, Topics

_DEFAULTS = {
    "batch_size": 500_000,
    "linger_ms": 20,  # each batch ends with a flush, so nothing waits for this
    "max_block_ms": 10_000,
    "max_request_size": 1 << 20,
    "request_timeout_ms": 10_000,
    "transaction_timeout_ms": 20_000,  # a dead worker's transaction holds readers up this long
}
_FLUSH_SECONDS = 10
_LOOK_SECONDS = 1
"""The client retries for ever on a partition that is gone, so a wait is examined this often."""
_OVERHEAD = 100
"""The bytes that frame a batch of one record."""
_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)
_OUT_OF_STEP = (
    errors.OutOfOrderSequenceNumberError,
    errors.UnknownProducerIdError,
    errors.InvalidProducerEpochError,
)
"""The broker no longer knows this producer's sequence, as after a topic was made anew."""

_log = logging.getLogger(__name__)


class Producer:
    def __init__(self, connection: Connection, stuck_seconds: float | None = None) -> None:
        """With `stuck_seconds` it is transactional, and nothing counts until `commit`."""
        self._connection, self._stuck_seconds = connection, stuck_seconds
        # The group fences a deposed worker, so the id need not outlive the process.
        self._name = f"cdc-stream-{secrets.token_hex(8)}" if stuck_seconds else None
        self._options: dict[str, Any] = _DEFAULTS | connection.options
        self._unsent: list[Outgoing] = []
        self._sent: list[tuple[Any, Outgoing]] = []
        self._in_transaction = False
        self._client: Any = None
        self._known: dict[str, Topic] = {}
        """The topics as they were when this client first wrote to them."""
        self._limits: dict[str, Limits] = {}
        self._connected()
        self._topics = Topics(connection)

    def send(self, records: Iterable[Outgoing]) -> None:
        self._unsent += records

    def flush(self) -> None:
        """After an UnavailableError, another call goes on with what is not yet delivered."""
        while self._unsent or self._sent:
            if not self._sent:
                self._prepare()
            with self._failures():
                refusal = None if self._sent else self._hand_over()
                self._wait()
                self._check(refusal)

    def commit(self, offsets: dict[Any, Any], group: Any) -> None:
        def finish(client: Any) -> None:
            client.send_offsets_to_transaction(offsets, group)
            client.commit_transaction()

        def check_partitions() -> None:
            with contextlib.suppress(UnavailableError):
                topics = self._topics.describe({partition.topic for partition in offsets})
                if any(p.partition >= topics[p.topic].partitions for p in offsets):
                    raise errors.KafkaError("its input topic was deleted")

        with self._failures():
            self._begin()
            self._watch(finish, check_partitions)
            self._in_transaction = False

    def close(self) -> None:
        self._disconnect()
        self._topics.close()

    def _disconnect(self) -> None:
        if self._client:
            try:
                self._client.close(0)
            except errors.KafkaError:
                # Its last flush timed out, which leaves its thread sending for ever.
                self._client._sender.force_close()
                self._client._closed = True
        self._client, self._known = None, {}

    def _batch_size(self) -> int:
        """The client splits a batch that is refused, but anew each time."""
        return min([self._options["batch_size"], *(x.max_bytes for x in self._limits.values())])

    def _connected(self) -> Any:
        if self._client is None:
            fixed = {"transactional_id": self._name, "batch_size": self._batch_size()}
            self._client = self._connection.client(KafkaProducer, _DEFAULTS, **fixed)
            try:
                if self._name:
                    with self._connection.errors():
                        self._client.init_transactions()
            except CdcError:
                self._disconnect()
                raise
        return self._client

    def _prepare(self) -> None:
        """All that can be waited for, before a transaction begins."""
        new = {record[0] for record in self._unsent} - self._known.keys()
        topics = self._topics.describe(new) if new else {}
        for name, topic in topics.items():
            if topic == MISSING:
                raise self._topics.absence(name)
            self._limits[name] = self._limits_of(name)
        if not self._in_transaction and self._connected().config["batch_size"] > self._batch_size():
            topics |= self._known
            self._disconnect()
            self._connected()
        self._known |= topics

    def _limits_of(self, name: str) -> Limits:
        """They only tighten: those that a topic does not tell are learnt from what it refuses."""
        limits = self._limits.get(name) or Limits(self._options["max_request_size"] - _OVERHEAD)
        if told := self._topics.settings(name):
            return Limits(
                min(limits.max_bytes, int(told["max.message.bytes"]) - _OVERHEAD),
                limits.needs_keys or "compact" in told["cleanup.policy"],
            )
        return limits

    def _begin(self) -> None:
        client = self._connected()
        if self._stuck_seconds and not self._in_transaction:
            client.begin_transaction()
            self._in_transaction = True

    def _hand_over(self) -> Any:
        """Why the client took no more, if it did not take all."""
        try:
            self._begin()
            send, limits, sizes = self._client.send, self._limits, dict[int, int]()
            topics = {record[0] for record in self._unsent}
            counts = {topic: len(self._client.partitions_for(topic)) for topic in topics}
            for record in self._unsent:
                topic, key, value, headers = record
                if id(headers) not in sizes:  # answers share a few lists of them
                    sizes[id(headers)] = size((topic, None, b"", headers))
                if (
                    key is None
                    or len(key) + len(value) + sizes[id(headers)] > limits[topic].max_bytes
                ):
                    topic, key, value, headers = record = fitted(record, limits[topic])
                # As Java's client would choose; naming the partition halves the cost of a send.
                count = counts[topic]
                partition = (murmur2(key) & 0x7FFFFFFF) % count if key and count > 1 else 0
                self._sent.append((send(topic, value, key, headers, partition), record))
        except ValueError as error:  # the partition has gone since it was chosen
            return errors.RetriableError(error)
        except errors.KafkaError as error:
            return error
        finally:
            del self._unsent[: len(self._sent)]
        return None

    def _wait(self) -> None:
        """Until each record is delivered or has failed, or a topic is not the one that it was."""
        deadline = time.monotonic() + _FLUSH_SECONDS
        while True:
            try:
                self._client.flush(_LOOK_SECONDS)
                return
            except errors.UnknownError:  # "Future not done": it has split a batch, and goes on
                time.sleep(0.001)
            except errors.KafkaTimeoutError:
                if self._topics.describe(self._known) != self._known:
                    return
                if time.monotonic() > deadline:
                    raise

    def _check(self, refusal: Exception | None) -> None:
        failed = [(sent.exception, record) for sent, record in self._sent if not sent.succeeded()]
        self._sent = []
        if not (failed or refusal):
            return
        self._unsent[:0] = [record for _, record in failed]
        self._disconnect()  # any failure leaves an idempotent producer out of step
        error = next((error for error, _ in failed if error), refusal)
        if error is None or isinstance(error, _OUT_OF_STEP):
            self._prepare()  # names a topic that is gone
            raise UnavailableError(f"an output topic on {self._connection.name} has changed")
        if lesson := self._learn(failed):
            raise UnavailableError(lesson)
        raise error

    def _learn(self, failed: list[tuple[Any, Outgoing]]) -> str | None:
        """Tighten a topic's limits. The client gives one record's error to others as well."""
        if large := [record for error, record in failed if isinstance(error, _TOO_LARGE)]:
            record = max(large, key=size)
            self._limits[record[0]] = replace(self._limits[record[0]], max_bytes=size(record) - 1)
            return f"topic '{record[0]}' refused a message of {size(record):,} bytes"
        for error, (topic, key, _, _) in failed:
            if key is None and isinstance(error, errors.InvalidRecordError):
                self._limits[topic] = replace(self._limits[topic], needs_keys=True)
                return f"topic '{topic}' refused a message without a key"
        return None

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        if not self._stuck_seconds:
            with self._connection.errors():
                yield
            return
        try:
            yield
        except errors.AuthorizationError as error:
            raise CdcError(f"{self._connection.name}: {error}") from None
        except (errors.KafkaError, UnavailableError) as error:
            self._abandon()
            raise DeposedError(f"the transaction failed: {error}") from None

    def _abandon(self) -> None:
        """A new client with the same id aborts the transaction, and its call has a time-out."""
        self._unsent, self._sent, self._in_transaction = [], [], False
        self._disconnect()
        with contextlib.suppress(UnavailableError):  # else the broker's time-out aborts it
            self._connected()

    def _watch(self, call: Callable[[Any], None], examine: Callable[[], None]) -> None:
        """The client's transaction calls have no time-out and cannot be interrupted."""
        client, done = self._client, futures.Future[None]()

        def run() -> None:
            try:
                call(client)
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

        threading.Thread(target=run, name="transaction", daemon=True).start()
        deadline = time.monotonic() + (self._stuck_seconds or 0)
        while futures.wait([done], _LOOK_SECONDS).not_done:
            if time.monotonic() > deadline:
                name = self._connection.name
                _log.error("a transaction on %s hangs (--stuck-seconds): ending", name)
                os._exit(1)
            examine()
        done.result()
