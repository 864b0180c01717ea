"""What can strike a storm. Each fault lasts until the workers have met it."""

import re
import signal
import time
from contextlib import contextmanager
from functools import partial

from tests.faults import worker as traps
from tests.faults.storm import WORKERS, assignments
from tests.faults.traffic import FLOOD, PARTITIONS

COMMIT_STEPS = ("append", "produce", "check_deliveries", "commit_offsets", "clear_outbox", "count")


def kill_at(step, storm):
    storm.remove(_spring(storm, step, "SIGKILL"), -signal.SIGKILL)
    storm.add_workers()


def freeze_at(step, storm):
    """It wakes only when the others own, and have gone on with, all that it held."""
    # Or what the others logged at an earlier takeover would be taken for this one's.
    storm.wait(
        lambda: _read_all(storm) and not any(_read_all(storm, but=w) for w in storm.workers),
        "the sharing",
    )
    worker = _spring(storm, step, "SIGSTOP")
    storm.wait(lambda: worker.is_frozen, "the stop")
    storm.wait(lambda: _read_all(storm, but=worker), "the takeover")
    storm.await_progress()
    before = assignments(worker)
    worker.signal(signal.SIGCONT)
    storm.wait(lambda: assignments(worker) != before, "the return")


def add_and_remove_worker(storm):
    storm.add_workers()
    storm.remove(storm.random.choice(storm.workers))


def restart_redis(storm):
    storm.redis.kill()
    time.sleep(storm.random.random() / 2)
    storm.redis.start()
    storm.await_progress()


def lose_redis_replies(storm):
    storm.proxy.to_lose += 10
    storm.wait(lambda: storm.proxy.to_lose <= 0, "the lost replies")


def fill_redis(storm):
    with _until_logged(storm, "is full"):
        storm.redis.call("CONFIG", "SET", "maxmemory", 1)
    storm.redis.call("CONFIG", "SET", "maxmemory", 0)
    storm.await_progress()


def fail_over_redis(storm):
    """The workers' connections stay open, to what is now a replica."""
    _await_replica(storm)
    storm.redis.hand_over(storm.replica)
    _swap(storm)


def lose_redis_primary(storm):
    """With a replica that has every write, as those that it lacked would not be learnt."""
    _await_replica(storm)
    storm.redis.call("CLIENT", "PAUSE", 60_000, "WRITE")
    storm.replica.catch_up(storm.redis)
    storm.redis.kill()
    storm.replica.call("REPLICAOF", "NO", "ONE")
    _swap(storm)
    storm.replica.start().follow(storm.redis)


def restart_broker(storm):
    """One of several is down until the work has moved to the others."""
    broker = storm.random.choice(storm.kafka.brokers)
    broker.kill()
    if len(storm.kafka.brokers) > 1:
        _await_all_partitions(storm)
        with storm.traffic.held():  # its start needs the processor
            broker.start()
    else:
        broker.start()
    storm.wait(lambda: storm.kafka.is_whole(storm.traffic.source), "the broker's return")
    storm.await_progress()


def pause_broker(storm):
    """Its connections stay open. One of several wakes to find that it leads nothing."""
    broker = storm.random.choice(storm.kafka.brokers)
    with broker.paused():
        time.sleep(3 if len(storm.kafka.brokers) > 1 else 1)
    storm.wait(lambda: storm.kafka.is_whole(storm.traffic.source), "the broker's return")
    storm.await_progress()


def add_partition(storm):
    traffic = storm.traffic
    with traffic.held():
        storm.kafka.grow(traffic.source, traffic.partitions + 1)
        traffic.partitions += 1
    storm.wait(lambda: _read_all(storm), "the new partition's owner")


def recreate_input_in_a_stall(storm):
    with _recreated_input(storm):
        for worker in storm.workers:
            worker.signal(signal.SIGSTOP)
        storm.wait(lambda: all(worker.is_frozen for worker in storm.workers), "the stop")
    for worker in storm.workers:
        worker.signal(signal.SIGCONT)
    storm.await_progress()


def recreate_input(storm):
    with _recreated_input(storm):
        pass
    storm.await_progress()


