"""A pipeline on the real servers."""

import json

import pytest
from confluent_kafka import Consumer, TopicPartition

from tests.servers.process import wait_for
from tests.support.texts import encoded

MORTAL = ["--kafka", "session_timeout_ms=2000", "--kafka", "heartbeat_interval_ms=200"]
"""For a worker that is killed. Another would lose its place whenever the machine is busy."""
in_both_modes = pytest.mark.parametrize(
    "mode", [[], ["--exactly-once"]], ids=["plain", "exactly_once"]
)


class Line:
    """One pipeline's topics, and the command that runs it."""

    def __init__(self, nursery, kafka, redis, group):
        self._nursery, self.kafka, self.group = nursery, kafka, group
        self.source, self.out = kafka.topic(), kafka.topic(2)
        self.options = ["--out", kafka.url(self.out), "--state", redis.url, "--group", group]

    @property
    def command(self):
        return ["run", self.kafka.url(self.source), *self.options]

    def put(self, documents):
        self.kafka.produce(self.source, encoded(documents))

    def start(self, *more, **options):
        return self._nursery.start(*self.command, *more, **options)

    def drain(self, *more, **options):
        return self._nursery.run(*self.command, "--until-idle", *more, **options)

    def crash(self, step):
        with self.start(*MORTAL, trap=(step, "SIGKILL")) as service:
            assert service.wait() == -9

    def answers(self):
        return [json.loads(record.value()) for record in self.kafka.consume(self.out)]

    def await_answers(self, count):
        return wait_for(lambda: len(found := self.answers()) >= count and found, "answers")

    def await_commit(self, offset):
        def is_there():
            return self.kafka.committed(self.group, self.source) == {0: offset}

        wait_for(is_there, f"a commit at {offset}")

    def move_offset(self, offset):
        consumer = Consumer({"bootstrap.servers": self.kafka.address, "group.id": self.group})
        consumer.commit(offsets=[TopicPartition(self.source, 0, offset)], asynchronous=False)
        consumer.close()


def ids(items):
    return sorted(item["id"] for item in items)
