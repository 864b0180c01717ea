"""The live stories: small attractors that are born and updated as documents arrive."""

import binascii
import copy
import itertools
import re
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Floats, Hashes, Ints, PackedBytes, Rows, Strings, grown, picked
from cdc_stream.arrays.lanes import zero_table
from cdc_stream.stories import kernels
from cdc_stream.stories.state import (
    DOCUMENT_TERMS,
    LABEL_WORDS,
    NOMINEES,
    NONE,
    POSTINGS,
    STORY,
    STORY_TERMS,
    WORDING,
    Batch,
    State,
)
from cdc_stream.stories.tuning import TUNING

REFERENCE = np.dtype([("id", ">u8"), ("id_tail", ">u4"), ("born", "<i8")])
"""How the log names a story. `born` orders stories by age; 0 means no story."""

TREND = np.dtype(
    [
        ("slot", np.int32),
        ("terms", np.uint64, LABEL_WORDS),  # the hashes of the words that rose, then zeros
        ("number", np.int64),  # of the document at which it rose…
        ("time", np.float64),  # …and that document's time
        ("seen", np.int64),  # the feed's count when it was announced
    ]
)
_NO_HINTS = np.empty(0, np.int32)


class Weighted(NamedTuple):
    """Documents as stories read them, with what `Batch` says of `df` and `documents`."""

    rows: Rows
    df: Floats
    documents: int


class Changes(NamedTuple):
    slots: Ints
    merge_indexes: Ints
    merges: Ints
    """At each of those documents, a slot and the one that it was merged into."""


def story_rows(damped: Rows, df: Floats, documents: int) -> Weighted:
    """Each document's heaviest terms by (1 + ln tf)·√idf, summing to 1. `df` is for each cell."""
    seen = np.arange(documents + 5, documents + 5 + damped.size, dtype=np.float32)
    idf = np.sqrt(np.log(1 + seen.repeat(damped.lengths) / (df + 1)))
    cells = Rows(damped.starts, np.arange(len(df), dtype=np.int32), damped.values * idf)
    kept = cells.heaviest(DOCUMENT_TERMS).normalized()
    return Weighted(
        kept._replace(terms=picked(damped.terms, kept.terms)), picked(df, kept.terms), documents
    )


def tick_of(count: int, seconds: float | None) -> float:
    """How far each document of a batch moves the clock; `seconds` passed since the last batch."""
    if seconds is None or not count:
        return 1.0
    return min(1.0, max(seconds, 0) / count * TUNING.half_life / TUNING.min_half_life_seconds)


def story_ids(references: np.ndarray) -> PackedBytes:
    """The 24 hex digits of each reference's id."""
    raw = np.ascontiguousarray(references).view(np.uint8).reshape(-1, REFERENCE.itemsize)[:, :12]
    digits = np.frombuffer(binascii.hexlify(raw.tobytes()), np.uint8)
    return PackedBytes(digits, 24 * np.arange(len(references) + 1))


