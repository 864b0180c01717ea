"""Whether a cluster's subject is still in the feed, judged by the keywords of its signature."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.clustering.information.divergence import sum_by_cluster
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.naming.catalogue import Cluster, Keyword, Signature
from cdc_stream.clustering.tuning import TUNING


@dataclass(frozen=True)
class Presence:
    """1 is as strong as in the signature, 0 is absent."""

    in_window: float
    lately: float

    @property
    def gone(self) -> bool:
        return max(self.in_window, self.lately) < TUNING.faded_presence


def presences(clusters: list[Cluster], training: TrainingSet) -> list[Presence]:
    signed = [cluster.signature for cluster in clusters if cluster.signature]
    keywords = [keyword for signature in signed for keyword in signature.keywords]
    terms = training.find(keywords)
    importance = Rows.of(
        [len(signature.keywords) for signature in signed],
        terms,
        np.square([keyword.probability for keyword in keywords]),
    ).normalized()
    inside = np.maximum([count for signature in signed for count in signature.inside], 1)
    outside = np.array([count for signature in signed for count in signature.outside])

    def strengths(documents: Floats) -> list[float]:
        shares = ((documents * (terms >= 0) - outside) / inside).clip(0, 1)
        return list(importance.sums((shares * importance.values).astype(np.float32)))

    recent = training.recent_df[terms]
    lately = in_window = strengths(training.in_window(training.postings.lengths[terms], recent))
    if training.recent:
        lately = strengths(recent * training.sample.population / training.recent)
    found = map(Presence, in_window, lately, strict=True)
    return [next(found) if cluster.signature else Presence(1, 1) for cluster in clusters]


def signatures(
    keywords: list[list[Keyword]],
    top: Rows,
    labels: Ints,
    sizes: Floats,
    weights: Floats,
    training: TrainingSet,
) -> list[Signature]:
    """A signature for each cluster. `top` numbers the `keywords`; `labels` are the documents'."""
    distinct, indexes = np.unique(top.terms, return_inverse=True)
    numbers = np.full(training.size, -1)
    numbers[distinct] = np.arange(len(distinct))
    having = training.counts.renumbered(numbers)
    recent = np.arange(having.size) >= having.size - training.recent
    stands_for = np.repeat(training.in_window(np.ones(having.size), recent), having.lengths)
    documents = sum_by_cluster(having.with_values(stands_for), labels, len(distinct), top.size)
    within = documents[indexes, np.repeat(np.arange(top.size), top.lengths)]
    columns = (weights[top.terms], within, documents.sum(axis=1)[indexes] - within)
    own_weights, inside, outside = (column.tolist() for column in columns)
    cells = map(slice, top.starts[:-1].tolist(), top.starts[1:].tolist(), strict=True)
    return [
        Signature(
            keywords=words,
            weights=own_weights[at],
            inside=inside[at],
            outside=outside[at],
            share=share,
        )
        for words, at, share in zip(keywords, cells, (sizes / sizes.sum()).tolist(), strict=True)
    ]


def remembered_attractor(signature: Signature, background: Floats, training: TrainingSet) -> Floats:
    """The keywords as they were, with the window's mean standing in for all the other terms."""
    probabilities = np.array([keyword.probability for keyword in signature.keywords])
    attractor = background * max(1 - probabilities.sum(), 0)
    attractor[training.find(signature.keywords)] += probabilities
    result: Floats = attractor * signature.share * training.counts.size
    return result
