"""The published method in plain, dense NumPy and SciPy. It shares no code with the product."""

from fractions import Fraction

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy


def dense(rows, width):
    matrix = np.zeros((rows.size, width))
    matrix[np.repeat(np.arange(rows.size), rows.lengths), rows.terms] = rows.values
    return matrix


def contexts(tf):
    """Row z is p(y|z)."""
    sums = (tf > 0).T.astype(float) @ tf
    return sums / sums.sum(axis=1, keepdims=True)


def narrow_words(tf, terms, wanted, df_min=5, alpha=2.0, bands=7):
    df, entropies = (tf > 0).sum(axis=0), entropy(contexts(tf), axis=1)
    members = [
        [z for z in range(len(terms)) if df_min * alpha**i <= df[z] < df_min * alpha ** (i + 1)]
        for i in range(bands)
    ]
    total = sum(map(len, members))
    wanted = min(wanted, total)
    quotas = [Fraction(wanted * len(band), max(total, 1)) for band in members]
    shares = [int(quota) for quota in quotas]
    for band in sorted(range(bands), key=lambda i: (-(quotas[i] % 1), i))[: wanted - sum(shares)]:
        shares[band] += 1
    return [
        z
        for band, share in zip(members, shares, strict=True)
        for z in sorted(band, key=lambda z: (round(entropies[z], 9), terms[z]))[:share]
    ]


def divergences(documents, attractors):
    """JS in bits, of each row from each attractor."""
    columns = [jensenshannon(documents, row[None, :], 2, axis=1) for row in attractors]
    return np.nan_to_num(np.stack(columns, axis=1)) ** 2
