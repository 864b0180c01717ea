"""An erasure cannot be appended to the log, as the bytes must go. It rewrites the entries, the
model and the rest in one write, after which every worker rebuilds its replica."""

import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
from pydantic_core import from_json, to_json

from cdc_stream.arrays import Flags, PackedBytes
from cdc_stream.entry import Arrivals
from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.messages import Event, Message
from cdc_stream.service.counters.updater import TermSums
from cdc_stream.service.counters.volumes import bounds_of
from cdc_stream.service.erasure.entries import Marked, erased_words, rewritten, without
from cdc_stream.service.erasure.words import ErasedWords
from cdc_stream.service.pipeline.stored import current_model
from cdc_stream.service.views.selection import EVERYTHING, Selection
from cdc_stream.store.backend import Cell
from cdc_stream.store.encoding import (
    compress,
    decode,
    decode_entry,
    decompress,
    encode,
    encode_entry,
)
from cdc_stream.store.records import Bucket, Change, Span, Ticket, Unsent
from cdc_stream.store.store import ERASED_IDS, Store

OUT_OF_REACH = (
    "answers, events, dead letters and catalogue records that were already sent",
    "backups and exports of the state",
    "Redis's own files and replicas' until they are rewritten (BGREWRITEAOF, BGSAVE)",
    "the source, from which a document may be read again",
)
ATTEMPTS = 50

type Log = dict[int, tuple[Ticket, Marked]]
type Marker = Callable[[list[Arrivals]], list[Flags]]
"""Flags the documents to erase, given all of the log's arrivals in order."""


class Erased(Message):
    documents: list[str]
    not_found: list[str]
    """Never seen, or gone from the window: of those only counts by hour and facet are kept."""
    counted: int
    """Documents beyond the window that left those counts."""
    terms: int
    """That no other document has."""
    copies: list[str]
    """Other documents with the same words, which stay."""
    out_of_reach: tuple[str, ...] = OUT_OF_REACH


def erase(
    store: Store, ids: Collection[str], selection: Selection, facets: Collection[str]
) -> Erased:
    """The documents that have any of these ids, and are in the selection."""
    if not ids and not selection:
        raise CdcError("name the documents to erase, or give --where, --since or --until")
    wanted = set(ids)

    def mark(entries: list[Arrivals]) -> list[Flags]:
        nonlocal selection
        stored = set(facets).union(*(own for e in entries for own in e.facets or () if own))
        selection = selection.among(stored)
        return [
            selection.matches(entry.times, entry.facets)
            & np.array([name in wanted or not wanted for name in entry.ids], bool)
            for entry in entries
        ]

    erased = erase_marked(store, mark, lambda: EVERYTHING if wanted else selection)
    return erased.model_copy(update={"not_found": sorted(wanted.difference(erased.documents))})


def erase_marked(store: Store, mark: Marker, beyond: Callable[[], Selection] = Selection) -> Erased:
    """`beyond` chooses the counts to drop of documents that have left the window, if any."""
    for _ in range(ATTEMPTS):
        head = store.head()
        log = _read(store, head.span.tail + 1, head.last, mark)
        if log is not None and (erased := _rewrite(store, head.span, head.last, log, beyond())):
            store.backend.purge()
            return erased
    raise UnavailableError("the state changes faster than it can be rewritten: try again")


def _read(store: Store, first: int, last: int, mark: Marker | None) -> Log | None:
    """None if some entries were trimmed meanwhile."""
    found = store.tickets(first, last)
    tickets = {index: t for index, t in enumerate(found or (), first) if not t.is_joined}
    if found is None or (packed := store.entries(list(tickets.values()))) is None:
        return None
    listed = zip(tickets.items(), map(decode_entry, packed), strict=True)
    arrivals = {index: (t, entry) for (index, t), entry in listed if isinstance(entry, Arrivals)}
    entries, log = [entry for _, entry in arrivals.values()], {}
    marks = mark(entries) if mark else [np.zeros(entry.size, bool) for entry in entries]
    for (index, (ticket, entry)), erased in zip(arrivals.items(), marks, strict=True):
        erased &= np.array(entry.ids, object) != ""
        texts = store.texts([ticket])[0] if erased.any() else None
        log[index] = (
            ticket,
            Marked(entry, erased, decompress(texts, list[bytes]) if texts else None),
        )
    return log


