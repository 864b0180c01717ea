"""Ten million documents with ever-new words and subjects: python -m benchmarks.soak [DOCUMENTS]

The worker gets the next thousand when it has answered the last. Time per document is that of
its thousand, divided among them.
"""

import functools
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.product import print_table
from tests.servers.redis import Redis
from tests.support.command import Service
from tests.support.texts import word

STEP, DISTURBED_EVERY, LENGTH = 1000, 200_000, 30


def requests(documents: int) -> Iterator[bytes]:
    """Twenty subjects at a time, a new one every 2,000 documents, and a new word in each."""
    random, spelt = np.random.default_rng(0), functools.lru_cache(20_000)(word)
    for first in range(0, documents, STEP):
        subjects = first // 2000 + random.integers(20, size=(STEP, 1))
        common, own = (size ** random.random((STEP, LENGTH)) for size in (1500, 150))
        numbers = np.where(random.random(own.shape) < 0.4, 1500 + 150 * subjects + own, common)
        rows = enumerate(numbers.astype(int).tolist(), first)
        yield json.dumps([f"{' '.join(map(spelt, row))} new{at}" for at, row in rows]).encode()


def disturb(client: httpx.Client, answers: list[dict[str, Any]]) -> None:
    """A merge, a move, a rename and an erasure."""
    one, other = [own for own in dict.fromkeys(a["cluster"] for a in answers) if own][:2]
    for edit in {"merge": other}, {"take": [answers[-1]["id"]]}, {"name": f"Like {one}"}:
        client.patch(f"/api/clusters/{one}", json=edit).raise_for_status()
    client.post("/api/erase", json={"documents": [answers[0]["id"]]}).raise_for_status()


def main(documents: int) -> None:
    samples = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Redis(Path(folder)) as redis,
        Service(
            "run", "--state", redis.url, "--http", "127.0.0.1:0", "--revisions", f"{folder}/revised"
        ) as service,
        service.client(headers={"Content-Type": "application/json"}) as client,
    ):
        store, worker = redis.client(), psutil.Process(service.process.pid)
        for number, body in enumerate(requests(documents), 1):
            started = time.perf_counter()
            reply = client.post("/api/documents", content=body).raise_for_status()
            micros = (time.perf_counter() - started) / STEP * 1e6
            sizes = worker.memory_info().rss, store.info("memory")["used_memory"]
            samples.append((*np.divide(sizes, 2**20), micros))
            if number * STEP % DISTURBED_EVERY == 0:
                disturb(client, reply.json())
    rows = (
        [number, *np.rint([*part[:, :2].max(0), *np.percentile(part[:, 2], [50, 99])]).astype(int)]
        for number, part in enumerate(np.array_split(np.array(samples), 10), 1)
    )
    print_table(["Tenth", "Worker (MB)", "Redis (MB)", "µs a document, p50", "p99"], rows)


if __name__ == "__main__":
    main(int([*sys.argv[1:], 10_000_000][0]))
