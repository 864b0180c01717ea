"""Joining the small entries of a quiet feed, which are slow to read back and large to store."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from cdc_stream.arrays import Ints, Numbering, PackedBytes, Rows, hashes_of, starts_of
from cdc_stream.clustering.model import Tags
from cdc_stream.entry import Arrivals, Assignments
from cdc_stream.store.encoding import compress, decode_entry, decompress, encode_entry
from cdc_stream.store.records import Joined, Span
from cdc_stream.store.store import Store
from cdc_stream.text.analyzer import Vocabulary
from cdc_stream.text.counts import TermCounts

ENTRIES, JOINED_BYTES = 500, 400_000
"""So many are looked at together, up to so much text. More make a restart quicker, and hold up
the store, and with it every answer, for longer."""
SMALL_DOCUMENTS, SMALL_BYTES = 40, 50_000

_COLUMNS = (
    "times text_bytes unlearnt fingerprints languages stories ticks figures reversals trimmed"
).split()


def compact(store: Store, through: int) -> Span | None:
    """One round, among counted entries up to this index. None if it is not due, or came late."""
    span = store.head().span
    first = max(span.compacted, span.tail) + 1
    last = first + ENTRIES - 1
    if last > min(through, span.cursor) or not (tickets := store.tickets(first, last)):
        return None
    small, size = {}, 0
    for last, ticket in enumerate(tickets, first):
        if ticket.documents < SMALL_DOCUMENTS and ticket.text_bytes < SMALL_BYTES:
            small[last], size = ticket, size + ticket.text_bytes
        if size >= JOINED_BYTES:
            break
    if (packed := store.entries(list(small.values()))) is None:
        return None
    texts = dict(zip(small, store.texts(list(small.values())), strict=True))
    decoded = zip(small, map(decode_entry, packed), strict=True)
    entries = {index: entry for index, entry in decoded if isinstance(entry, Arrivals)}
    runs = []
    for kind, indexes in itertools.groupby(
        range(first, last + 1), lambda index: texts[index] is None if index in entries else None
    ):
        if kind is not None and len(run := list(indexes)) > 1:
            kept = [
                text for own in map(texts.get, run) if own for text in decompress(own, list[bytes])
            ]
            entry = encode_entry(joined([entries[index] for index in run]))
            runs.append(Joined({i: small[i] for i in run}, entry, compress(kept) if kept else None))
    return span._replace(compacted=last) if store.compact(span, last, runs) else None


def joined(parts: Sequence[Arrivals]) -> Arrivals:
    """Its `passed` is empty, as the parts have been counted."""
    sizes, start = [part.size for part in parts], parts[0].seen_before
    placed = list(zip(parts, starts_of(sizes).tolist(), strict=False))
    columns: dict[str, Any] = {
        name: np.concatenate(
            [_column(part, name) for part in parts], dtype=getattr(parts[0], name).dtype
        )
        for name in _COLUMNS
    }
    facets = [own for part in parts for own in part.facets or [None] * part.size]
    return Arrivals(
        ids=[name for part in parts for name in part.ids],
        counts=_counts([part.counts for part in parts]),
        boilerplate=np.unique(np.concatenate([part.boilerplate for part in parts])),
        assignments=_assignments([part.assignments for part in parts]),
        models=np.repeat([part.assignments.model or 0 for part in parts], sizes),
        duplicates=np.concatenate([part.duplicates + at for part, at in placed]),
        originals=[name for part in parts for name in part.originals],
        near_originals={i + at: name for p, at in placed for i, name in p.near_originals.items()},
        story_merges=np.concatenate(
            [part.story_merges for part in parts], dtype=parts[0].stories.dtype
        ),
        story_merge_indexes=np.concatenate([part.story_merge_indexes + at for part, at in placed]),
        events=[
            event.model_copy(update={"documents": event.documents + start + at - part.seen_before})
            for part, at in placed
            for event in part.events
        ],
        risen_terms={key: terms for part in parts for key, terms in part.risen_terms.items()},
        seen_before=start,
        facets=facets if any(facets) else None,
        **columns,
    )


def _column(part: Arrivals, name: str) -> np.ndarray:
    cells: np.ndarray = getattr(part, name)
    return cells if len(cells) == part.size else cells.repeat(part.size)


def _counts(parts: Sequence[TermCounts]) -> TermCounts:
    own = [part.vocabulary for part in parts]
    terms, forms = (
        PackedBytes.stack([v.terms for v in own]),
        PackedBytes.stack([v.forms for v in own]),
    )
    hashes, counts = (
        np.concatenate([v.hashes for v in own]),
        np.concatenate([v.form_counts for v in own]),
    )
    numbers, firsts = Numbering().claim(hashes)
    spellings = Numbering().claim(hashes + 3 * hashes_of(forms.texts()))[0]
    uses = np.bincount(spellings, counts).astype(np.int32)[spellings]
    order = np.lexsort((-uses, numbers))
    commonest = order[np.searchsorted(numbers[order], np.arange(len(firsts)))]
    vocabulary = Vocabulary(
        terms.take(firsts), hashes[firsts], forms.take(commonest), uses[commonest]
    )
    rows = Rows.stack([part.rows for part in parts])
    offsets = starts_of([len(v.hashes) for v in own])[:-1].repeat(
        [len(p.rows.terms) for p in parts]
    )
    vectors = [part.vectors for part in parts if part.vectors is not None]
    rows = rows._replace(terms=numbers[rows.terms + offsets])
    return TermCounts(vocabulary, rows, np.concatenate(vectors) if vectors else None)


def _assignments(parts: Sequence[Assignments]) -> Assignments:
    numbers: dict[tuple[str, str, tuple[str, str] | None], int] = {}
    clusters: list[Ints] = []
    for part in parts:
        named = zip(part.cluster_ids, part.labels, part.themes, strict=True)
        own = [numbers.setdefault(cluster, len(numbers)) for cluster in named]
        clusters.append(np.array([*own, -1], np.int32)[part.tags.clusters])
    _, *others = map(np.concatenate, zip(*(part.tags for part in parts), strict=True))
    return Assignments(
        model=None,
        statuses=np.concatenate([part.statuses for part in parts]),
        tags=Tags(np.concatenate(clusters), *others),
        cluster_ids=[cluster for cluster, _, _ in numbers],
        labels=[label for _, label, _ in numbers],
        themes=[theme for _, _, theme in numbers],
    )