class Stories:
    def __init__(self) -> None:
        self.clock = 0.0
        self.trended = np.zeros(0, TREND)
        """Replaced rather than changed, as frozen copies share it."""
        self._live: tuple[np.ndarray, int] | None = None
        self._known_slots: dict[int, int] | None = None
        self.state = State(
            tuning=TUNING,
            stories=np.zeros(0, STORY),
            terms=np.zeros((0, STORY_TERMS), np.int32),
            masses=np.zeros((0, STORY_TERMS), np.float32),
            posted=np.zeros((0, POSTINGS), np.int32),
            strengths=np.zeros((0, POSTINGS), np.float32),
            wording=np.zeros(0, WORDING),
            sameness=np.zeros(1),
            probe=np.zeros(0, np.float32),
            votes=np.zeros(0, np.float32),
            touched=np.zeros(DOCUMENT_TERMS * POSTINGS + 1, np.int32),
            nominees=np.zeros(NOMINEES, np.int32),
            shared=np.zeros(STORY_TERMS + 1, np.int32),
            scratch=zero_table(2, (DOCUMENT_TERMS + 1) * POSTINGS),
        )
        self._free = np.zeros(0, np.int32)
        self._expired_before = 0

    def decide(
        self,
        rows: Weighted,
        slots: Ints,
        fingerprints: Hashes,
        first_number: int,
        ticks: Floats,
        hints: Ints = _NO_HINTS,
    ) -> Changes:
        """`slots` instructs for each document, as `Batch.slots` does."""
        self._reserve(len(slots))
        batch = self._follow(rows, slots, np.empty((0, 3), np.int32), first_number, ticks, hints)
        founders = batch.founders[batch.founders != NONE]
        references = np.zeros(len(founders), REFERENCE)
        references["born"] = first_number + founders + 1
        arrival = references["born"].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        references["id"] = fingerprints[founders] ^ arrival
        references["id_tail"] = (fingerprints[founders] * np.uint64(0xD6E8FEB86659FD93)) >> 32
        self._name(references)
        at = np.flatnonzero(batch.merges != NONE)
        return Changes(slots, at, np.c_[batch.merges[at], slots[at]])

    def apply(
        self,
        rows: Weighted,
        stories: np.ndarray,
        merges: np.ndarray,
        at: Ints,
        first: int,
        ticks: Floats,
    ) -> Ints:
        """Fold in what was decided elsewhere, with merges `at` documents. Returns their slots."""
        # Slots are given out as `decide` gave them, since old postings name slots that are reused.
        self._reserve(len(stories))
        named = np.concatenate([stories, merges.ravel()])
        unknown = named[(self._find(named) == NONE) & (named["born"] > 0)]
        self._name(unknown[np.sort(np.unique(unknown["id"], return_index=True)[1])])
        given = np.column_stack([at, self._find(merges.ravel()).reshape(-1, 2)]).astype(np.int32)
        return self._follow(rows, self._find(stories), given, first, ticks).slots

    def references(self, slots: Ints) -> np.ndarray:
        references = np.zeros(len(slots), REFERENCE)
        has_story = np.flatnonzero(slots != NONE)
        stories = self.state.stories.take(slots[has_story])
        for field in ("id", "id_tail", "born"):
            references[field][has_story] = stories[field]
        return references

    def current(self, slots: Ints) -> Ints:
        """The slots that these have been merged into, if any."""
        merged_into = self.state.stories["merged_into"]
        while len(merged_into) and (moved := (merged_into[slots] != NONE) & (slots != NONE)).any():
            slots = np.where(moved, merged_into[slots], slots)
        return slots

    def note_trend(
        self, story_id: str, terms: list[int], number: int, time: float, seen: int
    ) -> None:
        if (slot := self.slot_of(story_id)) is not None:
            trend = slot, terms + [0] * (LABEL_WORDS - len(terms)), number, time, seen
            self.trended = np.append(self.trended, np.array(trend, TREND))

    def slot_of(self, story_id: str) -> int | None:
        """The slot that an id was given, which may since have been merged into another."""
        if not re.fullmatch("s[0-9a-f]{24}", story_id):
            return None
        stories = self.state.stories
        found = np.flatnonzero((stories["id"] == int(story_id[1:17], 16)) & stories["live"])
        return next((slot for slot in found.tolist() if self.id_of(slot) == story_id), None)

    def id_of(self, slot: int) -> str:
        story = self.state.stories[slot]
        return f"s{story['id']:016x}{story['id_tail']:08x}"

    def top_terms(self, slot: int, count: int) -> tuple[Ints, Floats]:
        story = self.state.stories[slot]
        cells = slot, slice(story["length"])
        terms, masses = self.state.terms[cells].copy(), self.state.masses[cells].copy()
        if self._live:  # it may since have taken in newer terms, or have given its slot away
            stories, vocabulary_size = self._live
            known = (terms < vocabulary_size) & (stories[slot]["id"] == story["id"])
            terms, masses = terms[known], masses[known]
        order = np.argsort(-masses, kind="stable")[:count]
        return terms[order], masses[order] / story["mass"]

    def label(self, slot: int, forms: Strings) -> str:
        return ", ".join(forms[self.top_terms(slot, LABEL_WORDS)[0]])

    def frozen(self, vocabulary_size: int) -> Stories:
        """A copy to read from, whose ids and sizes later documents do not change. The stories'
        terms are shared, since they take long to copy and few are read."""
        frozen, state = copy.copy(self), self.state
        frozen._live = state.stories, vocabulary_size
        frozen.state = state._replace(stories=state.stories.copy())
        return frozen

    def make_room(self, vocabulary_size: int) -> None:
        state = self.state
        if vocabulary_size > len(state.probe):
            self.state = state._replace(
                posted=grown(state.posted, vocabulary_size),
                strengths=grown(state.strengths, vocabulary_size),
                wording=grown(state.wording, vocabulary_size),
                probe=grown(state.probe, vocabulary_size),
            )

    def expire(self, first_number: int) -> None:
        """Free the stories whose last document has left the window."""
        stories = self.state.stories
        if first_number - self._expired_before < len(stories) // 64:  # a scan has to be worth it
            return
        self._expired_before = first_number
        ended = np.flatnonzero(stories["live"] & (stories["last"] < first_number))
        if self._known_slots is not None:
            for key in stories["id"][ended].tolist():
                self._known_slots.pop(key, None)
        self._release(ended)
        is_live = stories["live"][self.trended["slot"]]
        self.trended = self.trended[is_live & (self.trended["seen"] > first_number)]

    def used_terms(self) -> Ints:
        lengths = self.state.stories["length"]
        return np.asarray(
            self.state.terms[: len(lengths)][np.arange(STORY_TERMS) < lengths[:, None]]
        )

    def renumber(self, kept: Ints, numbers: Ints) -> None:
        """Term `kept[t]` becomes t; `numbers` is the inverse."""
        state = self.state
        self.state = state._replace(
            terms=np.maximum(numbers, 0).astype(np.int32).take(state.terms),
            posted=state.posted[kept],
            strengths=state.strengths[kept],
            wording=state.wording[kept],
            probe=state.probe[kept],
        )

    @property
    def _slots(self) -> dict[int, int]:
        """By id. Deciding has no use for it, so it is kept only once it has been asked for."""
        if self._known_slots is None:
            live = np.flatnonzero(self.state.stories["live"])
            ids = self.state.stories["id"][live]
            self._known_slots = dict(zip(ids.tolist(), live.tolist(), strict=True))
        return self._known_slots

    def _follow(
        self,
        rows: Weighted,
        slots: Ints,
        merges: Ints,
        first: int,
        ticks: Floats,
        hints: Ints = _NO_HINTS,
    ) -> Batch:
        founders, merged = np.full((2, len(slots)), NONE, np.int32)
        clocks = self.clock + np.cumsum(np.broadcast_to(ticks, len(slots)))
        batch = Batch(*rows, clocks, first, slots, hints, self._free, merges, founders, merged)
        kernels.follow(self.state, batch)
        self.clock = float(clocks.max(initial=self.clock))
        return batch

    def _find(self, references: np.ndarray) -> Ints:
        slots = map(self._slots.get, references["id"].tolist(), itertools.repeat(NONE))
        return np.where(references["born"] > 0, np.fromiter(slots, np.int32, len(references)), NONE)

    def _name(self, references: np.ndarray) -> None:
        """Give the next free slots to these new stories."""
        self._reserve(len(references))
        slots, self._free = self._free[: len(references)], self._free[len(references) :]
        for field in ("id", "id_tail", "born"):
            self.state.stories[field][slots] = references[field]
        self.state.stories["live"][slots] = True
        if self._known_slots is not None:
            self._known_slots.update(zip(references["id"].tolist(), slots.tolist(), strict=True))

    def _reserve(self, count: int) -> None:
        if len(self._free) >= count:
            return
        # The large arrays double, but room that no slot has had yet takes no memory.
        state, old = self.state, len(self.state.stories)
        size = old + max(count - len(self._free), old // 16)
        self.state = state._replace(
            stories=np.append(state.stories, np.zeros(size - old, STORY)),
            terms=grown(state.terms, size),
            masses=grown(state.masses, size),
            votes=grown(state.votes, size),
        )
        self._release(np.arange(old, size))

    def _release(self, slots: Ints) -> None:
        blank = np.zeros(1, STORY)
        blank["merged_into"] = NONE
        self.state.stories[slots] = blank
        self._free = np.concatenate([self._free, slots], dtype=np.int32)
