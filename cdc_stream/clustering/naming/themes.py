"""Giving groups of clusters their ids and labels, as themes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cdc_stream.arrays import Flags, Ints
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Keyword, Theme, theme_id
from cdc_stream.clustering.naming.identity import heirs, shared_by_themes
from cdc_stream.clustering.naming.labels import labels

THEME_KEYWORDS = 20


def named_themes(
    before: Catalogue,
    clusters: list[Cluster],
    groups: Ints,
    shared: Ints,
    seen: int,
    *,
    keywords: list[list[Keyword]] | None = None,
    topics: Sequence[str] = (),
    allowed: Flags | None = None,
) -> tuple[list[Cluster], list[Theme]]:
    """The clusters, each with its theme's id, and a theme for each group.

    The first groups are the named `topics`. `allowed` says which old themes may pass their ids to
    which groups. Clusters beyond `groups` are dormant, and stay in their themes.
    """
    count = max(len(topics), int(groups.max()) + 1)
    members = [[clusters[i] for i in np.flatnonzero(groups == group)] for group in range(count)]
    keywords = keywords or [_pooled_keywords(group) for group in members]
    by_theme = shared_by_themes(before, shared, groups, count)
    allowed = np.ones(by_theme.shape, bool) if allowed is None else allowed.copy()
    allowed[:, : len(topics)] = allowed[[theme.topic for theme in before.themes]] = False
    olds = {new: before.themes[old] for new, old in heirs(by_theme, allowed).items()}
    ids = [theme_id(f"topic {name}") for name in topics]
    for group in range(len(topics), count):
        ids.append(olds[group].id if group in olds else theme_id(f"{seen} {members[group][0].id}"))
    # A dormant cluster follows its theme into another, unless that has fallen asleep with it.
    awake = {cluster.id for cluster in clusters[: len(groups)]}
    sleeping = {cluster.theme for cluster in clusters[len(groups) :]} - set(ids)
    sleeping -= {cluster.theme for cluster in before.clusters if cluster.id in awake}
    dormant = [
        theme.model_copy(update={"dormant": True, "size": 0})
        for theme in before.themes
        if theme.id in sleeping and not theme.topic
    ]
    homes = {old.id: ids[row.argmax()] for old, row in zip(before.themes, by_theme, strict=True)}
    homes |= {own: own for own in ids + [theme.id for theme in dormant]}
    previous = [olds[group].words if group in olds else None for group in range(count)]
    words = labels(keywords, previous, [*topics, *(theme.label for theme in dormant)])
    themes = [
        Theme(
            id=ids[group],
            words=words[group],
            name=topics[group] if group < len(topics) else None,
            topic=group < len(topics),
            size=sum(cluster.size for cluster in members[group]),
            keywords=keywords[group],
        )
        for group in range(count)
    ]
    own = [ids[group] for group in groups] + [homes[c.theme] for c in clusters[len(groups) :]]
    placed = [c.model_copy(update={"theme": id_}) for c, id_ in zip(clusters, own, strict=True)]
    return placed, themes + dormant


def _pooled_keywords(clusters: list[Cluster]) -> list[Keyword]:
    total = sum(cluster.size + 1 for cluster in clusters)
    pooled: dict[tuple[str, str], float] = defaultdict(float)
    for cluster in clusters:
        for keyword in cluster.keywords:
            pooled[keyword.term, keyword.word] += keyword.probability * (cluster.size + 1) / total
    ranked = sorted(pooled.items(), key=lambda item: -item[1])[:THEME_KEYWORDS]
    return [Keyword(term, word, probability) for (term, word), probability in ranked]
