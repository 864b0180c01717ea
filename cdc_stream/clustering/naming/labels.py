"""A label is three keywords. It changes only when it has become wrong, and no two are the same."""

import itertools
from collections.abc import Iterable, Iterator

from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.clustering.tuning import TUNING

LABEL_WORDS = 3


def labels(
    keywords: list[list[Keyword]], previous: list[list[Keyword] | None], taken: Iterable[str] = ()
) -> list[list[Keyword]]:
    """The words of each label, given its former words. `taken` labels belong to others."""
    used = {_key(label.split(", ")) for label in taken}
    kept = [
        old if old and _holds(old, new) else None
        for old, new in zip(previous, keywords, strict=True)
    ]
    chosen: list[list[Keyword]] = [[] for _ in keywords]
    for number in sorted(range(len(keywords)), key=lambda number: kept[number] is None):
        for words in _candidates(kept[number], keywords[number]):
            if (key := _key(keyword.word for keyword in words)) not in used:
                used.add(key)
                chosen[number] = words
                break
    return chosen


def _key(words: Iterable[str]) -> frozenset[str]:
    """The same words in another order, or another case, tell no one which cluster is which."""
    return frozenset(word.casefold() for word in words)


def _holds(label: list[Keyword], keywords: list[Keyword]) -> bool:
    """Its words are still keywords, and the leading keyword has not left them far behind."""
    now = {keyword.term: keyword.probability for keyword in keywords}
    if len(label) < len(_fresh(keywords)) or any(word.term not in now for word in label):
        return False
    strongest = max(now[word.term] for word in label)
    return keywords[0].probability <= TUNING.label_outdone * strongest


def _candidates(kept: list[Keyword] | None, keywords: list[Keyword]) -> Iterator[list[Keyword]]:
    if kept:
        yield kept
    words = _fresh(keywords)
    yield words
    for keyword in keywords:
        if not any(_overlap(keyword, word) for word in words):
            yield [*words[:-1], keyword]
    for number in itertools.count(2):  # a vocabulary too small to tell them apart
        yield [*words, Keyword(str(number), str(number), 0)]


def _fresh(keywords: list[Keyword]) -> list[Keyword]:
    words: list[Keyword] = []
    for keyword in keywords:
        if not any(_overlap(keyword, word) for word in words):
            words.append(keyword)
        if len(words) == LABEL_WORDS:
            break
    return words


def _overlap(one: Keyword, other: Keyword) -> bool:
    """Two pieces of one word or phrase, which a label should not spend two places on."""
    a, b = one.term.lstrip("#"), other.term.lstrip("#")
    if len(a) <= 2 and len(b) <= 2 and not (a.isascii() or b.isascii()):
        return a[-1] == b[0] or b[-1] == a[0]
    return not set(a.split()).isdisjoint(b.split())
