"""A pinned cluster keeps its documents, whatever a challenger would have made of them."""

import numpy as np

from cdc_stream.arrays import Ints
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.methods.refined.seeds import Anchor
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.naming.catalogue import Cluster
from cdc_stream.clustering.naming.identity import shared_documents


def pin_numbers(holds: list[Anchor]) -> list[int]:
    return [number for number, hold in enumerate(holds) if hold.topic is None]


def with_pins_kept(
    partition: Partition,
    holds: list[Anchor],
    old: list[Cluster],
    answered: Ints,
    training: TrainingSet,
) -> Partition:
    """Each pin has just the documents that the parent gave it, but for strangers that have found
    another cluster. Later sweeps let it learn."""
    pins = {holds[number].id: number for number in pin_numbers(holds)}
    if not pins:
        return partition
    own = np.array([pins.get(cluster.id, -1) for cluster in old])[answered]
    labels = partition.labels.copy()
    documents = labels[partition.held :]
    is_stranger = own >= 0
    for number in pins.values():
        having = training.postings.take(training.find(holds[number].keywords)).terms
        is_stranger[having[own[having] == number]] = False
    # What is left of a cluster that was mostly a pin's would only take those documents back.
    closed = 2 * np.bincount(documents, (own >= 0) & ~is_stranger, partition.count) > np.bincount(
        labels
    )
    closed[: len(holds)] = False
    closed[list(pins.values())] = True
    own[is_stranger & ~closed[documents]] = -1
    # The other documents go where most of their old cluster went, or else make it again.
    homes = shared_documents(answered, documents, len(old), partition.count).argmax(axis=1)
    homes = np.where(closed[homes], partition.count + np.arange(len(old)), homes)
    documents[:] = np.where(own >= 0, own, np.where(closed[documents], homes[answered], documents))
    return partition.relabelled(labels)
