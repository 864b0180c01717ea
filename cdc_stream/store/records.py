"""What a store keeps, and what is passed to it."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cdc_stream.arrays import Hashes, Ints, PackedBytes
from cdc_stream.clustering.naming.corrections import Correction
from cdc_stream.messages import Event
from cdc_stream.store.backend import TermDeltas

JOINED = ":joined"
"""Ends the token of an entry that is now part of a later one."""


class Span(NamedTuple):
    """The counters cover the entries after `tail` up to `cursor`, which hold this much."""

    tail: int = 0
    cursor: int = 0
    documents: int = 0
    text_bytes: int = 0
    trimmed: int = 0
    """The documents of the entries up to `tail`, which are counted in the volumes."""
    erasures: int = 0
    """An erasure rewrites entries, so whoever has read them before it must read them again."""
    passed: int = 0
    """The documents up to `cursor` that were not logged. They too are in the volumes."""
    compacted: int = 0
    """Up to this index, runs of small entries have been joined."""

    def encode(self) -> bytes:
        return b" ".join(b"%d" % number for number in self)


class Ticket(NamedTuple):
    """An entry's random name, with its size so that trimming can be planned without reading it."""

    token: str

    @classmethod
    def issue(cls, documents: int, text_bytes: int) -> Ticket:
        return cls(f"{secrets.token_hex(10)}:{documents}:{text_bytes}")

    @property
    def is_joined(self) -> bool:
        """Its entry is now part of a later one."""
        return self.token.endswith(JOINED)

    @property
    def documents(self) -> int:
        return 0 if self.is_joined else int(self.token.split(":")[-2])

    @property
    def text_bytes(self) -> int:
        return 0 if self.is_joined else int(self.token.split(":")[-1])


@dataclass(frozen=True)
class Head:
    last: int
    span: Span
    model_key: str | None
    change: int
    """How many models and corrections there have been…"""
    announced: int
    """…and up to which of them the events have been delivered."""
    known: Ticket | None
    """What stands now at the index that the caller knows."""


@dataclass(frozen=True)
class Commit:
    ticket: Ticket
    entry: bytes
    texts: bytes | None = None
    owners: Mapping[str, str] = field(default_factory=dict)
    """The writer's token for each partition that the entry has records of."""
    outbox: Mapping[str, bytes] = field(default_factory=dict)
    positions: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Unsent:
    """What the outbox keeps of one partition's records until their answers are delivered."""

    offsets: Ints
    hashes: Hashes
    ids: list[str]
    lines: PackedBytes
    events: list[Event]


@dataclass(frozen=True)
class Change:
    """A new model or a correction. It outlasts the log, which may be trimmed before either is
    announced, or before a model holds the correction."""

    events: list[Event]
    correction: Correction | None = None


@dataclass
class Bucket:
    """One hour's or one day's documents that have left the window."""

    counts: dict[str, dict[str, int]]
    """By their facets, as JSON; then by cluster, with "" for none."""
    since: int
    """`seen` of the oldest model that tagged any. A cluster that is younger was not looked for."""
    dropped: set[str] = field(default_factory=set)
    """The facets that had too many values to be kept."""


@dataclass(frozen=True)
class Step:
    old: Span
    new: Span
    deltas: TermDeltas
    trimmed: Sequence[Ticket] = ()
    volumes: Mapping[str, bytes | None] | None = None
    """New values for these time buckets; None removes one."""


class Joined(NamedTuple):
    """One entry that takes the place of several."""

    parts: Mapping[int, Ticket]
    """By index."""
    entry: bytes
    texts: bytes | None


@dataclass(frozen=True)
class Counters:
    span: Span
    df: dict[str, int]
    tf: dict[str, int]
