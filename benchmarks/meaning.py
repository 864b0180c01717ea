"""With vectors, beside BERTopic and EVoC: python -m benchmarks.meaning CORPORA_FOLDER [--peers]

Each corpus is encoded once, as `--meaning` does it. Every system gets those vectors.
"""

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi

from benchmarks import peers
from benchmarks.corpora import Corpus, load
from benchmarks.product import print_table, write_rows
from benchmarks.quality import SEEDS, SUBJECTS, WITH_FOREIGN, columns
from cdc_stream.service.vectors.source import VectorSource
from cdc_stream.settings import DEFAULT_ENCODER

CACHE = Path(".cache/vectors")


def vectors_of(corpus: Corpus) -> np.ndarray:
    CACHE.mkdir(parents=True, exist_ok=True)
    if not (path := CACHE / f"{corpus.name}.npy").exists():
        np.save(path, VectorSource(DEFAULT_ENCODER).encode(corpus.texts))
    return np.load(path)


def product(corpus: Corpus) -> Iterator[str]:
    pairs = zip(corpus.texts, vectors_of(corpus).tolist(), strict=True)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        path = write_rows(Path(folder, "in.jsonl"), ({"text": t, "v": v} for t, v in pairs))
        for command, count in ("run", corpus.k), ("batch", corpus.k), ("batch", "auto"):
            options = command, path, "--vector-field", "v", "--clusters", count, "--seed"
            runs = [job.result() for job in [pool.submit(columns, *options, s) for s in SEEDS]]
            levels = ("cluster", "theme")[: 1 + (count == "auto")]
            yield f"{max(mean(nmi(corpus.labels, r[own]) for r in runs) for own in levels):.3f}"


def rivals(corpus: Corpus) -> Iterator[str]:
    vectors = vectors_of(corpus).astype(np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    yield f"{nmi(corpus.labels, peers.bertopic(corpus.texts, vectors)):.3f}"
    yield f"{max(nmi(corpus.labels, layer) for layer in peers.evoc_layers(vectors, 0)):.3f}"


if __name__ == "__main__":
    names, measure = WITH_FOREIGN, product
    header = ["First answers, K", "Settled, K", "Settled, auto"]
    if "--peers" in sys.argv:
        names, measure, header = SUBJECTS, rivals, ["BERTopic", "EVoC"]
    rows = ([f"`{name}`", *measure(load(Path(sys.argv[1]), name))] for name in names)
    print_table(["Corpus", *header], rows)
