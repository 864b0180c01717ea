"""Where a challenger starts: the narrowest contexts, as in the paper."""

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.clustering.information.bands import Bands, narrowest
from cdc_stream.clustering.information.contexts import contexts
from cdc_stream.clustering.information.divergence import nearest, sum_by_cluster
from cdc_stream.clustering.tuning import TUNING


def narrow_labels(rows: Rows, postings: Rows, entropies: Floats, clusters: int, known: int) -> Ints:
    """Give each document to the nearest, by plain JS, of the narrowest contexts."""
    most = TUNING.first_attractors if clusters else TUNING.auto_attractors
    rung = max(most, 3 * clusters)
    if known:
        rung = max(TUNING.later_attractors, min(3 * known, most), 3 * clusters // 2)
    wanted = min(rung, max(rows.size // 5, 3 * clusters, 8))
    df = postings.lengths
    band = Bands(df_min=max(3, rows.size / (4 * wanted))).of(df)
    if np.count_nonzero(band >= 0) < wanted:  # a small vocabulary: every word may compete
        band = Bands(df_min=1, count=32).of(df)
    candidates = np.flatnonzero(band >= 0)
    words = candidates[narrowest(band[candidates], entropies[candidates], wanted)]
    count = len(words)
    table = sum_by_cluster(contexts(rows, postings, words), np.arange(count), len(df), count)
    return nearest(rows.normalized(), table, np.zeros(count))[0]
