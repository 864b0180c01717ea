"""Snippets with the matching words marked, and the key phrases of a set of documents."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from cdc_stream.arrays import Ints, starts_of
from cdc_stream.search import spelling
from cdc_stream.search.index import Index
from cdc_stream.text.characters import FIRST_UNSPACED
from cdc_stream.text.scan import SHOUTED, as_typed, scan
from cdc_stream.window.snapshot import Snapshot

SNIPPET_CHARACTERS = 240
PHRASE_DOCUMENTS, PHRASE_BYTES = 16, 700
KEY_PHRASES = 5
_LEAD_IN = 60

Piece = tuple[str, bool]
"""A stretch of text, and whether it is marked."""


def snippets(
    texts: list[str], terms: Collection[str], phrases: Sequence[str], index: Index
) -> list[list[Piece]]:
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    marked = {*phrases, *(_forms(texts, terms, index) if terms else ())}
    patterns = map(spelling.pattern, sorted(marked, key=lambda own: (-len(own), own)))
    marks = re.compile("|".join(patterns)) if marked else None
    return [_snippet(text, marks) for text in texts]


def opening(text: str) -> str:
    return "".join(piece for piece, _ in _snippet(text, None))


def key_phrases(
    groups: list[Ints], left_out: Ints, index: Index, window: Snapshot
) -> list[list[str]]:
    """For each group of positions, best first."""
    groups = [group[:PHRASE_DOCUMENTS] for group in groups]
    sequences = index.analyze([window.text(at, PHRASE_BYTES) for group in groups for at in group])
    tokens = window.find(sequences.vocabulary.hashes)[sequences.tokens].astype(np.int64)
    firsts = starts_of(list(map(len, groups)))
    starts = (
        sequences.starts[at : at + len(group) + 1]
        for at, group in zip(firsts, groups, strict=False)
    )
    return [
        _phrases(group, tokens[own[0] : own[-1]], np.diff(own), left_out, window)
        for group, own in zip(groups, starts, strict=True)
    ]


def _phrases(
    positions: Ints, tokens: Ints, lengths: Ints, left_out: Ints, window: Snapshot
) -> list[str]:
    """Neighbouring terms that several of the documents share, then single terms."""
    idf, phrases, used = window.idf, [], set(left_out.tolist())
    owners = np.repeat(np.arange(len(positions)), lengths)
    a, b = tokens[:-1], tokens[1:]
    paired = (owners[:-1] == owners[1:]) & (a >= 0) & (b >= 0) & (a != b)
    once_each = np.unique((a * len(idf) + b)[paired] * PHRASE_DOCUMENTS + owners[:-1][paired])
    codes, counts = np.unique(once_each // PHRASE_DOCUMENTS, return_counts=True)
    firsts, seconds = np.divmod(codes, max(len(idf), 1))
    for pair in np.argsort(-(counts - 1) * (idf[firsts] + idf[seconds]))[: 4 * KEY_PHRASES]:
        terms = [int(firsts[pair]), int(seconds[pair])]
        if counts[pair] > 1 and not used.issuperset(terms):
            phrases.append(_joined(*window.forms[terms]))
            used.update(terms)
    singles, counts = np.unique(window.rows.take(positions).terms, return_counts=True)
    best = singles[np.argsort(-(counts - 0.8) * idf[singles], kind="stable")[: 4 * KEY_PHRASES]]
    phrases += [window.forms[term] for term in best.tolist() if term not in used]
    return phrases[:KEY_PHRASES]


def _joined(one: str, other: str) -> str:
    overlap = one >= FIRST_UNSPACED and one[-1] == other[0]
    return one + other[1:] if overlap else f"{one} {other}"


def _forms(texts: list[str], terms: Collection[str], index: Index) -> list[str]:
    """The written forms, in these texts, of these terms."""
    forms = list({form.removesuffix(SHOUTED) for form in scan(texts).forms.texts()})
    sequences = index.analyze(list(map(as_typed, forms)))
    wanted = np.array([term in terms for term in sequences.vocabulary.terms.texts()], bool)
    owners = np.repeat(np.arange(len(forms)), np.diff(sequences.starts))
    return [forms[owner] for owner in owners[wanted[sequences.tokens]]]


def _snippet(text: str, marks: re.Pattern[str] | None) -> list[Piece]:
    found = marks.search(spelling.folded(text)) if marks else None
    start = 0
    if found and found.end() > SNIPPET_CHARACTERS - _LEAD_IN:
        start = max(found.start() - _LEAD_IN, 0)
        start = text.find(" ", start, found.start()) + 1 or start
    shown = " ".join(text[start : start + 2 * SNIPPET_CHARACTERS].split())
    if len(shown) > SNIPPET_CHARACTERS:
        cut = shown.rfind(" ", SNIPPET_CHARACTERS - 30, SNIPPET_CHARACTERS)
        shown = shown[: cut if cut > 0 else SNIPPET_CHARACTERS] + "…"
    shown = "…" * (start > 0) + shown
    pieces, at = [], 0
    for mark in marks.finditer(spelling.folded(shown)) if marks else ():
        pieces += [(shown[at : mark.start()], False), (shown[mark.start() : mark.end()], True)]
        at = mark.end()
    return [piece for piece in [*pieces, (shown[at:], False)] if piece[0]]
