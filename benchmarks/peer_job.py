"""A peer on the product's job, from reading the file to writing the answers.

python -m benchmarks.peer_job PEER K FILE OUT
"""

import itertools
import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from benchmarks import peers

STREAM_BATCH = 2000
"""Far quicker than the 200 that suits its quality."""


def clusters(peer: str, k: int, texts: Iterator[str]) -> Iterable[Any]:
    batches = iter(lambda: list(itertools.islice(texts, STREAM_BATCH)), [])
    if peer == "textclust":
        return peers.textclust(texts)
    if peer == "encoder":
        from cdc_stream.service.vectors.encoder import Encoder
        from cdc_stream.settings import DEFAULT_ENCODER

        return Encoder(DEFAULT_ENCODER).encode(list(texts)).argmax(axis=1)
    if peer == "sib":
        return peers.sib_batch(list(texts), k, 0)
    if peer == "paper":
        return peers.sparse_paper(list(texts), k)
    embed = peers.minilm_embedder(1) if peer == "minilm" else peers.hashing_vectorizer().transform
    return itertools.chain.from_iterable(peers.minibatch_kmeans(map(embed, batches), k, 0))


def main(peer: str, k: str, source: str, target: str) -> None:
    with open(source, "rb") as lines, open(target, "w") as out:
        rows, again = itertools.tee(map(json.loads, lines))
        found = clusters(peer, int(k), (row["text"] for row in rows))
        for cluster, row in zip(found, again, strict=True):
            out.write(f'{{"id":{json.dumps(row["id"])},"cluster":{cluster}}}\n')


if __name__ == "__main__":
    main(*sys.argv[1:])
