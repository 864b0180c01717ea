"""From narrow contexts down a ladder of merges to the final clusters."""

import numpy as np

from cdc_stream.arrays.jit import Floats, Ints
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.information.bands import Bands, narrowest
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.information.contexts import contexts
from cdc_stream.clustering.information.divergence import nearest, sum_by_cluster, xlogx
from cdc_stream.clustering.methods.refined.weights import TERMS_PER_DOCUMENT
from cdc_stream.clustering.naming.identity import shared_documents

FIRST_RUNG, LATER_RUNG = 128, 64
"""More attractors find rarer subjects; time grows in proportion. A first model gets more."""
STEP = 2.5
AUTO_STEP, FINE_STEP = 1.4, 1.12
AUTO_FLOOR = 5
"""Stops templated text from collapsing into three clusters; fewer subjects are over-split."""
SWEEPS = 2
HOPELESS = 0.9
"""Below this part of the best score so far, no coarser rung is tried."""
OWN_PART = 0.3
"""In a cross, this part of a rival cluster is enough to split an incumbent one."""
CHANCE = 1.0
"""Small clusters cohere by chance, so a rung's score falls with its clusters per document."""
LONG_FINER = 0.12
"""Lowers the exponent of H for the longest documents, which can tell finer subjects apart."""
TOO_FEW = 0.6
"""How hard a large feed is pushed toward ∛documents / 4 clusters, if it shows fewer."""


def narrow_labels(rows: Rows, postings: Rows, entropies: Floats, clusters: int, known: int) -> Ints:
    """Give each document to the nearest, by plain JS, of the narrowest contexts."""
    rung = max(FIRST_RUNG, 3 * clusters)
    if known:
        rung = max(LATER_RUNG, min(3 * known, FIRST_RUNG), 3 * clusters // 2)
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


def crossed(incumbent: Partition, rival: Partition) -> Partition:
    """The incumbent's clusters, split where the rival has much of a cluster of its own in one.

    A ladder from here can reach what is best in both, and changes fewer ids on the way.
    """
    shared = shared_documents(incumbent.labels, rival.labels, incumbent.count, rival.count)
    largest = shared.argmax(axis=1)
    largest[: incumbent.held] = np.arange(incumbent.held)
    numbers = np.arange(incumbent.count)
    cells = incumbent.count + np.arange(shared.size).reshape(shared.shape)
    cells = np.where(shared > OWN_PART * shared.sum(axis=0), cells, numbers[:, None])
    cells[numbers, largest] = numbers
    return incumbent.relabelled(cells[incumbent.labels, rival.labels])


def descend(partition: Partition, clusters: int, random: np.random.Generator) -> Partition:
    """Merge and sweep down to at most `clusters`."""
    # A second whole sweep on each rung makes the last rung no better.
    sweeps = SWEEPS if partition.members.partial_sweeps else 1
    partition.sweep(sweeps, random)
    while partition.count > clusters:
        partition = partition.merged(max(clusters, int(partition.count / STEP)))
        partition.sweep(sweeps, random)
    return partition


def best_rung(
    partition: Partition, granularity: float, population: int, random: np.random.Generator
) -> Partition:
    """The rung with the highest cohesion: first in long steps, then in short ones around it."""
    floor = max(AUTO_FLOOR, partition.held + 2)
    best = above = partition.sweep(SWEEPS, random)
    highest = cohesion(best, granularity, population)
    for step in (AUTO_STEP, FINE_STEP):
        partition = above
        while partition.count > floor:
            finer, partition = partition, partition.merged(max(floor, int(partition.count / step)))
            score = cohesion(partition.sweep(SWEEPS, random), granularity, population)
            if score > highest:
                best, highest, above = partition, score, finer
            elif score < HOPELESS * highest:
                break
        floor = max(floor, int(best.count / AUTO_STEP) + 1)
    return best


def cohesion(partition: Partition, granularity: float, population: int) -> float:
    """About S / √H(e): how much a walk stays in its cluster, for the clusters spent.

    The walk goes from a document through one of its words to another document. It starts in
    cluster k with probability e_k and then stays there with probability p_k, and
    S = Σ_k e_k·KL(Bernoulli p_k ‖ Bernoulli e_k).
    """
    if partition.count < 2:
        return 0.0
    members, table = partition.members, partition.table
    to_itself = np.bincount(partition.labels, members.walks_to_itself)
    staying = (members.inverse_term_masses @ np.square(table))[: partition.count] - to_itself
    starting = np.maximum(partition.sizes - to_itself, 1e-9)
    e = starting / starting.sum()
    p = np.clip(staying / starting, e, 1)
    kl = xlogx(p) + xlogx(1 - p) - p * np.log(e) - (1 - p) * np.log(np.maximum(1 - e, 1e-30))
    wanted = float(np.cbrt(population)) / 4
    appeal = min(partition.count / wanted, 1) ** TOO_FEW / (
        1 + CHANCE * partition.count / members.rows.size
    )
    length = len(members.rows.terms) / members.rows.size / TERMS_PER_DOCUMENT
    exponent = (0.5 - LONG_FINER * min(length, 1)) / granularity
    return float(appeal * (e @ kl) / max(float(-xlogx(e).sum()), 1e-9) ** exponent)
