"""Large inputs, made from the corpora."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpora import load
from benchmarks.product import Row, write_rows


def short_texts(corpora: Path) -> Iterator[str]:
    """Runs of twelve words from the abstracts: about a million, and distinct."""
    abstracts = [text.split() for text in load(corpora, "arxiv").texts]
    for start in itertools.count(0, 12):
        runs = [
            " ".join(words[start : start + 12]) for words in abstracts if len(words) >= start + 12
        ]
        if not runs:
            return
        yield from runs


def spliced_abstracts(corpora: Path) -> Iterator[str]:
    """Endless: the first half of an abstract, and the second half of one with the same label."""
    corpus, draw = load(corpora, "arxiv"), random.Random(0)
    alike: dict[str, list[str]] = {}
    for text, label in zip(corpus.texts, corpus.labels, strict=True):
        alike.setdefault(label, []).append(text)
    for text, label in itertools.cycle(zip(corpus.texts, corpus.labels, strict=True)):
        other = draw.choice(alike[label])
        yield text[: text.find(" ", len(text) // 2)] + other[other.find(" ", len(other) // 2) :]


def numbered(texts: Iterator[str] | list[str], count: int | None = None) -> Iterator[Row]:
    return ({"id": str(n), "text": text} for n, text in enumerate(itertools.islice(texts, count)))


def input_file(corpora: Path, name: str, count: int | None = None) -> Path:
    """Uncompressed JSON Lines, kept between runs. `name` is a corpus, `short` or `spliced`."""
    path = Path(".cache/inputs", f"{name}-{count or 'all'}.jsonl")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        made = {"short": short_texts, "spliced": spliced_abstracts}
        texts = made[name](corpora) if name in made else load(corpora, name).texts
        write_rows(path.with_suffix(".part"), numbered(texts, count)).rename(path)
    return path
