"""Producing with every delivery checked, plainly or in transactions."""

import contextlib
import logging
import os
import secrets
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from kafka import KafkaProducer, errors
from kafka.partitioner.default import murmur2

from cdc_stream.errors import CdcError, DeposedError, UnavailableError
from cdc_stream.transport.kafka.connection import Connection, is_passing

_DEFAULTS = {
    "batch_size": 500_000,
    "linger_ms": 20,  # each batch ends with a flush, so nothing waits for this
    "max_block_ms": 10_000,
    "request_timeout_ms": 10_000,
    "transaction_timeout_ms": 20_000,  # a dead worker's transaction holds readers up this long
}
_FLUSH_SECONDS = 10
_RECORD_OVERHEAD = 10_000

_log = logging.getLogger(__name__)


Outgoing = tuple[str, bytes | None, bytes, list[tuple[str, bytes]] | None]
"""A topic, a key, a value and headers."""


class Producer:
    def __init__(self, connection: Connection, stuck_seconds: float | None = None) -> None:
        """With `stuck_seconds` it is transactional, and nothing counts until `commit`."""
        self._connection, self._stuck_seconds = connection, stuck_seconds
        self._unsent: list[Outgoing] = []
        self._sent: list[tuple[Any, Outgoing]] = []
        self._in_transaction = False
        self._client: Any = None
        self.max_bytes: int = self._connected().config["max_request_size"] - _RECORD_OVERHEAD

    def send(self, records: Iterable[Outgoing]) -> None:
        self._unsent += records

    def flush(self) -> None:
        """After an UnavailableError, another call goes on with what is not yet delivered."""
        if self._unsent or self._sent:
            with self._failures():
                self._hand_over()
                self._client.flush(_FLUSH_SECONDS)
                self._check()

    def commit(self, offsets: dict[Any, Any], group: Any) -> None:
        with self._failures():
            self._begin()
            self._client.send_offsets_to_transaction(offsets, group)
            self._client.commit_transaction()
            self._in_transaction = False

    def close(self) -> None:
        if self._client:
            try:
                self._client.close(1)
            except errors.KafkaError:
                # Its last flush timed out, which leaves its thread sending for ever.
                self._client._sender.force_close()
                self._client._closed = True
            self._client = None

    def _connected(self) -> Any:
        if self._client is None:
            # The group fences a deposed worker, so the id need not outlive the producer.
            name = f"cdc-stream-{secrets.token_hex(8)}" if self._stuck_seconds else None
            self._client = self._connection.client(KafkaProducer, _DEFAULTS, transactional_id=name)
            if name:
                with self._connection.errors():
                    self._client.init_transactions()
        return self._client

    def _begin(self) -> None:
        client = self._connected()
        if self._stuck_seconds and not self._in_transaction:
            client.begin_transaction()
            self._in_transaction = True

    def _hand_over(self) -> None:
        self._begin()
        send, before = self._client.send, len(self._sent)
        topics = {record[0] for record in self._unsent}
        counts = {topic: len(self._client.partitions_for(topic)) for topic in topics}
        try:
            for record in self._unsent:
                topic, key, value, headers = record
                # As Java's client would choose; naming the partition halves the cost of a send.
                count = counts[topic]
                partition = (murmur2(key) & 0x7FFFFFFF) % count if key and count > 1 else 0
                self._sent.append((send(topic, value, key, headers, partition), record))
        finally:
            del self._unsent[: len(self._sent) - before]

    def _check(self) -> None:
        failed = [sent for sent in self._sent if not sent[0].succeeded()]
        self._sent = []
        self._unsent = [record for _, record in failed]
        if failed:
            error = failed[0][0].exception or errors.KafkaTimeoutError("no acknowledgement")
            if isinstance(error, errors.MessageSizeTooLargeError):
                raise CdcError(
                    f"topic '{self._unsent[0][0]}' refuses large messages: set --kafka "
                    "batch_size=N and --kafka max_request_size=N to its max.message.bytes"
                )
            if is_passing(error):  # expired batches leave an idempotent producer out of step
                self.close()
            raise error

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        if not self._stuck_seconds:
            with self._connection.errors():
                yield
            return
        watchdog = threading.Timer(self._stuck_seconds, self._give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            yield
        except errors.AuthorizationError as error:
            raise CdcError(f"{self._connection.name}: {error}") from None
        except (errors.KafkaError, UnavailableError) as error:
            self._abandon(error)
            raise DeposedError(f"the transaction failed: {error}") from None
        finally:
            watchdog.cancel()

    def _abandon(self, cause: Exception) -> None:
        if self._in_transaction and not is_passing(cause):
            with contextlib.suppress(errors.KafkaError):  # else the broker's time-out aborts it
                self._client.abort_transaction()
        self._unsent, self._sent, self._in_transaction = [], [], False
        self.close()

    def _give_up(self) -> None:
        # The client's transaction calls have no time-out and cannot be interrupted.
        _log.error("a transaction on %s hangs (--stuck-seconds): ending", self._connection.name)
        os._exit(1)
