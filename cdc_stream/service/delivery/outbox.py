"""Which partitions this worker owns, and the answers that were committed but not acknowledged.

A stored answer is resent only to a record with the same partition, offset and content: offsets
have gaps, and topics get recreated.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from cdc_stream.arrays.jit import Hashes, Ints
from cdc_stream.arrays.packed import PackedBytes
from cdc_stream.store.encoding import compressed, pack, unpack
from cdc_stream.store.store import Store
from cdc_stream.transport.records import Chunk


@dataclass(frozen=True)
class _Record:
    partition: str
    last_offset: int
    answers: dict[tuple[int, int], bytes]
    events: list[bytes]


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._owners: dict[str, str] = {}
        self._records: dict[str, _Record] = {}

    def claim(self, partitions: Sequence[str]) -> None:
        token = secrets.token_hex(8)
        outbox = self._store.claim(partitions, token)
        self._owners.update(dict.fromkeys(partitions, token))
        for key, record in list(self._records.items()):
            if record.partition in partitions:
                self._records.pop(key, None)
        for key, packed in outbox.items():
            values, arrays = unpack(packed)
            records = zip(arrays["offsets"].tolist(), arrays["hashes"].tolist(), strict=True)
            self._records[key] = _Record(
                partition=key.split(" ", 1)[1],
                last_offset=int(arrays["offsets"].max()),
                answers=dict(zip(records, arrays["lines"].tobytes().split(b"\n"), strict=True)),
                events=[event.encode() for event in values["events"]],
            )

    def position(self, partition: str) -> bytes | None:
        return self._store.position(partition)

    def settle(self, partition: str, through: int) -> None:
        if keys := self._covered(partition, through):
            self._forget(keys, {}, [partition])

    def owners(self, chunks: Sequence[Chunk]) -> dict[str, str]:
        return {c.partition: self._owners[c.partition] for c in chunks if c.partition}

    def stored_answers(self, chunk: Chunk, hashes: Hashes) -> tuple[dict[int, bytes], list[bytes]]:
        """The answers that this chunk's records already have, by index, and their events."""
        answers: dict[int, bytes] = {}
        events: list[bytes] = []
        for record in list(self._records.values()):
            if record.partition == chunk.partition:
                records = zip(chunk.offsets, hashes.tolist(), strict=True)
                found = {i: record.answers[r] for i, r in enumerate(records) if r in record.answers}
                answers |= found
                events += record.events if found else []
        return answers, events

    def acknowledge(self, chunks: Sequence[Chunk], committed: Sequence[str]) -> None:
        """`committed` are the keys of the outbox that these chunks have just filled."""
        named = [(chunk.partition, chunk) for chunk in chunks if chunk.partition]
        if named:
            keys = {key for name, chunk in named for key in self._covered(name, chunk.through)}
            positions = {name: chunk.position for name, chunk in named if chunk.position}
            self._forget([*committed, *keys], positions, [name for name, _ in named])

    def _covered(self, partition: str, through: int) -> list[str]:
        return [
            key
            for key, record in list(self._records.items())
            if record.partition == partition and record.last_offset <= through
        ]

    def _forget(self, keys: list[str], positions: dict[str, bytes], partitions: list[str]) -> None:
        self._store.acknowledge(keys, positions, {name: self._owners[name] for name in partitions})
        for key in keys:
            self._records.pop(key, None)


def content_hashes(chunk: Chunk) -> Hashes:
    """Empty for records that cannot be read again."""
    return np.fromiter(map(xxh3_64_intdigest, chunk.raws if chunk.partition else ()), np.uint64)


def outbox_record(offsets: Ints, hashes: Hashes, lines: PackedBytes, events: list[bytes]) -> bytes:
    """What the outbox keeps of the answers to these records."""
    arrays: dict[str, np.ndarray | bytes] = {
        "offsets": offsets,
        "hashes": hashes,
        "lines": lines.data[:-1],
    }
    return compressed(pack({"events": [event.decode() for event in events]}, arrays))
