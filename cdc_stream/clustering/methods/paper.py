"""Contextual Document Clustering as published (Dobrynin, Patterson and Rooney, ECIR 2004).

The words with the narrowest contexts are chosen band by band, and their contexts are the
attractors. A document goes to the attractor with the least Jensen-Shannon divergence.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Floats, Ints, Numbering, Rows
from cdc_stream.clustering.information.bands import Bands, narrowest
from cdc_stream.clustering.information.choices import usual_doubt
from cdc_stream.clustering.information.contexts import context_entropies, contexts
from cdc_stream.clustering.method import Method
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Keyword, cluster_id
from cdc_stream.clustering.naming.identity import next_catalogue, shared_documents
from cdc_stream.clustering.naming.keywords import as_keywords, top_terms
from cdc_stream.clustering.sample import Sample, evenly
from cdc_stream.clustering.themes import themes_of_attractors
from cdc_stream.settings import MAX_CLUSTERS, Recipe

COUNTED_DOCUMENTS = 10_000
"""Sizes and successors are estimated from this many documents."""


class Paper(Method):
    filters_noise = anchors = False
    reads_counters = True
    corpus_sample = 2**62

    def fit(self, sample: Sample, recipe: Recipe, parent: Model | None) -> Model:
        return reselect(sample, recipe, parent)

    def distributions(self, counts: Rows, columns: Ints, weights: Floats) -> Rows:
        return counts.normalized().renumbered(columns)

    def size_costs(self, sizes: Floats) -> Floats:
        """The masses are equal, so the least cost is the least plain JS."""
        return np.zeros(len(sizes))


METHOD = Paper()


class Selection(NamedTuple):
    candidates: Ints
    entropies: Floats
    words: Ints


def select(sample: Sample, postings: Rows, recipe: Recipe) -> Selection:
    band = Bands(recipe.df_min, recipe.alpha, recipe.bands).of(sample.df)
    candidates = np.flatnonzero((band >= 0) & (postings.lengths > 0))
    candidates = candidates[np.argsort(sample.terms[candidates])]  # the order that breaks ties
    entropies = context_entropies(sample.counts, postings, candidates, exact=True)
    # The authors give no rule for the number; this one passes through their own example.
    automatic = min(MAX_CLUSTERS, round((2 * sample.population) ** 0.5))
    wanted = recipe.limit or automatic
    words = candidates[narrowest(band[candidates], entropies, wanted)]
    return Selection(candidates, entropies, words)


def reselect(sample: Sample, recipe: Recipe, parent: Model | None) -> Model:
    counts, size = sample.counts, len(sample.terms)
    background = counts.term_sums(size) / counts.values.sum(dtype=float)
    postings = counts.transposed(size)
    words = select(sample, postings, recipe).words
    if len(words):
        attractors = contexts(counts, postings, words)
    else:  # no word falls in any band: one cluster, of everything
        words = background.argmax(keepdims=True)
        attractors = Rows.of([size], np.arange(size), background)
    used = attractors.df(size) > 0
    columns = np.where(used, np.cumsum(used) - 1, -1)
    model = Model(
        version=parent.version + 1 if parent else 1,
        recipe=recipe,
        seen=sample.seen,
        challenged=sample.seen,
        terms=Numbering.of(sample.hashes[used], sample.terms[used]),
        weights=np.ones(np.count_nonzero(used), np.float32),
        attractors=attractors.renumbered(columns),
        doubt=1.0,
        usual_known_share=0,
        catalogue=Catalogue(),
    )

    counted = counts.take(evenly(counts.size, COUNTED_DOCUMENTS))
    labels = model.assign(counted, columns).clusters[:, 0]
    tagged = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[tagged], minlength=len(words)) * sample.population / counted.size
    before = parent.catalogue if parent else Catalogue()
    earlier = {cluster.id: cluster for cluster in before.clusters}
    top = top_terms(attractors, background, postings.lengths)
    keywords = as_keywords(top, sample.terms, sample.forms)
    clusters = []
    for number, word in enumerate(words):
        term, form = sample.terms[word], sample.forms[word]
        terms, values = attractors.row(number)
        old = earlier.get(cluster_id(f"word {term}"))
        clusters.append(
            Cluster(
                id=cluster_id(f"word {term}"),
                words=[Keyword(term=term, word=form, probability=values[terms == word].item())],
                name=old.name if old else None,
                size=round(sizes[number]),
                keywords=keywords[number],
                context_word=form,
            )
        )
    old_labels = np.full(counted.size, -1)
    if parent:
        old_labels = parent.assign(counted, parent.columns(sample.hashes)).clusters[:, 0]
    shared = shared_documents(old_labels, labels, len(earlier), len(clusters))
    doubt = usual_doubt(model.distributions(counted, columns), model.choosable)
    gone = np.zeros(len(earlier), bool)
    clusters, themes = themes_of_attractors(model.attractors, clusters, before, shared, sample.seen)
    catalogue = next_catalogue(before, clusters, themes, shared, gone, sample.seen)
    return replace(model, doubt=doubt, catalogue=catalogue)
