"""From narrow contexts down a ladder of merges to the final clusters."""

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.clustering.information.bands import Bands, narrowest
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.information.contexts import contexts
from cdc_stream.clustering.information.divergence import nearest, sum_by_cluster, xlogx
from cdc_stream.clustering.naming.identity import shared_documents
from cdc_stream.clustering.tuning import TUNING


def narrow_labels(rows: Rows, postings: Rows, entropies: Floats, clusters: int, known: int) -> Ints:
    """Give each document to the nearest, by plain JS, of the narrowest contexts."""
    most = TUNING.first_attractors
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


def crossed(incumbent: Partition, rival: Partition) -> Partition:
    """The incumbent's clusters, split where the rival has much of a cluster of its own in one.

    A ladder from here can reach what is best in both, and changes fewer ids on the way.
    """
    shared = shared_documents(incumbent.labels, rival.labels, incumbent.count, rival.count)
    largest = shared.argmax(axis=1)
    largest[: incumbent.held] = np.arange(incumbent.held)
    numbers = np.arange(incumbent.count)
    cells = incumbent.count + np.arange(shared.size).reshape(shared.shape)
    cells = np.where(shared > TUNING.split_share * shared.sum(axis=0), cells, numbers[:, None])
    cells[numbers, largest] = numbers
    return incumbent.relabelled(cells[incumbent.labels, rival.labels])


def descend(partition: Partition, clusters: int, random: np.random.Generator) -> Partition:
    """Merge and sweep down to at most `clusters`."""
    # A second whole sweep on each rung makes the last rung no better.
    sweeps = TUNING.rung_sweeps if partition.members.partial_sweeps else 1
    partition.sweep(sweeps, random)
    while partition.count > clusters:
        partition = partition.merged(max(clusters, int(partition.count / TUNING.merge_step)))
        partition.sweep(sweeps, random)
    return partition


def best_rung(
    partition: Partition, granularity: float, population: int, random: np.random.Generator
) -> Partition:
    """The rung with the highest cohesion: first in long steps, then in short ones around it."""
    floor = max(TUNING.min_auto_clusters, partition.held + 2)
    best = above = partition.sweep(TUNING.rung_sweeps, random)
    highest = cohesion(best, granularity, population)
    for step in TUNING.auto_steps:
        partition = above
        while partition.count > floor:
            finer, partition = partition, partition.merged(max(floor, int(partition.count / step)))
            score = cohesion(partition.sweep(TUNING.rung_sweeps, random), granularity, population)
            if score > highest:
                best, highest, above = partition, score, finer
            elif score < TUNING.give_up_share * highest:
                break
        floor = max(floor, int(best.count / TUNING.auto_steps[0]) + 1)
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
    appeal = min(partition.count / wanted, 1) ** TUNING.too_few_exponent / (
        1 + TUNING.chance_penalty * partition.count / members.rows.size
    )
    length = len(members.rows.terms) / members.rows.size / TUNING.terms_per_document
    exponent = (0.5 - TUNING.long_text_discount * min(length, 1)) / granularity
    return float(appeal * (e @ kl) / max(float(-xlogx(e).sum()), 1e-9) ** exponent)
