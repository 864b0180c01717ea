"""A pipeline on the real servers."""

import json

from confluent_kafka import Consumer, TopicPartition

from tests.faults import worker
from tests.servers.process import wait_for
from tests.support.command import Service, cdc
from tests.support.texts import encoded

QUICK = ["--kafka", "session_timeout_ms=2000", "--kafka", "heartbeat_interval_ms=200"]


class Line:
    """One pipeline's topics, and the command that runs it."""

    def __init__(self, kafka, redis, group):
        self.kafka, self.group = kafka, group
        self.source, self.out = kafka.topic(), kafka.topic(2)
        self.options = [
            "--out",
            kafka.url(self.out),
            "--state",
            redis.url,
            "--group",
            group,
            *QUICK,
        ]

    @property
    def command(self):
        return ["run", self.kafka.url(self.source), *self.options]

    def put(self, documents):
        self.kafka.produce(self.source, encoded(documents))

    def drain(self, *more, **options):
        return cdc(*self.command, "--until-idle", *more, **options)

    def crash(self, trap, step):
        worker.arm(trap, step, "SIGKILL")
        with Service(*self.command, command=worker.command(trap)) as service:
            assert service.process.wait(60) == -9

    def answers(self):
        return [json.loads(record.value()) for record in self.kafka.consume(self.out)]

    def await_answers(self, count):
        return wait_for(lambda: len(found := self.answers()) >= count and found, "answers")

    def move_offset(self, offset):
        consumer = Consumer({"bootstrap.servers": self.kafka.address, "group.id": self.group})
        consumer.commit(offsets=[TopicPartition(self.source, 0, offset)], asynchronous=False)
        consumer.close()


def ids(items):
    return sorted(item["id"] for item in items)
