"""Finding the documents that match a query, or resemble an example, best first."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Flags, Floats, Ints
from cdc_stream.errors import CdcError
from cdc_stream.search import ranking
from cdc_stream.search.index import Index
from cdc_stream.search.query import Not, Query, Text, leaves, parse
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
    """What to highlight."""


def match_query(query: str, index: Index, window: Snapshot, among: Flags) -> Matches:
    parsed = parse(query)
    listed = list(leaves(parsed))
    sequences = index.analyze([as_typed(leaf.text) for leaf, _ in listed])
    hashes = sequences.vocabulary.hashes
    numbers = window.find(hashes)
    found: dict[Text, Flags] = {}
    wanted_terms: list[Ints] = [np.empty(0, np.int32)]
    for position, (leaf, wanted) in enumerate(listed):
        tokens = sequences.tokens[sequences.starts[position] : sequences.starts[position + 1]]
        if not len(tokens):
            continue
        having = np.logical_and.reduce(
            [
                index.having(numbers[[token]]) | index.having_in_text(hashes[token])
                for token in tokens
            ]
        )
        if leaf.is_phrase and len(tokens) > 1:
            if any(text is None for text in window.texts[having]):
                raise CdcError("a phrase needs the documents' text, and --store-text is none")
            having = index.having_phrase(hashes[tokens], having)
        found[leaf] = having
        wanted_terms += [numbers[tokens]] * wanted
    matching = _evaluate(parsed, found)
    if matching is None:
        raise CdcError("the query has only stop words, numbers or links, which are not indexed")
    terms = np.unique(np.concatenate(wanted_terms))
    terms = terms[terms >= 0]
    positions = np.flatnonzero(matching & window.searchable & among)
    scores = ranking.cosines(window, positions, terms, np.ones(len(terms)))
    return _ranked(positions, scores, terms, len(positions))


def match_example(terms: Ints, tf: Floats, index: Index, window: Snapshot, among: Flags) -> Matches:
    """A score is 1 − JS divergence. Terms that no other document has count for nothing."""
    terms, tf = terms[terms >= 0], tf[terms >= 0]
    weights = (1 + np.log(tf)) * ranking.idf(window)[terms]
    order = np.lexsort((-weights, window.df[terms] < 2))
    telling = terms[order[:EXAMPLE_TERMS]]
    positions = np.flatnonzero(index.having(telling) & among)
    scores = 1 - ranking.divergences(window, positions, terms, tf)
    return _ranked(positions, scores, telling, EXAMPLE_MATCHES)


def _ranked(positions: Ints, scores: Floats, terms: Ints, limit: int) -> Matches:
    """The newer document wins a tie."""
    keys = (
        np.maximum(scores, 0).astype(np.float32).view(np.int32).astype(np.int64) << 32 | positions
    )
    order = np.argsort(-keys)[:limit]
    return Matches(positions[order], scores[order], terms)


def _evaluate(query: Query, found: dict[Text, Flags]) -> Flags | None:
    """None for a part with no terms, which is left out."""
    if isinstance(query, Text):
        return found.get(query)
    if isinstance(query, Not):
        inner = _evaluate(query.part, found)
        return None if inner is None else ~inner
    parts = [flags for part in query.parts if (flags := _evaluate(part, found)) is not None]
    combine = np.logical_and if query.needs_all else np.logical_or
    return combine.reduce(parts) if parts else None
