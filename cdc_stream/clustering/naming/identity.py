"""Carrying ids from one model to the next, and the events that tell what changed."""

import numpy as np

from cdc_stream.arrays import Flags, Ints
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, event
from cdc_stream.clustering.tuning import TUNING

SAME_SUBJECT = 0.5
"""Two clusters whose keywords have more than this in common are one subject."""


def shared_documents(old: Ints, new: Ints, old_count: int, new_count: int) -> Ints:
    """How many documents each old cluster has in common with each new one."""
    both = (old >= 0) & (new >= 0)
    cells = np.bincount(old[both] * new_count + new[both], minlength=old_count * new_count)
    return cells.reshape(old_count, new_count)


def heirs(shared: Ints, allowed: Flags, alike: Flags | None = None) -> dict[int, int]:
    """For each new cluster that inherits an id, the old cluster that it comes from.

    `alike` pairs lead with the same keyword, which is reason enough, and come first.
    A cluster can share over a third with at most two others, so taking the largest overlaps
    first does as well as a full assignment, and spares importing one.
    """
    larger = np.maximum(shared.sum(axis=1)[:, None], shared.sum(axis=0))
    enough = shared > TUNING.inherit_share * larger
    alike = np.zeros_like(allowed) if alike is None else alike & (shared > 0)
    olds, news = np.nonzero((enough | alike) & allowed)
    inherited: dict[int, int] = {}
    passed = set()
    for pair in np.lexsort((-shared[olds, news], ~alike[olds, news])):
        if news[pair] not in inherited and olds[pair] not in passed:
            inherited[int(news[pair])] = int(olds[pair])
            passed.add(olds[pair])
    return inherited


def next_catalogue(
    before: Catalogue, clusters: list[Cluster], shared: Ints, gone: Flags, seen: int
) -> Catalogue:
    """`gone` marks the old clusters whose subject has left the window."""
    old = {cluster.id: cluster for cluster in before.clusters}
    clusters = _with_former_names(before, clusters)
    events = [
        event("cluster_relabelled" if new.id in old else "cluster_created", new.id, new.label, seen)
        for new in clusters
        if new.id not in old or old[new.id].label != new.label
    ]
    live = {cluster.id for cluster in clusters}
    retired: dict[str, str | None] = {}
    for cluster, taken, has_gone in zip(before.clusters, shared, gone, strict=True):
        if cluster.id not in live:
            successor = retired[cluster.id] = clusters[taken.argmax()].id if taken.any() else None
            merged = not has_gone and 2 * taken.max() > taken.sum()
            events.append(
                event(
                    "cluster_merged" if merged else "cluster_retired",
                    cluster.id,
                    cluster.label,
                    seen,
                    successor,
                )
            )
    return before.followed_by(clusters, retired, events)


def _with_former_names(before: Catalogue, clusters: list[Cluster]) -> list[Cluster]:
    """A cluster that is made again takes back the name that the user gave its subject."""
    clusters, old = list(clusters), {cluster.id for cluster in before.clusters}
    for former in reversed(before.named + before.clusters):
        if not former.name or former.topic or any(c.name == former.name for c in clusters):
            continue
        likeness = [0 if new.name or new.id in old else _likeness(former, new) for new in clusters]
        if likeness[best := int(np.argmax(likeness))] > SAME_SUBJECT:
            clusters[best] = clusters[best].model_copy(update={"name": former.name})
    return clusters


def _likeness(former: Cluster, new: Cluster) -> float:
    """The share of their keywords' probability that they have in common."""
    a, b = ({k.term: k.probability for k in c.keywords} for c in (former.signature or former, new))
    shared = sum(min(a[term], b[term]) for term in a.keys() & b.keys())
    return (former.id == new.id) + shared / max(sum(a.values()), sum(b.values()))
