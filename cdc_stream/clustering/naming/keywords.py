"""Describing clusters in words."""

import itertools

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, Strings
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.information.contexts import contexts
from cdc_stream.clustering.information.divergence import jensen_shannon
from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.clustering.naming.labels import LABEL_WORDS
from cdc_stream.clustering.tuning import TUNING

KEYWORDS = 20


def top_terms(attractors: Rows, background: Floats, df: Ints) -> Rows:
    """Each attractor's terms that rank highest by p·ln(p / background), best first, with p."""
    shares = attractors.normalized()
    p = shares.values
    lift = np.log(p / background.astype(np.float32).take(shares.terms))
    # The small second term orders a lone cluster, whose lift is zero throughout.
    scores = p * (np.maximum(lift, 0) + 1e-3)
    # A term in no document is the seed of a named or pinned cluster, and keeps its rank.
    trust = np.where(df, df / (df + TUNING.keyword_prior), 1)
    scores *= trust.astype(np.float32).take(shares.terms)
    indexes = Rows(shares.starts, np.arange(len(p), dtype=np.int32), scores).heaviest(KEYWORDS)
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
