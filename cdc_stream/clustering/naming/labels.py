"""A label is three keywords or phrases. It changes only when wrong, and no two are the same."""

import itertools
from collections.abc import Iterable, Iterator

from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.clustering.tuning import TUNING

LABEL_WORDS = 3


def labels(
    keywords: list[list[Keyword]], previous: list[list[Keyword] | None], taken: Iterable[str] = ()
) -> list[list[Keyword]]:
    """The words of each label, given its former words. `taken` labels belong to others."""
    used = {_key(label) for label in taken}
    kept = [
        old if old and _holds(old, new) else None
        for old, new in zip(previous, keywords, strict=True)
    ]
    chosen: list[list[Keyword]] = [[] for _ in keywords]
    for number in sorted(range(len(keywords)), key=lambda number: kept[number] is None):
        for words in _candidates(kept[number], keywords[number]):
            if (key := _key(" ".join(keyword.word for keyword in words))) not in used:
                used.add(key)
                chosen[number] = words
                break
    return chosen


def _key(label: str) -> frozenset[str]:
    """The same words in another order, or another case, tell no one which cluster is which."""
    return frozenset(label.replace(",", " ").casefold().split())


def _holds(label: list[Keyword], keywords: list[Keyword]) -> bool:
    """Its words are still keywords, and the leading keyword has not left them far behind."""
    now = {term: keyword.probability for keyword in keywords for term in _terms([keyword])}
    terms = _terms(label)
    if len(terms) < len(_fresh(keywords)) or not now.keys() >= set(terms):
        return False
    strongest = max(now[term] for term in terms)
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
        if len(words) == LABEL_WORDS or len(_terms(words)) > LABEL_WORDS + 1:
            break
    return words


def _terms(words: list[Keyword]) -> list[str]:
    return [term.lstrip("#") for word in words for term in word.term.split()]


def _overlap(one: Keyword, other: Keyword) -> bool:
    """Two pieces of one word or phrase, which a label should not spend two places on."""
    pairs = itertools.product(_terms([one]), _terms([other]))
    return any(a == b or shares_a_character(a, b) or shares_a_character(b, a) for a, b in pairs)


def shares_a_character(first: str, second: str) -> bool:
    """Whether they are neighbouring pairs of characters, as Chinese is read."""
    return len(first) == len(second) == 2 and first[1] == second[0] and not first.isascii()
