"""Which partitions this worker owns, and the answers that were committed but not acknowledged.

A stored answer is resent only to a record with the same partition, offset and content: offsets
have gaps, and topics get recreated.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from cdc_stream.arrays import Hashes, Ints
from cdc_stream.messages import Event
from cdc_stream.service.pipeline.pipeline import Answers, Keeping
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.store.encoding import compress, decompress
from cdc_stream.store.records import Unsent
from cdc_stream.store.store import Store
from cdc_stream.transport.records import Chunk, Origin


@dataclass(frozen=True)
class Part:
    """What became of one chunk's records."""

    chunk: Chunk
    """Without the records themselves."""
    hashes: Hashes
    fresh: Ints
    """The indexes of those that are documents of the batch."""
    stored: dict[int, tuple[str, bytes]]
    """The id and the answer of each that was answered before."""
    reasons: dict[int, str]
    origins: Sequence[Origin]
    """For each of the chunk's records, or none if they would hold nothing."""


@dataclass
class _Record:
    partition: str
    last_offset: int
    answers: dict[tuple[int, int], tuple[str, bytes]]
    events: list[Event]
    is_own: bool = True
    """Once a file is rotated, its name and its alias are two files'. Its records tell which."""


class Outbox:
    def __init__(self, store: Store, replica: Replica) -> None:
        self._store, self._replica = store, replica
        self._owners: dict[str, str] = {}
        self._records: dict[str, _Record] = {}

    def claim(self, partitions: Sequence[str], alias: str = "") -> None:
        token = secrets.token_hex(8)
        outbox = self._store.claim(partitions, token)
        self._owners.update(dict.fromkeys(partitions, token))
        for key, record in list(self._records.items()):
            if record.partition in partitions:
                self._records.pop(key, None)
        for key, packed in outbox.items():
            mark, partition = key.split(" ", 1)
            former = mark.partition("@")[2]
            if partition not in partitions and not (alias and former == alias):
                continue
            unsent = decompress(packed, Unsent)
            records = zip(unsent.offsets.tolist(), unsent.hashes.tolist(), strict=True)
            answers = zip(unsent.ids, unsent.lines.lines(), strict=True)
            by_record, last = dict(zip(records, answers, strict=True)), int(unsent.offsets.max())
            is_own = partition in partitions and former in ("", alias)
            owner = partitions[0] if alias else partition
            self._records[key] = _Record(owner, last, by_record, unsent.events, is_own)

    def position(self, partition: str) -> bytes | None:
        return self._store.position(partition)

    def seen(self) -> int:
        return self._replica.engine.seen

    def settle(self, partition: str, through: int) -> None:
        if keys := self._covered(partition, through):
            self._forget(keys, {}, [partition])

    def keep(self, parts: Sequence[Part], ids: list[str], answers: Answers) -> Keeping:
        owners, records, events, first = {}, {}, list(answers.events), 0
        for part in parts:
            end, partition = first + len(part.fresh), part.chunk.partition
            if partition:
                owners[partition] = self._owners[partition]
            if partition and end > first:
                offsets, hashes = np.take(part.chunk.offsets, part.fresh), part.hashes[part.fresh]
                unsent = Unsent(
                    offsets, hashes, ids[first:end], answers.lines.cut(first, end), events
                )
                mark = "@".join([secrets.token_hex(10), *part.chunk.aliases[:1]])
                key, events = f"{mark} {partition}", []
                records[key] = compress(unsent)
                self._records[key] = _Record(partition, int(offsets.max()), {}, [])
            first = end
        return Keeping(owners, records)

    def stored_answers(
        self, chunk: Chunk, hashes: Hashes
    ) -> tuple[dict[int, tuple[str, bytes]], list[Event]]:
        """The answers that this chunk's records already have, by index, and their events."""
        answers: dict[int, tuple[str, bytes]] = {}
        events: list[Event] = []
        for record in list(self._records.values()):
            if record.partition == chunk.partition and record.answers:
                records = zip(chunk.offsets, hashes.tolist(), strict=True)
                found = {i: record.answers[r] for i, r in enumerate(records) if r in record.answers}
                answers |= found
                events += record.events if found else []
                record.is_own |= bool(found)
        return answers, events

    def acknowledge(self, chunks: Sequence[Chunk]) -> None:
        named = [(chunk.partition, chunk) for chunk in chunks if chunk.partition]
        if named:
            keys = {key for name, chunk in named for key in self._covered(name, chunk.through)}
            self._forget(list(keys), positions_of(chunks), [name for name, _ in named])

    def _covered(self, partition: str, through: int) -> list[str]:
        return [
            key
            for key, record in list(self._records.items())
            if record.is_own and record.partition == partition and record.last_offset <= through
        ]

    def _forget(self, keys: list[str], positions: dict[str, bytes], partitions: list[str]) -> None:
        self._store.acknowledge(keys, positions, {name: self._owners[name] for name in partitions})
        for key in keys:
            self._records.pop(key, None)


def positions_of(chunks: Sequence[Chunk]) -> dict[str, bytes]:
    return {
        name: chunk.position
        for chunk in chunks
        for name in (chunk.partition, *chunk.aliases)
        if name and chunk.partition and chunk.position
    }


def content_hashes(chunk: Chunk) -> Hashes:
    """Empty for records that cannot be read again."""
    return np.fromiter(map(xxh3_64_intdigest, chunk.raws if chunk.partition else ()), np.uint64)