def _rewrite(store: Store, read: Span, last: int, log: Log, beyond: Selection) -> Erased | None:
    """The long work is done once. Only what workers move meanwhile is tried again."""
    marked = [marked for _, marked in log.values()]
    ids = [m.entry.ids[index] for m in marked for index in np.flatnonzero(m.erased)]
    words, new = erased_words(marked), dict[int, tuple[Ticket, Marked, Arrivals]]()
    for _ in range(ATTEMPTS):
        for index, (ticket, old) in log.items():
            entry = (ids and rewritten(old, words, set(ids))) or old.entry
            kept = [own for own in entry.passed if not _is_in(beyond, str(own.hour), own.facets)]
            if entry is not old.entry or kept != entry.passed:
                new[index] = ticket, old, replace(entry, passed=kept)
        span, volumes = store.volumes()
        if (span.erasures, span.compacted) != (read.erasures, read.compacted) or any(
            index <= span.tail and old.erased.any() for index, (_, old, _) in new.items()
        ):
            return None
        put, counted = _volumes(volumes, beyond)
        for index, (_, old, entry) in new.items():
            gone = set(old.entry.passed).difference(entry.passed) if index > span.cursor else ()
            counted += sum(own.documents for own in gone)
        result = Erased(
            documents=list(dict.fromkeys(ids)),
            not_found=[],
            counted=counted,
            terms=len(words.terms),
            copies=_copies(marked),
        )
        if not ids and not counted:
            return result
        sums = TermSums()
        for index, (ticket, old, entry) in new.items():
            if index > span.tail:
                put["entries", ticket.token] = encode_entry(entry)
            if old.texts:
                put["texts", ticket.token] = compress(without(old.texts, old.erased, b""))
            if old.erased.any() and index <= span.cursor:
                sums.add(old.entry, -1)
                sums.add(entry, 1)
        _, model, change = current_model(store)
        cells = store.backend.read({"changes": None, "outbox": None, "queue": None})
        expect = {}
        if model and (untold := store.position(ERASED_IDS)):
            more = from_json(untold) | dict.fromkeys(ids, model.version)
            put["positions", ERASED_IDS], expect["positions", ERASED_IDS] = to_json(more), untold
        for name, scrub in ("changes", _change), ("outbox", _unsent), ("queue", _queued):
            for field, packed in cells[name].items():
                if (scrubbed := scrub(packed, words, set(ids))) != packed:
                    put[name, field], expect[name, field] = scrubbed, packed
        if model:
            put["head", "model"] = encode(words.model(model, ids))
            put["head", "model_key"] = f"{change + 1}-{secrets.token_hex(8)}".encode()
        newest = store.head().last
        log, last = _read(store, last + 1, newest, None) or {}, newest
        if any(rewritten(later, words, set(ids)) for _, later in log.values()):
            continue
        if store.rewrite(
            span, put, expect, sums.deltas(), (change + 1, encode(Change([]))) if model else None
        ):
            return result
    return None


def _copies(log: Sequence[Marked]) -> list[str]:
    prints = {
        int(p)
        for m in log
        for p in m.entry.fingerprints[m.erased & (m.entry.counts.rows.lengths > 0)]
    }
    found = (
        (m, np.isin(m.entry.fingerprints, np.array(list(prints), np.uint64)) & ~m.erased)
        for m in log
    )
    return [m.entry.ids[index] for m, same in found for index in np.flatnonzero(same)]


def _volumes(volumes: dict[str, bytes], selection: Selection) -> tuple[dict[Cell, bytes], int]:
    put, counted = {}, 0
    for name, packed in volumes.items() if selection else ():
        bucket = decode(packed, Bucket)
        if keys := [key for key in bucket.counts if _is_in(selection, name, key)]:
            counted += sum(sum(bucket.counts.pop(key).values()) for key in keys)
            put["volumes", name] = encode(bucket)
    return put, counted


def _is_in(selection: Selection, bucket: str, facets: str) -> bool:
    start, length = bounds_of(bucket)
    is_within = selection.since <= start and start + length <= selection.until
    return bool(selection) and is_within and selection.has(from_json(facets))


def _change(packed: bytes, words: ErasedWords, ids: set[str]) -> bytes:
    change = decode(packed, Change)
    events = list(map(words.scrubbed, change.events))
    return packed if events == change.events else encode(replace(change, events=events))


def _queued(packed: bytes, words: ErasedWords, ids: set[str]) -> bytes:
    old = Event.model_validate_json(packed)
    examples = old.examples and [example for example in old.examples if example.id not in ids]
    new = words.scrubbed(old).model_copy(update={"examples": examples})
    return packed if new == old else new.model_dump_json().encode()


def _unsent(packed: bytes, words: ErasedWords, ids: set[str]) -> bytes:
    """An erased record keeps its offset with no answer, so that it is not learnt again."""
    unsent = decompress(packed, Unsent)
    erased = np.array([name in ids for name in unsent.ids], bool)
    lines = old = unsent.lines.lines()
    lines = [line and _answer(line, words, ids) for line in without(lines, erased, b"")]
    events = list(map(words.scrubbed, unsent.events))
    if (lines, events) == (old, unsent.events):
        return packed
    names = without(unsent.ids, erased, "")
    return compress(replace(unsent, ids=names, lines=PackedBytes.of_lines(lines), events=events))


def _answer(line: bytes, words: ErasedWords, ids: set[str]) -> bytes:
    old = from_json(line)
    new = old | {key: words.label(old[key]) for key in ("label", "theme_label") if old.get(key)}
    new |= {key: None for key in ("duplicate_of", "near_duplicate_of") if old.get(key) in ids}
    new["alternatives"] = words.tree(old["alternatives"])
    return line if new == old else to_json(new)
