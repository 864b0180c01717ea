"""Describing clusters in words."""

import itertools

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, Strings
from cdc_stream.clustering.information.bottleneck import Partition, merge_targets
from cdc_stream.clustering.information.contexts import contexts
from cdc_stream.clustering.information.divergence import jensen_shannon, sum_by_cluster
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.clustering.tuning import TUNING

KEYWORDS = 20
LABEL_WORDS = 3


def top_terms(attractors: Rows, background: Floats, df: Ints, count: int = KEYWORDS) -> Rows:
    """Each attractor's terms that rank highest by p·ln(p / background), best first, with p."""
    shares = attractors.normalized()
    p = shares.values
    lift = np.log(p / background.astype(np.float32).take(shares.terms))
    # The small second term orders a lone cluster, whose lift is zero throughout.
    scores = p * (np.maximum(lift, 0) + 1e-3)
    # A term in no document is the seed of a named or pinned cluster, and keeps its rank.
    trust = np.where(df, df / (df + TUNING.keyword_prior), 1)
    scores *= trust.astype(np.float32).take(shares.terms)
    indexes = Rows(shares.starts, np.arange(len(p), dtype=np.int32), scores).heaviest(count)
    owners = np.repeat(np.arange(indexes.size), indexes.lengths)
    cells = indexes.terms[np.lexsort((-indexes.values, owners))]
    return Rows(indexes.starts, shares.terms[cells], p[cells])


def as_keywords(top: Rows, terms: Strings, forms: Strings) -> list[list[Keyword]]:
    flat = list(
        map(
            Keyword,
            terms[top.terms].tolist(),
            forms[top.terms].tolist(),
            top.values.tolist(),
            strict=False,
        )
    )
    return [flat[start:end] for start, end in itertools.pairwise(top.starts.tolist())]


def label_words(keywords: list[Keyword], previous: list[Keyword] | None = None) -> list[Keyword]:
    leading = [keyword.term for keyword in keywords[: TUNING.label_hold_rank]]
    if previous and len(previous) >= min(LABEL_WORDS, len(keywords)):
        held = {keyword.term for keyword in previous}
        weakest = min((k.probability for k in keywords if k.term in held), default=0)
        outdone = any(k.probability > 2 * weakest for k in keywords[:2] if k.term not in held)
        if held.issubset(leading) and held.intersection(leading[:2]) and not outdone:
            return previous
    words: list[Keyword] = []
    for keyword in keywords:
        if len(words) < LABEL_WORDS and not any(_overlap(keyword, word) for word in words):
            words.append(keyword)
    return words


def _overlap(one: Keyword, other: Keyword) -> bool:
    """Two pieces of one word or phrase, which a label should not spend two places on."""
    a, b = one.term.lstrip("#"), other.term.lstrip("#")
    if len(a) <= 2 and len(b) <= 2 and not (a.isascii() or b.isascii()):
        return a[-1] == b[0] or b[-1] == a[0]
    return not set(a.split()).isdisjoint(b.split())


def context_terms(partition: Partition, rows: Rows, postings: Rows, top: Rows) -> Ints:
    """For each cluster, the leading keyword whose own context is nearest the attractor."""
    ranks = np.minimum(np.arange(LABEL_WORDS), top.lengths[:, None] - 1)
    words = top.terms[top.starts[:-1, None] + ranks]
    having = postings.take(words.ravel())
    documents = int(np.clip(rows.size // (4 * partition.count), *TUNING.context_documents))
    newest = having.with_values(having.terms + 1).heaviest(documents)
    own = contexts(rows, newest, np.arange(words.size))
    owners = np.repeat(np.arange(words.size) // LABEL_WORDS, own.lengths)
    attractor = (partition.table[own.terms, owners] / partition.sizes[owners]).astype(np.float32)
    nearest = jensen_shannon(own, attractor).reshape(words.shape).argmin(axis=1)
    chosen: Ints = words[np.arange(len(words)), nearest]
    return chosen


def parent_labels(
    partition: Partition, attractors: Rows, background: Floats, training: TrainingSet
) -> list[str | None]:
    """The label of each cluster's group, one level up. A handful of clusters needs no groups."""
    if partition.count <= 6:
        return [None] * partition.count
    count = round(1.2 * partition.count**0.5)
    targets = merge_targets(partition.pair_costs(), partition.sizes, count)
    groups = np.unique(targets, return_inverse=True)[1]
    table = sum_by_cluster(attractors, groups, training.size, count)
    top = top_terms(Rows.of_columns(table, count), background, training.postings.lengths, 8)
    keywords = as_keywords(top, training.terms.names, training.forms)
    labels = [", ".join(word.word for word in label_words(group)) for group in keywords]
    return [labels[group] for group in groups]
