"""From records to a batch that is ready for the engine. None of it depends on what was learnt."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic_core import to_json

from cdc_stream.entry import Documents
from cdc_stream.errors import CdcError
from cdc_stream.messages import Event
from cdc_stream.service.delivery.outbox import Outbox, Part, content_hashes
from cdc_stream.settings import Settings
from cdc_stream.text.scan import scan
from cdc_stream.transport.decoding.decoder import Decoded, Decoder
from cdc_stream.transport.records import Chunk, Reading, Rejected
from cdc_stream.transport.sources.submissions import chunk_of

CHECKED_RECORDS = 50
"""--max-bad-share is judged on runs of at least this many records."""


@dataclass(frozen=True)
class Batch:
    parts: list[Part]
    documents: Documents
    stored_events: list[Event]
    rejected: list[Rejected]
    backlog: bool
    started: float
    unreadable_times: int

    @property
    def chunks(self) -> list[Chunk]:
        return [part.chunk for part in self.parts]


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


def documents_of(decoded: Decoded, part: slice = slice(None)) -> Documents:
    times, extras = np.array(decoded.times[part], float), decoded.extras[part]
    return Documents(
        decoded.ids[part], scan(decoded.texts[part]), times, extras if any(extras) else None
    )


class Intake:
    def __init__(self, settings: Settings, outbox: Outbox | None, *, for_csv: bool = False) -> None:
        self._decoder = Decoder(settings, for_csv=for_csv)
        self._outbox, self._max_bad_share = outbox, settings.max_bad_share
        self._records = self._bad = 0

    def prepare(self, reading: Reading) -> Batch:
        started, arrival = time.monotonic(), time.time()
        decoded, parts, events, rejected = Decoded(), [], [], list[Rejected]()
        for chunk in reading.chunks:
            hashes = content_hashes(chunk)
            stored, more = self._outbox.stored_answers(chunk, hashes) if self._outbox else ({}, [])
            events += more
            reasons = self._decoder.decode(chunk, stored, arrival, decoded)
            fresh = np.arange(len(chunk.raws))
            if stored or reasons:
                fresh = np.delete(fresh, [*stored, *reasons])
            if not chunk.reply:  # whoever waits for a record gets its reason in the reply instead
                rejected += map(chunk.rejected, reasons, reasons.values(), strict=True)
            emptied = replace(chunk, raws=(), values=(), originals=None)
            if chunk.starts_file and len(reasons) == len(chunk.raws):
                emptied = replace(emptied, position=None)
            parts.append(Part(emptied, hashes, fresh, stored, reasons))
        self._check_bad_share(reading.size, rejected)
        documents, bad_times = documents_of(decoded), decoded.unreadable_times
        return Batch(parts, documents, events, rejected, reading.backlog, started, bad_times)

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
