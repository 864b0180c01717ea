"""On a real broker and a real Redis. Held load: python -m benchmarks.live CORPORA_FOLDER"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.inputs import input_file
from benchmarks.product import print_table
from benchmarks.timing import Timing
from tests.servers.kafka import Kafka
from tests.servers.redis import Redis
from tests.support.command import COMMAND, Service

LATENCY_SECONDS = 60


@contextmanager
def servers() -> Iterator[tuple[Kafka, Redis]]:
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        stamped = {"log.message.timestamp.type": "LogAppendTime"}
        durable = ("--appendonly", "yes")
        with Kafka(Path(one), settings=stamped) as kafka, Redis(Path(other), *durable) as redis:
            yield kafka, redis


def product(kafka: Kafka, redis: Redis, source: str, out: str) -> list[str]:
    state = ["--state", redis.url, "--namespace", out, "--group", out]
    return [*COMMAND, "run", kafka.url(source), "--out", kafka.url(out), *state, "--quiet"]


def copy_loop(kafka: Kafka, source: str, out: str, count: int) -> list[str]:
    return [sys.executable, "-m", "benchmarks.copy_loop", kafka.address, source, out, str(count)]


def latencies(kafka: Kafka, redis: Redis | None, lines: list[bytes], rate: int) -> np.ndarray:
    """Milliseconds from each record's arrival at the broker to its answer's, at a steady rate."""
    source, out, producer = kafka.topic(), kafka.topic(), kafka.producer()
    command = product(kafka, redis, source, out) if redis else copy_loop(kafka, source, out, 2**60)
    with Service(command=command):
        time.sleep(5)
        started, sent = time.monotonic(), 0
        while sent < len(lines):
            due = int((time.monotonic() - started) * rate)
            for line in lines[sent:due]:
                producer.produce(source, line)
            sent = due
            producer.poll(0)  # or its delivery reports fill its queue
            time.sleep(0.002)
        producer.flush()
        time.sleep(3)
    arrived, answered = ([r.timestamp()[1] for r in kafka.consume(t)] for t in (source, out))
    if len(answered) < len(lines):
        raise SystemExit(f"it fell behind: {len(answered):,} answers to {len(lines):,} documents")
    return np.subtract(answered, arrived)


def against_a_copy_loop(corpora: Path, runs: int) -> Iterator[list[object]]:
    lines = input_file(corpora, "arxiv").read_bytes().splitlines()
    with servers() as (kafka, redis):
        source, ours, theirs = kafka.topic(), Timing(), Timing()
        kafka.produce(source, lines)
        for _ in range(runs):
            ours.add([*product(kafka, redis, source, kafka.topic()), "--until-idle"])
            theirs.add(copy_loop(kafka, source, kafka.topic(), len(lines)))
            redis.client().flushall()
        ratio = f"**{theirs.median / ours.median:.2f}×**"
        yield ["Kafka → Redis → Kafka, `arxiv`", "copy loop", ours, theirs, ratio]
        paced = lines[: 1000 * LATENCY_SECONDS]
        found = [np.percentile(latencies(kafka, r, paced, 1000), [50, 99]) for r in (redis, None)]
        cells = ["p50 {:.0f} ms, p99 {:.0f} ms".format(*pair) for pair in found]
        gap = f"**{found[0][1] - found[1][1]:+.0f} ms**"
        yield ["Latency at 1,000 `arxiv` documents a second", "copy loop", *cells, gap]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--rate", type=int, default=5000)
    parser.add_argument("--minutes", type=int, default=5)
    arguments = parser.parse_args()
    count = arguments.rate * arguments.minutes * 60
    lines = input_file(arguments.corpora, "short", 900_000).read_bytes().splitlines()
    with servers() as (kafka, redis):
        found = latencies(kafka, redis, (lines * (count // len(lines) + 1))[:count], arguments.rate)
    minutes = enumerate(np.array_split(found, arguments.minutes), 1)
    rows = ([number, *np.percentile(part, [50, 99, 100]).astype(int)] for number, part in minutes)
    print_table(["Minute", "Lag, p50 (ms)", "p99", "Largest"], rows)


if __name__ == "__main__":
    main()
