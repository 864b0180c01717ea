"""Rewriting the log's entries without the erased documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cdc_stream.arrays import Flags, Hashes, PackedBytes
from cdc_stream.entry import EMPTY, Arrivals
from cdc_stream.service.erasure.words import ErasedWords
from cdc_stream.text.analyzer import Vocabulary
from cdc_stream.text.counts import TermCounts


@dataclass(frozen=True)
class Marked:
    entry: Arrivals
    erased: Flags
    texts: list[bytes] | None
    """Read only if some are erased."""

    def used(self, among: Flags) -> Flags:
        """The terms of its vocabulary that these documents have."""
        counts = self.entry.counts
        return counts.rows.emptied(~among).df(counts.vocabulary.terms.size) > 0


def erased_words(log: Sequence[Marked]) -> ErasedWords:
    touched = [marked for marked in log if marked.erased.any()]
    others = [marked for marked in log if not marked.erased.any()]
    staying = _joined([m.entry.counts.vocabulary.hashes[m.used(~m.erased)] for m in log])
    terms, forms = set[str](), set[str]()
    for marked in touched:
        vocabulary, own = marked.entry.counts.vocabulary, marked.used(marked.erased)
        is_gone = own & ~np.isin(vocabulary.hashes, staying)
        terms.update(vocabulary.terms.texts(np.flatnonzero(is_gone)))
        forms.update(map(str.casefold, vocabulary.forms.texts(np.flatnonzero(is_gone))))
        forms.update(_lone_forms(marked, own & ~is_gone))
    if forms:
        for marked in others:  # what another batch has written so is not theirs alone
            forms.difference_update(map(str.casefold, marked.entry.counts.vocabulary.forms.texts()))
        for marked in touched:
            unshared = np.flatnonzero(marked.used(~marked.erased) & ~marked.used(marked.erased))
            forms.difference_update(
                map(str.casefold, marked.entry.counts.vocabulary.forms.texts(unshared))
            )
    used = _joined([m.entry.counts.vocabulary.hashes[m.used(m.erased)] for m in touched])
    return ErasedWords(frozenset(terms), frozenset(forms), used)


def rewritten(marked: Marked, words: ErasedWords, ids: set[str]) -> Arrivals | None:
    """None if nothing changes. `ids` are those of all erased documents."""
    entry, erased, said = marked.entry, marked.erased, marked.entry.assignments
    labels, events = list(map(words.label, said.labels)), list(map(words.scrubbed, entry.events))
    themes = [theme and (theme[0], words.label(theme[1])) for theme in said.themes]
    pairs = zip(entry.duplicates.tolist(), entry.originals, strict=True)
    copies = {index: name for index, name in pairs if not erased[index] and name not in ids}
    near = {
        i: name for i, name in entry.near_originals.items() if not erased[i] and name not in ids
    }
    before = said.labels, said.themes, entry.events, len(entry.originals), entry.near_originals
    if not erased.any() and (labels, themes, events, len(copies), near) == before:
        return None

    def blanked(column: np.ndarray, blank: int = 0) -> np.ndarray:
        column = np.broadcast_to(column, (entry.size, *column.shape[1:])).copy()
        column[erased] = blank
        return column

    tags = said.tags._replace(clusters=blanked(said.tags.clusters, -1))
    statuses = blanked(said.statuses, EMPTY)
    return replace(
        entry,
        ids=without(entry.ids, erased, ""),
        facets=entry.facets and without(entry.facets, erased, None),
        counts=_counts(marked, words) if erased.any() else entry.counts,
        fingerprints=blanked(entry.fingerprints),
        stories=blanked(entry.stories),
        assignments=replace(said, statuses=statuses, tags=tags, labels=labels, themes=themes),
        duplicates=np.array(list(copies), entry.duplicates.dtype),
        originals=list(copies.values()),
        near_originals=near,
        figures=blanked(entry.figures),
        reversals=blanked(entry.reversals),
        trimmed=blanked(entry.trimmed),
        events=events,
    )


def without[Item](items: list[Item], erased: Flags, blank: Item) -> list[Item]:
    return [blank if is_erased else item for item, is_erased in zip(items, erased, strict=True)]


def _lone_forms(marked: Marked, terms: Flags) -> set[str]:
    """A batch keeps one written form of each term, which may be that of an erased document."""
    vocabulary, numbers = marked.entry.counts.vocabulary, np.flatnonzero(terms)
    postings = marked.entry.counts.rows.emptied(marked.erased).transposed(len(terms))
    texts, lone = marked.texts, set()
    for number, term, form in zip(
        numbers, vocabulary.terms.texts(numbers), vocabulary.forms.texts(numbers), strict=True
    ):
        if form.casefold() != term and not (
            texts and _is_in(form, texts, postings.row(int(number))[0])
        ):
            lone.add(form.casefold())
    return lone


def _is_in(form: str, texts: list[bytes], indexes: np.ndarray) -> bool:
    word = form.encode()
    return any(word in texts[index] for index in indexes)


def _counts(marked: Marked, words: ErasedWords) -> TermCounts:
    vocabulary, used = marked.entry.counts.vocabulary, marked.used(~marked.erased)
    kept = np.flatnonzero(used)
    terms, forms = vocabulary.terms.texts(kept), vocabulary.forms.texts(kept)
    forms = [t if f.casefold() in words.forms else f for t, f in zip(terms, forms, strict=True)]
    rows = marked.entry.counts.rows.emptied(marked.erased).renumbered(np.cumsum(used) - 1)
    packed = vocabulary.terms.take(kept), vocabulary.hashes[kept], PackedBytes.of_texts(forms)
    if (vectors := marked.entry.counts.vectors) is not None:
        vectors = vectors * ~marked.erased[:, None]
    return TermCounts(Vocabulary(*packed, vocabulary.form_counts[kept]), rows, vectors)


def _joined(parts: list[Hashes]) -> Hashes:
    return np.concatenate([np.empty(0, np.uint64), *parts])
