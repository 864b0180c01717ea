"""Three workers on a live feed, with a Redis and its replica, and what became of the documents."""

import random
import re
import signal
import time
from collections import Counter
from dataclasses import dataclass

from tests.faults.traffic import Traffic
from tests.servers.process import wait_for
from tests.servers.proxy import LossyProxy
from tests.support.state import logged_ids

WORKERS = 3
_OPTIONS = (
    "--window 2000000 --stuck-seconds 40 --kafka session_timeout_ms=1500"
    " --kafka heartbeat_interval_ms=200 --kafka max_poll_interval_ms=15000"
    " --kafka transaction_timeout_ms=3000 --kafka metadata_max_age_ms=1000"
    " --kafka retry_backoff_ms=30 --kafka reconnect_backoff_max_ms=500"
    " --kafka fetch_max_wait_ms=250"
).split()
_PATIENCE_SECONDS = 90


@dataclass
class Outcome:
    sent: int
    unanswered: set
    never_sent: set
    counted_twice: set
    uncounted: set
    repeated: set
    differing: set
    check_code: int


def assignments(worker):
    return re.findall(r"info: reading (kafka.*|no partition)", worker.log)


class Storm:
    def __init__(self, kafka, start_redis, nursery, seed, options=(), env=None):
        self.kafka, self.random, self._nursery = kafka, random.Random(seed), nursery
        # Each write is in the file before its reply, so killing the process loses none.
        durable = ("--appendonly", "yes", "--appendfsync", "no")
        self.redis, self.replica = start_redis(*durable), start_redis(*durable)
        self.replica.follow(self.redis)
        self.proxy = LossyProxy(self.redis.port)
        self.traffic = traffic = Traffic(kafka, seed)
        self._arguments = ["run", kafka.url(traffic.source), "--out", kafka.url(traffic.out)]
        self._arguments += ["--state", self.proxy.url, "--group", traffic.source]
        self._arguments += [*_OPTIONS, "--warm-up", self.random.choice([20, 10_000]), *options]
        self._env = {"MAX_BATCH": "20", **(env or {})}
        self.workers, self._started, self.hung = [], [], 0

    def __enter__(self):
        self.add_workers(WORKERS)
        self.await_progress()
        return self

    def __exit__(self, failure, *details):
        self.traffic.end()
        for worker in self.workers if failure else ():
            log = worker.log
            worker.signal(signal.SIGUSR1)  # it then says where its threads are
            time.sleep(0.5)
            print(
                f"{worker.folder}, frozen: {worker.is_frozen}",
                log[-1500:],
                worker.log[len(log) :],
                sep="\n",
            )
        for worker in self._started:
            worker.signal(signal.SIGKILL)
        self.proxy.__exit__()
        self.redis.kill()
        self.replica.kill()
        if not failure:  # or the brokers would have more to copy and to recover with each round
            self.kafka.delete(self.traffic.source, f"{self.traffic.source}.dead-letters")
            self.kafka.delete(self.traffic.out)
        for worker in self._started:
            assert "Traceback" not in worker.log, worker.log

    def add_workers(self, count=1):
        added = [self._start(self._arguments) for _ in range(count)]
        self.workers += added
        self.wait(lambda: all(assignments(w) or w.code for w in added), "the joining")

    def remove(self, worker, code=0):
        self.workers.remove(worker)
        if code == 0:
            worker.signal(signal.SIGTERM)
        assert worker.wait() == code or self._has_hung(worker), worker.log[-2000:]

    def await_progress(self):
        def last():
            return int(self.redis.call("HGET", "cdc:{default}:head", "last") or 0)

        before = last()
        self.wait(lambda: last() > before + 3, "work")

    def await_commits(self):
        """Of all that the input holds, which it returns the ends of. The traffic must be held."""
        source = self.traffic.source
        ends = self.kafka.ends(source)
        wanted = {(partition, end) for partition, end in ends.items() if end}
        self.wait(lambda: wanted <= self.kafka.committed(source, source).items(), "the commits")
        return ends

    def wait(self, condition, what):
        """Meanwhile a worker that gave up on a hung transaction is restarted, as it would be."""

        def supervised():
            if found := condition():
                return found
            for worker in [worker for worker in self.workers if worker.code is not None]:
                assert self._has_hung(worker), worker.log[-2000:]
                self.workers.remove(worker)
                self.workers.append(self._start(self._arguments))
            return False

        return wait_for(supervised, what, _PATIENCE_SECONDS)

    def outcome(self):
        self.traffic.end()
        with self.traffic.held():
            self.await_commits()
        for worker in self.workers:
            worker.signal(signal.SIGTERM)
        assert [worker.wait() for worker in self.workers] == [0] * WORKERS
        # Whatever would come again after a restart is made to come now.
        last = self._start([*self._arguments, "--until-idle"])
        assert last.wait() == 0, last.log
        sent = set(self.traffic.sent)
        self.kafka.await_transactions(self.traffic.out)
        answers, counted = self.traffic.answers(), Counter(logged_ids(self.redis.url))
        return Outcome(
            sent=len(sent),
            unanswered=sent - set(answers),
            never_sent={*answers, *counted} - sent,
            counted_twice={name for name, count in counted.items() if count > 1},
            uncounted=sent - set(counted),
            repeated={name for name, copies in answers.items() if len(copies) > 1},
            differing={name for name, copies in answers.items() if len(set(copies)) > 1},
            check_code=self._start(["check", "--state", self.redis.url]).wait(),
        )

    def _start(self, arguments):
        self._started.append(self._nursery.start(*arguments, env=self._env))
        return self._started[-1]

    def _has_hung(self, worker):
        has_hung = worker.code == 1 and "--stuck-seconds" in worker.log
        self.hung += has_hung
        return has_hung
