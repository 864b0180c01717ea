"""Which words decided a document's cluster."""

import numpy as np

from cdc_stream.arrays import Flags, Floats, Ints
from cdc_stream.clustering.information.divergence import mass_costs
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.text.counts import TermCounts

DECIDING_WORDS = 8


def deciding_words(model: Model, counts: TermCounts) -> list[list[tuple[str, float]]]:
    """For each document, the words that favour its cluster over the next best, and their shares."""
    columns = model.columns(counts.vocabulary.hashes)
    form_of = dict(zip(columns.tolist(), counts.vocabulary.forms.texts(), strict=True))
    rows = model.distributions(counts.rows, columns)
    choices = model.place(counts.rows, counts.vocabulary.hashes, counts.vectors).clusters
    # The next best is another cluster than its own, which may have several attractors.
    is_own = model.shown_as[choices[:, 1]] == model.shown_as[choices[:, 0]]
    choices[is_own, 1] = choices[is_own, 2]

    among = model.choosable

    def overlap(table: Floats, owners: Ints) -> Floats:
        return mass_costs(rows.values.astype(float), table[rows.terms, owners].astype(float))

    def pull(clusters: Ints) -> Floats:
        owners = np.repeat(clusters, rows.lengths)
        shared = overlap(among.table, owners)
        if len(among.themes):
            shared += among.theme_weight * overlap(among.theme_table, among.themes[owners])
        return np.asarray(shared * (owners >= 0))

    leads = rows.with_values(np.maximum(pull(choices[:, 0]) - pull(choices[:, 1]), 0)).normalized()
    explained = []
    for number in range(leads.size):
        terms, shares = leads.row(number)
        order = np.argsort(-shares, kind="stable")[:DECIDING_WORDS]
        explained.append(
            [(form_of[terms[i]], float(shares[i])) for i in order if shares[i] > 0.005]
        )
    return explained


def fitting(model: Model, counts: TermCounts) -> Flags:
    """Whether enough of each text is more common in its cluster than in the feed."""
    columns = model.columns(counts.vocabulary.hashes)[counts.rows.terms]
    clusters = model.place(counts.rows, counts.vocabulary.hashes, counts.vectors).clusters[:, 0]
    owners = np.repeat(clusters, counts.rows.lengths)
    shares = model.table[columns, owners] / model.sizes[owners]
    usual = model.table[columns].sum(axis=1) / model.sizes.sum()
    speaks = (columns >= 0) & (shares > 0.99 * usual)
    fits = counts.rows.sums(speaks.astype(np.float32)) > TUNING.fitting_share * counts.rows.lengths
    if model.meaning and counts.vectors is not None:
        fits |= model.meaning.recognizes(model.meaning.space.points(counts.vectors), clusters)
    return np.asarray(fits & (clusters >= 0))
