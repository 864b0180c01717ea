"""How much each word counts in the refined method."""

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, picked
from cdc_stream.arrays.lanes import zero_table
from cdc_stream.clustering.information.contexts import context_entropies
from cdc_stream.clustering.information.divergence import row_xlogx, sum_by_cluster, xlogx
from cdc_stream.clustering.tuning import TUNING


def weighted(rows: Rows, weights: Floats) -> Rows:
    rows = rows.with_values(rows.values * picked(weights, rows.terms))
    return rows.heaviest(TUNING.terms_per_document)


def documents(rows: Rows, weights: Floats) -> Rows:
    """q(y|x) ∝ (1 + ln tf)·weight(y), scaled to masses that average 1."""
    rows = weighted(rows, weights)
    sums = rows.sums()
    masses = np.minimum(sums, TUNING.outlier_cap * sums.mean()) ** TUNING.mass_exponent
    return rows.scaled(masses / masses.mean() / sums)


def context_weights(counts: Rows, rows: Rows, postings: Rows) -> tuple[Floats, Floats]:
    """Each word's weight, and the entropy of its context. `rows` are the damped `counts`.

    A word is telling when its context lies further from the mean document than is usual for its
    df (the residual of ln KL on a cubic in ln df), and when documents that use it repeat it.
    """
    df = postings.lengths
    used = np.flatnonzero(df)
    length = max(TUNING.min_context_terms, int((TUNING.context_work / rows.size) ** 0.5))
    rows = rows.heaviest(length).normalized()
    entropies = np.zeros(len(df))
    entropies[used] = context_entropies(rows, postings, used, exact=False)
    log_mean = np.log(np.maximum(rows.term_sums(len(df)) / rows.size, 1e-30)).astype(np.float32)
    cross_entropy = -rows.sums(rows.values * picked(log_mean, rows.terms)).astype(np.float32)
    kl = postings.sums(picked(cross_entropy, postings.terms))[used] / df[used] - entropies[used]
    residuals = _residuals(np.log(np.maximum(kl, 0) + 0.001), df[used])
    repeats = counts.term_sums(len(df))[used] / df[used]
    weights = np.ones(len(df), np.float32)
    burstiness = np.minimum(repeats, TUNING.outlier_cap) ** TUNING.burstiness_exponent
    weights[used] = np.exp(TUNING.narrowness_exponent * residuals) * burstiness
    weights[used] /= _companions(postings)[used]
    return weights, entropies


def _companions(postings: Rows) -> Ints:
    """How many words are in just the same documents as each, as those of a signature are.
    Together they count as one."""
    draws = np.random.default_rng(0).random(int(postings.terms.max()) + 1, np.float32)
    prints = postings.sums(picked(draws, postings.terms))
    _, groups, sizes = np.unique(prints, return_inverse=True, return_counts=True)
    return np.asarray(sizes[groups])


def sharpened(weights: Floats, rows: Rows, labels: Ints) -> Floats:
    """Raise the words that keep to few clusters, by KL(p(cluster|word) ‖ p(cluster))."""
    count = int(labels.max()) + 1
    presence = rows.with_values(np.ones(len(rows.terms), np.float32))
    spread = sum_by_cluster(presence, labels, len(weights), count)
    prior = np.bincount(labels, rows.lengths, count).astype(np.float32) + 1
    prior /= prior.sum()
    added = zero_table(1, count)
    added[0, :count] = TUNING.specificity_prior * prior
    totals = rows.df(len(weights)) + TUNING.specificity_prior
    by_prior = spread[:, :count] @ np.log(prior) + TUNING.specificity_prior * xlogx(prior).sum()
    kl = np.maximum((row_xlogx(spread, added) - by_prior) / totals - np.log(totals), 0)
    specificity = (kl + 0.05) ** TUNING.specificity_exponent
    return np.asarray(weights**TUNING.first_weight_exponent * specificity, np.float32)


def _residuals(values: Floats, df: Ints) -> Floats:
    """What a cubic in ln df leaves, fitted with weights df^¼. Words of one df are pooled."""
    words = np.bincount(df)
    distinct = np.flatnonzero(words)
    means = np.bincount(df, values)[distinct] / words[distinct]
    powers = np.vander(np.log(distinct), min(4, (len(distinct) + 1) // 2))
    weights = distinct**0.25 * np.sqrt(words[distinct])
    coefficients = np.linalg.lstsq(powers * weights[:, None], means * weights)[0]
    expected = np.zeros(len(words))
    expected[distinct] = powers @ coefficients
    return values - expected[df]
