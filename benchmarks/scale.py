"""CPU a document with one, two and four workers: python -m benchmarks.scale CORPORA_FOLDER

Each case has a topic of four partitions. A first lot of documents is not counted.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

import psutil
from sklearn.metrics import normalized_mutual_info_score as nmi

from benchmarks.corpora import load
from benchmarks.inputs import input_file
from benchmarks.live import servers
from benchmarks.product import print_table
from benchmarks.quality import SEEDS, columns
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.store.manifest import read_state
from tests.servers.kafka import Kafka
from tests.servers.process import wait_for
from tests.servers.redis import Redis
from tests.support.command import Service
from tests.support.state import opened

FIRST, SHARE = 20_000, 0.05
WAYS = {"run": 1, **{f"run --learn-share {share}": share for share in (SHARE, 0.01)}, "tag": 0}


def costs(kafka: Kafka, redis: Redis, lines: list[bytes], way: str, count: int) -> list[float]:
    """Microseconds a document of the feed: all workers together, and Redis."""
    source, out = kafka.topic(4), kafka.topic()
    options = "--out", kafka.url(out), "--state", redis.url, "--group", out
    with ExitStack() as stack:
        command = *way.split(), kafka.url(source), *options
        workers = [stack.enter_context(Service(*command)) for _ in range(count)]
        for worker in workers:
            worker.logged("reading kafka")

        def spent_after(first: int, end: int) -> tuple[float, float]:
            kafka.produce(source, lines[first:end])
            wait_for(lambda: sum(kafka.ends(out).values()) >= end, "the answers", 300)
            time.sleep(1)  # for the counters, and the others' last entries
            own = sum(sum(psutil.Process(w.process.pid).cpu_times()[:2]) for w in workers)
            used = redis.client().info("cpu")
            return own, used["used_cpu_user"] + used["used_cpu_sys"]

        pairs = zip(spent_after(0, FIRST), spent_after(FIRST, len(lines)), strict=True)
        return [(after - before) / (len(lines) - FIRST) * 1e6 for before, after in pairs]


def applying(redis: Redis) -> float:
    """Microseconds for each logged document that another worker answered."""
    with opened(redis.url) as backend:
        for _ in range(2):  # the first loads the kernels
            replica = StoredReplica(*read_state(backend), with_texts=False)
            started = time.process_time()
            replica.sync()
        documents = replica.engine.seen - replica.store.head().span.trimmed
        return (time.process_time() - started) / documents * 1e6


def results(corpora: Path) -> Iterator[list[object]]:
    lines = input_file(corpora, "arxiv").read_bytes().splitlines()
    with servers() as (kafka, redis):
        for way, share in WAYS.items():
            cells = []
            for count in 1, 2, 4:
                if share:  # `tag` takes the last model
                    redis.client().flushall()
                cells.append("{:.0f}; {:.1f}".format(*costs(kafka, redis, lines, way, count)))
            yield [f"`{way}`", *cells, f"{share * applying(redis):.1f}" if share else ""]


def losses(corpora: Path) -> Iterator[list[object]]:
    for corpus in (load(corpora, name) for name in ("stackoverflow", "20ng", "arxiv")):
        options = "run", corpus.path, "--warm-up", 10_000, "--clusters", 20, "--learn-share"
        runs = (
            [columns(*options, share, "--seed", seed) for seed in SEEDS] for share in (1, SHARE)
        )
        scores = (mean(nmi(corpus.labels, run["cluster"]) for run in own) for own in runs)
        yield [f"`{corpus.name}`", *(f"{score:.3f}" for score in scores)]


if __name__ == "__main__":
    header = ["µs a document: workers; Redis", "One worker", "Two", "Four", "Applying"]
    print_table(header, results(Path(sys.argv[1])))
    print_table(["NMI", "All learnt", f"A share of {SHARE}"], losses(Path(sys.argv[1])))
