"""Finding the documents that match a query, or resemble an example, best first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Floats, Ints, sort_keys
from cdc_stream.errors import CdcError
from cdc_stream.search import ranking
from cdc_stream.search.index import Index
from cdc_stream.search.query import Not, Query, Text, leaves, parse, pruned, written
from cdc_stream.search.spelling import Spelt
from cdc_stream.search.suggestions import corrected
from cdc_stream.text.scan import as_typed
from cdc_stream.window.snapshot import Snapshot

EXAMPLE_TERMS = 16
"""Only documents with one of an example's heaviest terms are scored: the rest are far off."""
EXAMPLE_MATCHES = 100


@dataclass(frozen=True)
class Matches:
    positions: Ints
    scores: Floats
    terms: Ints
    """What to highlight, with…"""
    phrases: Sequence[str] = ()
    reading: str | None = None
    left_out: Sequence[str] = ()
    suggestion: str | None = None


def match_query(query: str, index: Index, window: Snapshot, among: Flags) -> Matches:
    parsed = parse(query)
    listed = list(leaves(parsed))
    hits = {leaf: _look_up(leaf, index, window) for leaf, _ in listed}
    # A stop word is looked for only in quotes, or if there is nothing else.
    kept = [leaf for leaf, hit in hits.items() if hit and not hit.is_common]
    kept = kept or [leaf for leaf, hit in hits.items() if hit]
    if (read := pruned(parsed, kept)) is None:
        raise CdcError("the query has only signs, or words that need the documents' stored text")
    found = {leaf: hit for leaf in kept if (hit := hits[leaf])}
    wanted = {leaf: found[leaf] for leaf, is_wanted in listed if is_wanted and leaf in found}
    terms = np.unique(np.concatenate([np.empty(0, int), *(hit.terms for hit in wanted.values())]))
    terms = terms[terms >= 0]
    positions = np.flatnonzero(_evaluate(read, found) & window.searchable & among)
    scores = ranking.cosines(window, positions, terms, np.ones(len(terms)))
    stemmed = [hit.terms for leaf, hit in wanted.items() if not leaf.is_phrase]
    unknown = [leaf.text for leaf, hit in wanted.items() if not hit.documents.any()]
    return replace(
        _ranked(positions, scores, terms[np.isin(terms, [*chain(*stemmed)])], len(positions)),
        phrases=[leaf.text for leaf, hit in wanted.items() if hit.is_spelt],
        reading=written(read),
        left_out=[leaf.text for leaf in hits if leaf not in found],
        suggestion=corrected(query, unknown, window) if unknown else None,
    )


def match_example(
    terms: Ints,
    tf: Floats,
    index: Index,
    window: Snapshot,
    among: Flags,
    vector: Ints | None = None,
) -> Matches:
    """A score is 1 − JS divergence; with a vector, the mean of that and the vectors' cosine.
    Terms that no other document has count for nothing."""
    terms, tf = terms[terms >= 0], tf[terms >= 0]
    weights = (1 + np.log(tf)) * window.idf[terms]
    order = np.lexsort((-weights, window.df[terms] < 2))
    telling = terms[order[:EXAMPLE_TERMS]]
    candidates, among = index.having(telling) & among, among & window.searchable
    cosines = None
    if vector is not None and vector.any() and window.vectors is not None:
        cosines = ranking.vector_cosines(window.vectors, vector) * among
        candidates[np.argsort(-cosines)[: min(3 * EXAMPLE_MATCHES, among.sum())]] = True
    positions = np.flatnonzero(candidates & among)
    scores = 1 - ranking.divergences(window, positions, terms, tf)
    scores = scores if cosines is None else (scores + cosines[positions]) / 2
    return _ranked(positions, scores, telling, EXAMPLE_MATCHES)


class _Hit(NamedTuple):
    documents: Flags
    terms: Ints
    is_spelt: bool
    is_common: bool


def _look_up(leaf: Text, index: Index, window: Snapshot) -> _Hit | None:
    """A word matches as it is spelt, and by its stem. A phrase or a number only as it is spelt."""
    words = Spelt.of([leaf.text.encode(errors="replace")]).words
    hashes = index.analyze([as_typed(leaf.text)]).vocabulary.hashes
    terms, has_digits = window.find(hashes), any(map(str.isdigit, leaf.text))
    is_exact = (leaf.is_phrase or has_digits) and window.has_texts
    if leaf.is_phrase and len(words) > 1 and window.size and not window.has_texts:
        raise CdcError("a phrase needs the documents' text, and --store-text is none")
    # As they are spelt, C++ is C and US is us.
    is_acronym = len(hashes) and not len(index.analyze([leaf.text.lower()]).tokens)
    is_marked = len(hashes) and (is_acronym or "+" in leaf.text or "#" in leaf.text)
    is_spelt = bool(len(words) and window.has_texts and (len(words) > 1 or not is_marked))
    if not (is_spelt or len(terms)):
        return None
    documents = index.having_words(words) if is_spelt else np.zeros(window.size, bool)
    if len(terms) and not (is_exact and is_spelt):
        documents |= _having_all(terms, index)
    for language in () if is_exact else window.other_languages:
        own = window.find(index.analyze([as_typed(leaf.text)], language).vocabulary.hashes)
        if len(own) and not np.array_equal(own, terms):
            more = _having_all(own, index) & (window.languages == language)
            documents, terms = documents | more, np.append(terms, own[: len(own) * more.any()])
    return _Hit(documents, terms, is_spelt, not (len(terms) or leaf.is_phrase or has_digits))


def _having_all(terms: Ints, index: Index) -> Flags:
    return np.asarray(np.logical_and.reduce([index.having(term) for term in terms[:, None]]))


def _ranked(positions: Ints, scores: Floats, terms: Ints, limit: int) -> Matches:
    """The newer document wins a tie."""
    order = np.argsort(-sort_keys(np.maximum(scores, 0), positions))[:limit]
    return Matches(positions[order], scores[order], terms)


def _evaluate(query: Query, found: dict[Text, _Hit]) -> Flags:
    if isinstance(query, Text):
        return found[query].documents
    if isinstance(query, Not):
        return ~_evaluate(query.part, found)
    combine = np.logical_and if query.needs_all else np.logical_or
    return np.asarray(combine.reduce([_evaluate(part, found) for part in query.parts]))
