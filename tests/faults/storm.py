"""Three workers on six partitions, and the faults that can strike them."""

import itertools
import json
import random
import re
import signal
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

import psutil

from tests.faults import worker
from tests.servers.process import wait_for
from tests.servers.proxy import LossyProxy
from tests.support.command import Service, cdc
from tests.support.state import logged_ids
from tests.support.texts import Writer

WORKERS, PARTITIONS = 3, 6
COMMIT_STEPS = ("append", "produce", "check_deliveries", "commit_offsets", "clear_outbox", "count")
FAULTS = [
    *(("kill_at", step) for step in COMMIT_STEPS),
    ("kill_at", "read_ahead"),
    ("freeze_at", "read_ahead"),
    ("freeze_at", "append"),
    ("freeze_at", "commit_offsets"),
    ("add_and_remove_worker",),
    ("restart_redis",),
    ("restart_broker",),
    ("lose_redis_replies",),
]
_OPTIONS = (
    "--window 2000000 --kafka session_timeout_ms=2000 --kafka heartbeat_interval_ms=200"
    " --kafka transaction_timeout_ms=5000 --kafka max_poll_interval_ms=15000 --stuck-seconds 40"
).split()


@dataclass
class Outcome:
    sent: int
    unanswered: set
    counted_twice: set
    uncounted: set
    repeated: set
    differing: set
    check_code: int


def _assignments(service):
    return re.findall(r"info: reading (.*)", service.log)


class Storm:
    def __init__(self, kafka, redis, folder, seed, options=(), env=None):
        self.kafka, self.redis, self.random = kafka, redis, random.Random(seed)
        self._stack = ExitStack()
        self._proxy = self._stack.enter_context(LossyProxy(redis.port))
        self._source, self._out = kafka.topic(PARTITIONS), kafka.topic(PARTITIONS)
        self._arguments = ["run", kafka.url(self._source), "--out", kafka.url(self._out)]
        self._arguments += [
            "--state",
            self._proxy.url,
            "--group",
            self._source,
            *_OPTIONS,
            *options,
        ]
        self._traps = (folder / f"trap{number}" for number in itertools.count())
        self._env, self._workers = env, {}
        self._sent, self._calm, self._flooding = [], threading.Event(), False
        self._feeder = threading.Thread(target=self._feed, args=(Writer(seed),), daemon=True)

    def __enter__(self):
        self._feeder.start()
        for _ in range(WORKERS):
            self._add_worker()
        return self

    def __exit__(self, *details):
        self._calm.set()
        self._stack.__exit__(*details)

    def strike(self, name, *arguments):
        getattr(self, f"_{name}")(*arguments)
        ended = [service.log for service in self._workers if service.process.poll() is not None]
        assert not ended, ended[0][-2000:]

    def outcome(self):
        self._calm.set()
        self._feeder.join()
        answers, consumer = defaultdict(list), self.kafka.consumer(self._out)
        deadline = time.monotonic() + 90
        while len(answers) < len(self._sent) and time.monotonic() < deadline:
            for record in consumer.consume(5000, 0.2):
                if not record.error():
                    answers[record.key()].append(record)
        consumer.close()
        for service in self._workers:
            service.process.terminate()
        assert [service.process.wait(60) for service in self._workers] == [0] * WORKERS
        # Whatever is still uncommitted would come again, so it is made to come now.
        cdc(*self._arguments, "--until-idle")
        answers.clear()
        for record in self.kafka.consume(self._out):
            answers[json.loads(record.value())["id"]].append(record.value())
        counted = Counter(logged_ids(self.redis.url))
        return Outcome(
            sent=len(self._sent),
            unanswered=set(self._sent) - set(answers),
            counted_twice={name for name, count in counted.items() if count > 1},
            uncounted=set(self._sent) - set(counted),
            repeated={name for name, copies in answers.items() if len(copies) > 1},
            differing={name for name, copies in answers.items() if len(set(copies)) > 1},
            check_code=cdc("check", "--state", self.redis.url, code=None).code,
        )

    def _feed(self, writer):
        producer = self.kafka.producer()
        while not self._calm.wait(0.25):
            count = (300 if self._flooding else 2) * PARTITIONS
            for number, document in enumerate(writer.feed(count, range(8))):
                producer.produce(self._source, json.dumps(document), partition=number % PARTITIONS)
                self._sent.append(document["id"])
        assert producer.flush(120) == 0

    def _add_worker(self):
        trap = next(self._traps)
        service = Service(*self._arguments, env=self._env, command=worker.command(trap))
        self._workers[self._stack.enter_context(service)] = trap
        service.logged("reading kafka")

    def _spring(self, step, signal_name):
        service = self.random.choice(list(self._workers))
        trap = self._workers[service]
        # Reading ahead takes a backlog, and its second turn has an earlier batch in hand.
        self._flooding = step == "read_ahead"
        worker.arm(trap, step, signal_name, passes=int(self._flooding))
        wait_for(lambda: not trap.exists() or service.process.poll() is not None, step, 120)
        self._flooding = False
        return service

    def _kill_at(self, step):
        service = self._spring(step, "SIGKILL")
        assert service.process.wait(30) == -signal.SIGKILL, service.log[-2000:]
        del self._workers[service]
        self._add_worker()

    def _freeze_at(self, step):
        """It wakes only when the others own, and have gone on with, all that it held."""
        service = self._spring(step, "SIGSTOP")
        wait_for(lambda: psutil.Process(service.process.pid).status() == "stopped", "the stop")

        def read_by_others():
            latest = [_assignments(other)[-1] for other in self._workers if other is not service]
            return set(re.findall(r"kafka:[^,]+", ",".join(latest)))

        self._await(lambda: len(read_by_others()) == PARTITIONS, "the takeover")
        self._await_progress()
        before = _assignments(service)
        service.process.send_signal(signal.SIGCONT)
        self._await(lambda: _assignments(service) != before, "the return")

    def _add_and_remove_worker(self):
        self._add_worker()
        service = self.random.choice(list(self._workers))
        assert service.stop() == 0, service.log[-2000:]
        del self._workers[service]

    def _restart_redis(self):
        self.redis.kill()
        time.sleep(self.random.random())
        self.redis.start()
        self._await_progress()

    def _restart_broker(self):
        self.kafka.kill()
        self.kafka.start()
        self._await_progress()

    def _lose_redis_replies(self):
        self._proxy.to_lose += 10
        wait_for(lambda: self._proxy.to_lose <= 0, "the lost replies")

    def _await_progress(self):
        client = self.redis.client()
        before = int(client.hget("cdc:{default}:head", "last") or 0)
        self._await(
            lambda: int(client.hget("cdc:{default}:head", "last") or 0) > before + 3, "work"
        )

    def _await(self, condition, what):
        """Meanwhile a worker that gave up on a hung transaction is restarted, as it would be."""

        def supervised():
            for service in list(self._workers):
                if service.process.poll() == 1 and "--stuck-seconds" in service.log:
                    print("restarting a worker whose transaction hung")
                    del self._workers[service]
                    self._add_worker()
            return condition()

        wait_for(supervised, what, 180)
