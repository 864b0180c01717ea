"""A million documents with ever-new words and subjects: python -m benchmarks.soak

The worker gets the next thousand when it has answered the last. Time per document is that of
its thousand, divided among them.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.product import print_table
from tests.servers.redis import Redis
from tests.support.command import Service
from tests.support.texts import Writer, word

DOCUMENTS, STEP = 1_000_000, 1000


def requests() -> Iterator[bytes]:
    """Twenty subjects at a time, a new one every 2,000 documents, and a new word in each."""
    writer = Writer(length=30)
    for first in range(0, DOCUMENTS, STEP):
        subjects = range(first // 2000, first // 2000 + 20)
        numbered = enumerate(writer.feed(STEP, subjects), 10**6 + first)
        yield json.dumps([f"{row['text']} {word(number)}" for number, row in numbered]).encode()


def main() -> None:
    bodies, samples = list(requests()), []
    with (
        tempfile.TemporaryDirectory() as folder,
        Redis(Path(folder)) as redis,
        Service("run", "--state", redis.url, "--http", "127.0.0.1:0") as service,
        service.client(headers={"Content-Type": "application/json"}) as client,
    ):
        store, worker = redis.client(), psutil.Process(service.process.pid)
        for body in bodies:
            started = time.perf_counter()
            client.post("/api/documents", content=body).raise_for_status()
            micros = (time.perf_counter() - started) / STEP * 1e6
            sizes = worker.memory_info().rss, store.info("memory")["used_memory"]
            samples.append((*np.divide(sizes, 2**20), micros))
    rows = (
        [number, *np.rint([*part[:, :2].max(0), *np.percentile(part[:, 2], [50, 99])]).astype(int)]
        for number, part in enumerate(np.array_split(np.array(samples), 10), 1)
    )
    print_table(["Tenth", "Worker (MB)", "Redis (MB)", "µs a document, p50", "p99"], rows)


if __name__ == "__main__":
    main()
