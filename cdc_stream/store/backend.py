"""The little that a store needs from Redis or SQLite: named hashes, read and written atomically."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

HASHES = tuple(
    "head order places entries texts changes outbox queue owners positions volumes".split()
)
COUNTERS = ("df", "tf")

Cell = tuple[str, str]
"""A hash's name, and a field in it."""


@dataclass(frozen=True)
class TermDeltas:
    """What to add to each term's counters. A counter that reaches zero is removed."""

    terms: list[str]
    df: list[int]
    tf: list[int]


@dataclass(frozen=True)
class Write:
    """Done whole, and only if every expectation holds. None expects that a field is absent."""

    expect: Mapping[Cell, bytes | None] = field(default_factory=dict)
    put: Mapping[Cell, bytes] = field(default_factory=dict)
    delete: Sequence[Cell] = ()
    deltas: TermDeltas | None = None
    push: str | None = None
    """A token for the log's next index: adds 1 to head.last, and fills `order` and `places`."""


class Backend(Protocol):
    name: str
    """Where it is, without secrets."""
    durable: bool

    def read(self, wanted: Mapping[str, Sequence[str] | None]) -> dict[str, dict[str, bytes]]:
        """One snapshot of these fields of each hash or counter; None asks for all of them."""

    def write(self, write: Write) -> int | None:
        """None if an expectation failed; otherwise the index of the pushed token, or 0."""

    def purge(self) -> None:
        """Leave no deleted bytes behind, as far as a client can."""

    def close(self) -> None: ...
