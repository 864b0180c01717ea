"""The product beside its peers: python -m benchmarks.quality CORPORA_FOLDER"""

import argparse
import functools
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics

from benchmarks import peers
from benchmarks.corpora import Corpus, load
from benchmarks.product import print_table, tag

SEEDS = (0, 1, 2)
SUBJECTS = ["bbc", "20ng", "stackoverflow", "agnews", "reuters", "banking77"]
WITH_FOREIGN = [*SUBJECTS, "de_10kgnad", "zh_thucnews"]
EVENTS = ["news_t", "tweets_t", "news", "tweet"]
LEVELS = {"cdc-stream, auto: cluster": "cluster", "cdc-stream, auto: theme": "theme"}

System = Callable[[Corpus, int], Any]
"""From a corpus and a seed to a cluster for each document."""


@functools.cache
def columns(command: str, path: Path, *options: object) -> dict[str, list[str]]:
    answers, _ = tag(command, path, *options)
    return {field: [str(a[field]) for a in answers] for field in ("cluster", "theme", "story")}


def product(command: str, field: str, *options: str, told_k: bool = True) -> System:
    def system(corpus: Corpus, seed: int) -> list[str]:
        count = corpus.k if told_k else "auto"
        return columns(command, corpus.path, "--clusters", count, "--seed", seed, *options)[field]

    return system


def products(command: str) -> dict[str, System]:
    return {
        "cdc-stream, K": product(command, "cluster"),
        **{name: product(command, field, told_k=False) for name, field in LEVELS.items()},
        "`--method paper`": product(command, "cluster", "--method", "paper"),
    }


def tables(cache: Path) -> dict[str, tuple[list[str], dict[str, System]]]:
    def cached(name: str, compute: Callable[[], Any]) -> np.ndarray:
        path = cache / f"{name}.npy"
        if not path.exists():
            np.save(path, compute())
        return np.load(path)

    def vectors(corpus: Corpus) -> np.ndarray:
        return cached(f"{corpus.name}.minilm", lambda: peers.minilm_embedder(0)(corpus.texts))

    def on_texts(peer: Callable[..., Any]) -> System:
        return lambda c, seed: cached(
            f"{c.name}.{peer.__name__}.{seed}", lambda: peer(c.texts, c.k, seed)
        )

    def textclust(corpus: Corpus, seed: int) -> np.ndarray:
        return cached(f"{corpus.name}.textclust", lambda: list(peers.textclust(corpus.texts)))

    streaming: dict[str, System] = {
        "Hashing + MiniBatchKMeans": on_texts(peers.hashing_stream),
        "MiniLM + MiniBatchKMeans": lambda c, seed: peers.kmeans_stream(vectors(c), c.k, seed),
        "TextClust": textclust,
    }
    settled: dict[str, System] = {
        **products("batch"),
        "Sequential IB": on_texts(peers.sib_batch),
        "TF-IDF k-means": on_texts(peers.tfidf_batch),
        "MiniLM + k-means": lambda c, seed: peers.minilm_batch(vectors(c), c.k, seed),
    }
    stories = {"cdc-stream": product("run", "story", told_k=False)}
    return {
        "First answers": (SUBJECTS, products("run") | streaming),
        "Settled": (WITH_FOREIGN, settled),
        "Stories": (EVENTS, stories | streaming),
    }


def scores(corpus: Corpus, clusters: Any) -> list[float]:
    table = metrics.cluster.contingency_matrix(corpus.labels, clusters)
    return [
        metrics.normalized_mutual_info_score(corpus.labels, clusters),
        metrics.adjusted_mutual_info_score(corpus.labels, clusters),
        table.max(axis=0).sum() / table.sum(),
        table.shape[1],
    ]


def rows(corpora: list[Corpus], systems: dict[str, System]) -> Iterator[list[str]]:
    def cell(means: np.ndarray) -> str:
        return "**{:.3f}** {:.2f} {:.2f} {:.0f}".format(*means)

    everything = []
    for corpus in corpora:
        means = []
        for name, system in systems.items():
            with ThreadPoolExecutor(2 if "cdc" in name or "paper" in name else 1) as pool:
                runs = pool.map(functools.partial(system, corpus), SEEDS)
                distinct = Counter(map(tuple, runs))  # adjusted MI is slow, and some runs agree
                found = [scores(corpus, clusters) for clusters in distinct]
                means.append(np.average(found, axis=0, weights=list(distinct.values())))
        if levels := [mean for name, mean in zip(systems, means, strict=True) if name in LEVELS]:
            means.insert(0, max(levels, key=lambda mean: mean[0]))
        everything.append(means)
        yield [f"`{corpus.name}`, {corpus.k}", *map(cell, means)]
    yield ["Mean", *map(cell, np.mean(everything, axis=0))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--cache", type=Path, default=Path(".cache/peers"), help="Peers' results.")
    parser.add_argument("--only", nargs="+", default=[""], help="Columns, by a part of each name.")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    print("Each cell: **NMI**, adjusted MI, purity, clusters.\n")
    for title, (names, systems) in tables(arguments.cache).items():
        print(f"### {title}\n")
        systems = {n: s for n, s in systems.items() if any(part in n for part in arguments.only)}
        corpora = [load(arguments.corpora, name) for name in names]
        better = ["cdc-stream, auto: the better"] * (LEVELS.keys() <= systems.keys())
        print_table(["Corpus, K", *better, *systems], rows(corpora, systems))


if __name__ == "__main__":
    main()
