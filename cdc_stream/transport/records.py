"""What sources hand over and sinks take."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from cdc_stream.arrays import PackedBytes
from cdc_stream.messages import Event
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.fields import Layout

EVERYTHING = 2**63 - 1

_log = logging.getLogger(__name__)


class Change(NamedTuple):
    """A file has changed since an earlier run, which may have answered some of its records."""

    name: str
    since: int | None
    """If it is seen to repeat some, how many documents the state had before the oldest."""


@dataclass(frozen=True)
class Chunk:
    """Records from one place, in order, as parallel lists."""

    partition: str | None
    """The name under which its records can be read again; None if they cannot."""
    offsets: Sequence[int]
    raws: Sequence[bytes]
    values: Iterable[Any]
    """Each a mapping of fields, a text, or the BadRecordError that says why it is neither."""
    location: Callable[[int], str]
    """Where the record with this index is, for a message."""
    through: int = EVERYTHING
    """Once this chunk is answered, so is every record of the partition up to this offset."""
    position: bytes | None = None
    """For the store to keep, once this chunk is answered."""
    aliases: Sequence[str] = ()
    """More names to keep the position under. The first is the one that was claimed."""
    repeated: bool = False
    """An earlier run answered these records. They come in a reading with no others."""
    change: Change | None = None
    tombstones: Sequence[tuple[int, bytes]] = ()
    """The offset and the key of each record that says that its key is deleted."""
    starts_file: bool = False
    """If all of it is unreadable, its position is not kept, so a corrected run reads it again."""
    id_prefix: str = ""
    """Goes into the ids that are made for records without one."""
    originals: Sequence[Any] | None = None
    """The Kafka records, for their keys and headers."""
    keeps: tuple[str, ...] = ()
    """Fields to pass through unless the user names others."""
    layouts: Sequence[Layout | None] = ()
    """For each record, what the survey of its file found."""
    reply: Callable[[list[bytes | str]], None] | None = None
    """Takes each record's answer, or the reason that it has none."""

    def rejected(self, index: int, reason: str) -> Rejected:
        original = self.originals[index] if self.originals else None
        return Rejected(self.location(index), reason, self.raws[index], original)


@dataclass(frozen=True)
class Rejected:
    location: str
    reason: str
    raw: bytes
    original: Any
    """The Kafka record, or None."""


@dataclass
class Reading:
    chunks: list[Chunk] = field(default_factory=list)
    backlog: bool = False
    """More records are already waiting."""
    rewound: bool = False
    """What was read before this and not acknowledged will be read again, here or elsewhere."""

    @property
    def size(self) -> int:
        return sum(len(chunk.raws) for chunk in self.chunks)


class Claims(Protocol):
    """The store's side of delivery, as a source sees it."""

    def claim(self, partitions: Sequence[str], alias: str = "") -> None:
        """Become the owner. Only after this may the source ask where to resume.

        A file is one partition, and its `alias` is the name that it keeps when it is renamed.
        """

    def position(self, partition: str) -> bytes | None: ...

    def seen(self) -> int:
        """How many documents the state has learnt."""

    def settle(self, partition: str, through: int) -> None:
        """Everything up to this offset was acknowledged by an earlier owner."""


class Source:
    """Made of its names and the settings, which it checks; then opened, read and closed."""

    finished = False
    finite = False
    """It has an end, and a read never waits."""
    uniform = False
    """All its records have the same fields."""
    group: str | None = None
    """The workers that share its records."""
    dead_letters = ""
    """The target for its unreadable records, unless the user names one."""
    live = True
    """Time passes for this source. It does not for a file."""
    rewinds = False
    """What was read and not acknowledged can be read again, and `Reading.rewound` tells when."""
    lag: int | None = None
    tombstones = 0
    repeats = False
    """Set it to be given also the records that an earlier run answered."""
    batch_bytes = 2_000_000
    """The most that a file gives at a time. More is quicker, and takes more memory."""
    answered_before = 0
    """How many records it has passed over, as an earlier run answered them."""
    problem: str | None = None
    """Why it cannot read just now."""
    failures: Sequence[str] = ()
    """What it has given up on."""

    def open(self, claims: Claims | None, transaction: Any = None) -> None:
        """Without `claims`, which a live source always has, nothing is resumed."""

    def read(self, limit: int, wait: float) -> Reading:
        """Up to about `limit` records, after at most `wait` seconds if there are none."""
        raise NotImplementedError

    @property
    def is_rewinding(self) -> bool:
        """Whether the next read will be `rewound`."""
        return False

    def share_read(self) -> float | None:
        """From 0 to 1, for a source that knows its end."""
        return None

    def is_many_short_records(self) -> bool:
        """A guess, which decides only how they are read most quickly."""
        return False

    def acknowledge(self, chunks: Sequence[Chunk]) -> None:
        """These chunks of its own have been answered."""

    def rewind(self) -> bool:
        """Read again from what was last acknowledged. False if this source cannot."""
        return False

    def close(self) -> None:
        """Release what it holds."""


@dataclass(frozen=True)
class Target:
    """What a sink is made of."""

    option: str
    """The setting that names it, such as out or events."""
    name: str
    settings: Settings
    uniform: bool = False
    """All records have the same fields."""
    shared: dict[Any, Any] = field(default_factory=dict)
    """Connections that the sinks of one run have in common."""
    names: Callable[[], Mapping[str, str]] = dict
    """By their ids, what users have called clusters and themes, as things stand."""


class Origin(NamedTuple):
    """What an answer takes over from its record."""

    record: Any = None
    """Kafka's, for its key and headers."""
    body: bytes = b""
    """With --nest: the record as a JSON object, up to where the answer goes."""

    def around(self, answer: bytes) -> bytes:
        return b"%b%b}" % (self.body, answer) if self.body else answer


def nested(lines: PackedBytes, origins: Sequence[Origin]) -> PackedBytes:
    if not origins or not origins[0].body:
        return lines
    pairs = zip(origins, lines.lines(), strict=True)
    return PackedBytes.of_lines([origin.around(line) for origin, line in pairs])


class Sink:
    """As it is, the sink for what has no target: it keeps nothing, and logs dead letters."""

    mark = ""
    """The name under which a state remembers that it writes here."""
    tabular = False
    """It takes all of a record's fields beside the answer."""
    replaces = False
    """It holds something, which `begin` destroys."""
    transaction: Any = None
    """With --exactly-once, what the source commits its position in."""

    def open(self, *, resumed: bool, durable: bool) -> None:
        """The state has its `mark` if it is `resumed`, and outlives the run if it is `durable`."""

    def begin(self) -> None:
        """Take the target over. The first write does so too."""

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        """JSON Lines, which is how the outbox holds them: one that is resent is the same bytes."""

    def answer(self, keys: Sequence[str], lines: PackedBytes, origins: Sequence[Origin]) -> None:
        """Send answers. There is an origin for each, or none if it would hold nothing."""
        self.send(keys, nested(lines, origins))

    def reject(self, rejected: Sequence[Rejected]) -> None:
        for item in rejected:
            _log.warning("%s: %s", item.location, item.reason)

    def flush(self) -> None:
        """Returns once all that was sent is safe."""

    def close(self) -> None:
        """Release what it holds."""


class Endpoint(Protocol):
    """Takes events from a queue, so that tagging never waits for it."""

    option: str
    at_once: int
    pause: float
    """The least seconds from one call of `post` to the next."""

    def wants(self, event: Event) -> bool: ...

    def post(self, events: Sequence[Event]) -> None:
        """Raises UnavailableError, or BadRecordError if others may fare better."""
