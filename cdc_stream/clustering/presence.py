"""Whether a cluster's subject is still in the feed, judged by the keywords of its signature."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays.jit import Floats, Ints
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.catalogue import Cluster, Keyword, Signature
from cdc_stream.clustering.divergence import sum_by_cluster
from cdc_stream.clustering.material import Material

FADED = 0.2
"""A subject has gone when its keywords are down to this part of their former documents."""
STRONG = 0.9
"""The signature is renewed only at this strength, so that it cannot follow a subject's decline."""
DORMANT_SECONDS = 24 * 3600
MAX_DORMANT = 100


@dataclass(frozen=True)
class Presence:
    """1 is as strong as in the signature, 0 is absent."""

    in_window: float
    lately: float

    @property
    def gone(self) -> bool:
        return max(self.in_window, self.lately) < FADED


def presence(cluster: Cluster, material: Material) -> Presence:
    signature = cluster.signature
    if signature is None:
        return Presence(1, 1)
    terms = material.find(signature.keywords)
    recent = np.where(terms >= 0, material.recent_df[terms], 0)
    df = np.where(
        terms >= 0, material.postings.starts[terms + 1] - material.postings.starts[terms], 0
    )
    importance = np.array([keyword.probability for keyword in signature.keywords]) ** 2

    def strength(documents: Floats) -> float:
        shares = (documents - signature.outside) / np.maximum(signature.inside, 1)
        return float(shares.clip(0, 1) @ importance / importance.sum())

    in_window = strength(material.in_window(df, recent))
    if not material.recent:
        return Presence(in_window, in_window)
    return Presence(in_window, strength(recent * material.sample.population / material.recent))


def signatures(
    keywords: list[list[Keyword]],
    top: Rows,
    labels: Ints,
    sizes: Floats,
    weights: Floats,
    material: Material,
) -> list[Signature]:
    """A signature for each cluster. `top` numbers the `keywords`; `labels` are the documents'."""
    words, places = np.unique(top.terms, return_inverse=True)
    numbers = np.full(material.size, -1)
    numbers[words] = np.arange(len(words))
    having = material.counts.renumbered(numbers)
    recent = np.arange(having.size) >= having.size - material.recent
    stands_for = np.repeat(material.in_window(np.ones(having.size), recent), having.lengths)
    documents = sum_by_cluster(having.with_values(stands_for), labels, len(words), top.size)
    within = top.with_values(documents[places, np.repeat(np.arange(top.size), top.lengths)])
    without = top.with_values(documents.sum(axis=1)[places] - within.values)
    return [
        Signature(
            keywords=keywords[number],
            weights=weights[top.row(number)[0]].tolist(),
            inside=within.row(number)[1].tolist(),
            outside=without.row(number)[1].tolist(),
            share=sizes[number] / sizes.sum(),
        )
        for number in range(top.size)
    ]


def remembered_attractor(signature: Signature, background: Floats, material: Material) -> Floats:
    """The keywords as they were, with the window's mean standing in for all the other terms."""
    probabilities = np.array([keyword.probability for keyword in signature.keywords])
    attractor = background * max(1 - probabilities.sum(), 0)
    attractor[material.find(signature.keywords)] += probabilities
    result: Floats = attractor * signature.share * material.counts.size
    return result
