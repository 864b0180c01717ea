"""The documents that go in, and the answers that have come out."""

import threading
from collections import defaultdict
from contextlib import contextmanager

from tests.support.texts import Writer, encoded

PARTITIONS = 6
FLOOD = 70
"""So many documents at once are a backlog of the storm's small batches."""
_TICK_SECONDS = 0.1


class Traffic:
    """Two documents a tick, for each partition in turn. Batches, not documents, cost time."""

    def __init__(self, kafka, seed):
        self._kafka, self._writer = kafka, Writer(seed)
        self.source, self.out = kafka.topic(PARTITIONS), kafka.topic(PARTITIONS)
        self.partitions, self.is_flooding = PARTITIONS, False
        self.sent, self._failures, self._deleted = [], [], []
        self._producer = None
        self._lock, self._ended = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._feed, daemon=True)
        self._thread.start()

    def end(self):
        self._ended.set()
        self._thread.join()

    @contextmanager
    def held(self):
        """All that was sent is in the topic, and nothing more comes by itself."""
        with self._lock:
            self._flush()
            yield
            self._flush()

    def put(self, counts):
        """So many for each partition."""
        self._producer = self._producer or self._kafka.producer(
            on_delivery=lambda error, record: error and self._failures.append(error)
        )
        for partition, count in counts.items():
            for value in self.values(count):
                self._producer.produce(self.source, value, partition=partition)

    def values(self, count, *, aborted=False):
        with self._lock:
            documents = self._writer.feed(count, range(8))
            self.sent += [] if aborted else [document["id"] for document in documents]
        return encoded(documents)

    def answers(self):
        """Each id's answers, with those of output topics that are gone."""
        found = defaultdict(list)
        for record in [*self._deleted, *self._kafka.consume(self.out)]:
            found[record.key().decode()].append(record.value())
        return found

    def delete_output(self):
        self._deleted += self._kafka.consume(self.out)
        self._kafka.delete(self.out)

    def _flush(self):
        assert self._producer is None or self._producer.flush(120) == 0
        assert not self._failures
        self._producer = None  # it would not know a topic that changes

    def _feed(self):
        turn = 0
        while not self._ended.wait(_TICK_SECONDS):
            with self._lock:
                turn = (turn + 1) % self.partitions
                self.put({turn: FLOOD if self.is_flooding else 2})
