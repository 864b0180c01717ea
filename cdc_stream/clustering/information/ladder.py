"""A ladder of merges, each rung with fewer clusters, and how to choose among partitions."""

from collections.abc import Callable

import numpy as np

from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.naming.identity import heirs, shared_documents
from cdc_stream.clustering.tuning import TUNING

type Score = Callable[[Partition], float]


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
    partition.sweep(_sweeps(partition), random)
    step = TUNING.merge_step if partition.sums is None else TUNING.meaning_merge_step
    while partition.count > clusters:
        partition = partition.merged(max(clusters, int(partition.count / step)))
        partition.sweep(_sweeps(partition), random)
    return partition


def best_rung(
    partition: Partition, score: Score, random: np.random.Generator, give_up_share: float = 0
) -> Partition:
    """The rung with the highest score: first in long steps, then in short ones around it.

    It goes no lower once a score is under `give_up_share` of the best.
    """
    floor = max(2, partition.held, len(partition.members.aloof) + 1)
    best = above = partition.sweep(TUNING.rung_sweeps, random)
    highest = score(best)
    for step in TUNING.auto_steps:
        partition = above
        while partition.count > floor:
            fewer = min(round(partition.count / step), partition.count - 1)
            finer, partition = partition, partition.merged(max(floor, fewer))
            reached = score(partition.sweep(TUNING.rung_sweeps, random))
            if reached > highest:
                best, highest, above = partition, reached, finer
            elif reached < give_up_share * highest:
                break
        floor = max(floor, int(best.count / TUNING.auto_steps[0]) + 1)
    return best


def better(
    incumbent: Partition, challenger: Partition, score: Score, id_margin: float
) -> Partition:
    """The challenger must win by a margin that grows with the ids that it would cost."""
    shared = shared_documents(
        incumbent.labels, challenger.labels, incumbent.count, challenger.count
    )
    kept = list(heirs(shared, np.ones(shared.shape, bool)).values())
    losing_id = 1 - shared[kept].sum() / shared.sum()
    margin = TUNING.challenger_margin * (challenger.count >= incumbent.count)
    margin += id_margin * losing_id
    return challenger if score(challenger) > score(incumbent) * (1 + margin) else incumbent


def _sweeps(partition: Partition) -> int:
    """A second whole sweep on each rung makes the last rung no better."""
    return TUNING.rung_sweeps if partition.members.partial_sweeps else 1
