"""The documents that one reselection learns from."""

from dataclasses import dataclass, field

import numpy as np

from cdc_stream.arrays import Hashes, Ints, Rows, Strings
from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.messages import Level


@dataclass(frozen=True)
class Seed:
    """A named topic, as terms."""

    name: str
    keywords: list[Keyword]
    level: Level = "cluster"
    vector: Ints | None = None


@dataclass(frozen=True)
class Sample:
    counts: Rows
    """tf of documents that have terms, oldest first."""
    terms: Strings
    hashes: Hashes
    forms: Strings
    df: Ints
    """Over the whole window."""
    population: int
    """How many documents the rows stand for."""
    recent: int = 0
    """The last so many rows are the very newest documents, with none left out."""
    seen: int = 0
    """How many documents the feed has brought in all."""
    time: float = 0
    """Of the last of them."""
    now: float | None = None
    """Seconds on a live feed's clock. A file has none."""
    seeds: list[Seed] = field(default_factory=list)
    bursting: list[str] = field(default_factory=list)
    vectors: Ints | None = None
    languages: Ints | None = None
    surprising: bool = False
    """The present model recognizes few of the newest documents."""


def evenly(total: int, count: int) -> Ints:
    """At most `count` indexes, spread evenly over range(total)."""
    count = min(count, total)
    return np.arange(count) * total // max(count, 1)
