"""Labelled corpora: gzipped JSON Lines with `id`, `text` and `label`, in stream order."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path
    texts: list[str]
    labels: list[str]

    @property
    def k(self) -> int:
        return len(set(self.labels))

    @property
    def rows(self) -> list[dict[str, str]]:
        pairs = enumerate(zip(self.texts, self.labels, strict=True))
        return [{"id": str(n), "text": text, "label": label} for n, (text, label) in pairs]


def load(folder: Path, name: str) -> Corpus:
    path = folder / f"{name}.jsonl.gz"
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return Corpus(name, path, [row["text"] for row in rows], [row["label"] for row in rows])
