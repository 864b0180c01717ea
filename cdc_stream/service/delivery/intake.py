"""From records to a batch that is ready for the engine. None of it depends on what was learnt."""

import functools
import time
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from cdc_stream.arrays import Ints
from cdc_stream.entry import Documents, Passing
from cdc_stream.errors import CdcError
from cdc_stream.messages import KEY_FACET, Event
from cdc_stream.service.delivery.outbox import Outbox, Part, content_hashes
from cdc_stream.service.delivery.recognition import Recognition
from cdc_stream.service.delivery.share import Share
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.settings import Settings
from cdc_stream.text.scan import scan
from cdc_stream.transport.decoding.decoder import Decoded, Decoder
from cdc_stream.transport.decoding.parts import json_of
from cdc_stream.transport.records import Chunk, Origin, Reading, Rejected
from cdc_stream.transport.sources.submissions import chunk_of

CHECKED_RECORDS = 50
"""--max-bad-share is judged on runs of at least this many records."""


@dataclass(frozen=True)
class Batch:
    parts: list[Part]
    ids: list[str]
    documents: Documents
    passing: Passing | None
    stored_events: list[Event]
    rejected: list[Rejected]
    deletions: dict[str, int]
    """The keys to erase, each with the number of its documents that follow its tombstone."""
    backlog: bool
    started: float
    unreadable_times: int

    @property
    def chunks(self) -> list[Chunk]:
        return [part.chunk for part in self.parts]

    def without_documents(self) -> Batch:
        """For holding once they are learnt: they are most of its size."""
        return replace(self, documents=_no_documents())

    def origins(self, indexes: Sequence[Iterable[int]]) -> list[Origin]:
        """Of these records of each part."""
        if not any(part.origins for part in self.parts):
            return []
        pairs = zip(self.parts, indexes, strict=True)
        return [part.origins[i] if part.origins else Origin() for part, own in pairs for i in own]


@functools.cache
def _no_documents() -> Documents:
    return Documents([], scan([]), np.zeros(0))


def decode_all(decoder: Decoder, values: Sequence[object], seen: int | None) -> Decoded:
    """All or nothing. Ids that are made take in `seen`, or without it the content alone."""
    chunk, decoded = chunk_of(values), Decoded()
    offsets = [0] * len(values) if seen is None else range(seen, seen + len(values))
    reasons = decoder.decode(replace(chunk, offsets=offsets), (), time.time(), decoded)
    for index, reason in reasons.items():
        raise CdcError(f"{chunk.location(index)}: {reason}")
    try:
        to_json(decoded.ids)
    except ValueError:
        raise CdcError(
            "a document's id holds half of a surrogate pair: give valid Unicode"
        ) from None
    return decoded


def _note_keys(
    chunk: Chunk,
    fresh: Ints,
    unreadable: Container[int],
    decoded: Decoded,
    deletions: dict[str, int],
) -> None:
    """Store each document's key, and count those that follow a tombstone."""
    keys = [
        (record.key or b"").decode(errors="backslashreplace") for record in chunk.originals or ()
    ]
    for place, index in enumerate(fresh, len(decoded.ids) - len(fresh)):
        if keys[index]:
            decoded.facets.setdefault(place, {})[KEY_FACET] = keys[index]
    records = [(chunk.offsets[i], key, False) for i, key in enumerate(keys) if i not in unreadable]
    records += [(at, key.decode(errors="backslashreplace"), True) for at, key in chunk.tombstones]
    for _, key, is_tombstone in sorted(records):
        if is_tombstone or key in deletions:
            deletions[key] = 0 if is_tombstone else deletions[key] + 1


def _opened(value: Any, raw: bytes, field: str) -> bytes:
    """A record as JSON on one line, ready for one more field. JSON stays as it came."""
    value, body = {"text": value} if isinstance(value, str) else value, raw.rstrip()
    if b"\n" in body or field in value or not _is_json_of(body, value):
        body = json_of({name: own for name, own in value.items() if name != field})
    return b"%b%b%b:" % (body[:-1], b"," * (body != b"{}"), to_json(field))


def _is_json_of(raw: bytes, value: Any) -> bool:
    try:
        return bool(from_json(raw, allow_inf_nan=False) == value)
    except ValueError:
        return False


class Intake:
    def __init__(
        self,
        settings: Settings,
        replica: Replica,
        outbox: Outbox | None,
        share: Share,
        *,
        for_csv: bool = False,
    ) -> None:
        self._vectors, self._recognition = replica.vectors, Recognition(replica)
        self._decoder = Decoder(settings, replica.vectors.dimension, for_csv=for_csv)
        self._outbox, self._max_bad_share = outbox, settings.max_bad_share
        self._erases, self._nest = settings.erase_tombstones, settings.nest
        self._share, self._records, self._bad = share, 0, 0

    def prepare(self, reading: Reading) -> Batch:
        started, arrival = time.monotonic(), time.time()
        decoded, parts, events, rejected = Decoded(), [], [], list[Rejected]()
        deletions: dict[str, int] = {}
        for chunk in reading.chunks:
            chunk, hashes = replace(chunk, values=list(chunk.values)), content_hashes(chunk)
            stored, more = self._outbox.stored_answers(chunk, hashes) if self._outbox else ({}, [])
            events += more
            reasons = self._decoder.decode(chunk, stored, arrival, decoded)
            fresh = np.arange(len(chunk.raws))
            if stored or reasons:
                fresh = np.delete(fresh, [*stored, *reasons])
            if self._erases and chunk.originals is not None:
                _note_keys(chunk, fresh, reasons, decoded, deletions)
            if not chunk.reply:  # whoever waits for a record gets its reason in the reply instead
                rejected += map(chunk.rejected, reasons, reasons.values(), strict=True)
            emptied = replace(chunk, raws=(), values=(), originals=None)
            if chunk.starts_file and len(reasons) == len(chunk.raws):
                emptied = replace(emptied, position=None)
            parts.append(
                Part(emptied, hashes, fresh, stored, reasons, self._origins(chunk, reasons))
            )
        self._check_bad_share(reading.size, rejected)
        known = self._recognition.known(decoded, parts, arrival)
        documents, passing = self._share.divide(decoded, self._vectors, known=known)
        notes = events, rejected, deletions, reading.backlog, started, decoded.unreadable_times
        return Batch(parts, decoded.ids, documents, passing, *notes)

    def _origins(self, chunk: Chunk, unreadable: Container[int]) -> list[Origin]:
        records = chunk.originals or [None] * len(chunk.raws)
        if not self._nest:
            return (
                list(map(Origin, records)) if any(r.headers for r in chunk.originals or ()) else []
            )
        return [
            Origin(record, b"" if index in unreadable else _opened(value, raw, self._nest))
            for index, (record, value, raw) in enumerate(
                zip(records, chunk.values, chunk.raws, strict=True)
            )
        ]

    def _check_bad_share(self, records: int, rejected: list[Rejected]) -> None:
        """Stop before a wrong setting turns a whole topic into dead letters."""
        self._records += records
        self._bad += len(rejected)
        if self._records < CHECKED_RECORDS:
            return
        if rejected and self._bad > self._max_bad_share * self._records:
            raise CdcError(
                f"stopping, as {self._bad} of the last {self._records} records are unreadable "
                f"(--max-bad-share): {rejected[0].location}: {rejected[0].reason}"
            )
        self._records = self._bad = 0