def recreate_output(storm):
    """With another number of partitions, while answers are waiting to go to it."""
    traffic = storm.traffic
    with traffic.held():
        storm.await_commits()
        storm.kafka.await_transactions(traffic.out)
        count = len(storm.kafka.partitions(traffic.out))
        traffic.delete_output()
    time.sleep(storm.random.random())
    storm.kafka.topic(storm.random.randrange(1, count) if count > 1 else PARTITIONS, traffic.out)
    storm.await_progress()


def shrink_output_messages(storm):
    """The topic refuses the batches that the workers have been making."""
    traffic = storm.traffic
    storm.kafka.configure(traffic.out, "max.message.bytes", 1000)
    with traffic.held():
        traffic.put(dict.fromkeys(range(traffic.partitions), FLOOD // 3))
    storm.await_progress()
    storm.kafka.configure(traffic.out, "max.message.bytes", 1_000_000)


def expire_after_transactions(storm):
    """Markers and aborted records end the input, and retention removes them before a restart."""
    traffic = storm.traffic
    with traffic.held():
        ends = storm.random.sample(["commit", "abort"], 2)
        values = [traffic.values(20, aborted=end == "abort") for end in ends]
        storm.kafka.transact(traffic.source, *zip(ends, values, strict=True))
        storm.kafka.await_transactions(traffic.source)
        storm.kafka.expire(traffic.source, storm.await_commits())
        add_and_remove_worker(storm)


FAULTS = {
    **{f"kill_at_{step}": partial(kill_at, step) for step in (*COMMIT_STEPS, "read_ahead")},
    **{f"freeze_at_{s}": partial(freeze_at, s) for s in ("read_ahead", "append", "commit_offsets")},
    **{
        fault.__name__: fault
        for fault in (
            add_and_remove_worker,
            restart_redis,
            lose_redis_replies,
            fill_redis,
            fail_over_redis,
            lose_redis_primary,
            restart_broker,
            pause_broker,
            add_partition,
            recreate_input,
            recreate_input_in_a_stall,
            recreate_output,
            shrink_output_messages,
            expire_after_transactions,
        )
    },
}


def _spring(storm, step, signal_name):
    worker = storm.random.choice(storm.workers)
    # Reading ahead takes a backlog, and its second turn has an earlier batch in hand.
    is_backlog = step == "read_ahead"
    traps.arm(worker.trap, step, signal_name, passes=int(is_backlog))

    def is_sprung():
        storm.traffic.is_flooding = is_backlog and _read_all(storm)
        return not worker.trap.exists()

    storm.wait(is_sprung, step)
    storm.traffic.is_flooding = False
    return worker


def _read_all(storm, but=None):
    latest = [line for w in storm.workers if w is not but for line in assignments(w)[-1:]]
    return len(set(re.findall(r"kafka:[^,]+", ",".join(latest)))) == storm.traffic.partitions


def _await_all_partitions(storm):
    with storm.traffic.held():
        storm.traffic.put(dict.fromkeys(range(storm.traffic.partitions), 1))
    with storm.traffic.held():
        storm.await_commits()


@contextmanager
def _until_logged(storm, text):
    def count():
        return sum(worker.log.count(text) for worker in storm.workers)

    before = count()
    yield
    storm.wait(lambda: count() >= before + WORKERS - 1, text)


def _await_replica(storm):
    """After it has copied the primary, it has nothing on disk until its file is written."""
    replica = storm.replica
    replica.catch_up(storm.redis)
    busy = ("aof_rewrite_in_progress", "aof_rewrite_scheduled")
    storm.wait(lambda: not any(map(replica.info, busy)), "the replica's file")


def _swap(storm):
    storm.redis, storm.replica = storm.replica, storm.redis
    storm.proxy.port = storm.redis.port
    storm.await_progress()


@contextmanager
def _recreated_input(storm):
    """Once all is answered. Each partition gets more records than its old offset, or fewer."""
    traffic = storm.traffic
    with traffic.held():
        ends = storm.await_commits()
        yield
        storm.kafka.delete(traffic.source)
        storm.kafka.topic(PARTITIONS, traffic.source)
        traffic.partitions = PARTITIONS
        more = storm.random.sample(range(PARTITIONS), 2)
        traffic.put({n: ends[n] + 5 if n in more else 5 for n in range(PARTITIONS)})
