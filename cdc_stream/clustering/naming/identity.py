"""Carrying ids from one model to the next, and the events that tell what changed."""

from collections.abc import Sequence

import numpy as np

from cdc_stream.arrays import Flags, Ints
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Subject, Theme, event
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.messages import Event, EventType

SAME_SUBJECT = 0.5
"""Two clusters whose keywords have more than this in common are one subject."""


def shared_documents(old: Ints, new: Ints, old_count: int, new_count: int) -> Ints:
    """How many documents each old cluster has in common with each new one."""
    both = (old >= 0) & (new >= 0)
    cells = np.bincount(old[both] * new_count + new[both], minlength=old_count * new_count)
    return cells.reshape(old_count, new_count)


def shared_by_themes(before: Catalogue, shared: Ints, groups: Ints, count: int) -> Ints:
    """The same for old themes and `count` new ones, given the new clusters' `groups`."""
    by_theme = np.zeros((len(before.themes), count), np.int64)
    np.add.at(by_theme, (before.theme_numbers[:, None], groups), shared)
    return by_theme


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
    before: Catalogue,
    clusters: list[Cluster],
    themes: list[Theme],
    shared: Ints,
    gone: Flags,
    seen: int,
    earlier: Ints | None = None,
) -> Catalogue:
    """`gone` marks the old clusters whose subject has left the window. `earlier` is `shared` among
    the documents that they were fitted on: a new subject that one only sheltered is no successor.
    """
    clusters = _with_former_names(before, clusters)
    groups = Catalogue(clusters=clusters, themes=themes).theme_numbers[: shared.shape[1]]
    by_theme = shared_by_themes(before, shared, groups, len(themes))
    gone_themes = np.bincount(before.theme_numbers[~gone], minlength=len(before.themes)) == 0
    own = shared if earlier is None else np.where(earlier.any(axis=1)[:, None], earlier, shared)
    events = _changes(before.clusters, clusters, shared, own, gone, seen)
    events += _changes(before.themes, themes, by_theme, by_theme, gone_themes, seen)
    ends = "cluster_merged", "cluster_retired"
    retired = {news.subject: news.successor for news in events if news.type in ends}
    return before.followed_by(clusters, retired, events, themes)


def _changes(
    olds: Sequence[Subject],
    news: Sequence[Subject],
    shared: Ints,
    own: Ints,
    gone: Flags,
    seen: int,
) -> list[Event]:
    labels = {old.id: old.label for old in olds}
    events = [
        event(
            "cluster_relabelled" if new.id in labels else "cluster_created", new.id, new.label, seen
        )
        for new in news
        if labels.get(new.id) != new.label
    ]
    live = {new.id for new in news}
    # A part of a split has much of the old one, which gave it most of what it has.
    large = shared >= TUNING.split_part * shared.sum(axis=1, keepdims=True)
    is_part = large & (2 * shared > shared.sum(axis=0))
    for old, taken, kept, has_gone, flags in zip(olds, shared, own, gone, is_part, strict=True):
        numbers = sorted(np.flatnonzero(flags).tolist(), key=(-taken).item)
        parts = [news[n].id for n in numbers if news[n].id == old.id or news[n].id not in labels]
        parts += [old.id] * (old.id in live and old.id not in parts)
        if has_split := len(parts) > 1 and not has_gone:
            split = event("cluster_split", old.id, old.label, seen)
            events.append(split.model_copy(update={"parts": parts}))
        if old.id not in live:
            successor = news[kept.argmax()].id if kept.any() else None
            merged = not (has_gone or has_split) and 2 * kept.max() > kept.sum()
            kind: EventType = "cluster_merged" if merged else "cluster_retired"
            events.append(event(kind, old.id, old.label, seen, successor))
    return events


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
