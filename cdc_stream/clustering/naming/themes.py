"""Giving groups of clusters their ids and labels, as themes."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cdc_stream.arrays import Flags, Ints
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Keyword, Theme, theme_id
from cdc_stream.clustering.naming.filler import telling
from cdc_stream.clustering.naming.identity import heirs, shared_by_themes
from cdc_stream.clustering.naming.labels import labels
from cdc_stream.clustering.tuning import TUNING

THEME_KEYWORDS = 20


def named_themes(
    before: Catalogue,
    clusters: list[Cluster],
    groups: Ints,
    shared: Ints,
    seen: int,
    *,
    topics: Sequence[str] = (),
    allowed: Flags | None = None,
) -> tuple[list[Cluster], list[Theme]]:
    """The clusters, each with its theme's id, and a theme for each group.

    The first groups are the named `topics`. `allowed` says which old themes may pass their ids to
    which groups. Clusters beyond `groups` are dormant, and stay in their themes.
    """
    count = max(len(topics), int(groups.max()) + 1)
    members = [[clusters[i] for i in np.flatnonzero(groups == group)] for group in range(count)]
    keywords = pooled_keywords(members)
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
    parts = [
        group[0].words + telling(own) if len(group) == 1 and group[0].signature else telling(own)
        for group, own in zip(members, keywords, strict=True)
    ]
    words = labels(parts, previous, [*topics, *(theme.label for theme in dormant)])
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


def pooled_keywords(members: list[list[Cluster]]) -> list[list[Keyword]]:
    """For each group of clusters, keywords that speak for them all."""
    masses: dict[str, float] = defaultdict(float)
    for cluster in itertools.chain(*members):
        for keyword in cluster.keywords:
            masses[keyword.term] += keyword.probability * (cluster.size + 1)
    return [_covering(clusters, masses) if clusters else [] for clusters in members]


def _covering(clusters: list[Cluster], masses: dict[str, float]) -> list[Keyword]:
    """Of these clusters' keywords, each next one is the best for those least spoken for so far.

    `masses` are over all clusters, so that a word which other themes have too counts for less.
    """
    forms = {keyword.term: keyword.word for cluster in clusters for keyword in cluster.keywords}
    numbers = {term: number for number, term in enumerate(forms)}
    table = np.zeros((len(forms), len(clusters)))
    for column, cluster in enumerate(clusters):
        for keyword in cluster.keywords:
            table[numbers[keyword.term], column] = keyword.probability
    sizes = np.array([cluster.size + 1.0 for cluster in clusters])
    own, pooled = table @ sizes / [masses[term] for term in forms], table @ sizes / sizes.sum()
    candidates = list(map(Keyword, forms, forms.values(), pooled.tolist(), strict=True))
    table /= table.max(axis=0)
    chosen = []
    for _ in range(min(THEME_KEYWORDS, len(forms))):
        best = int((table @ sizes * own).argmax())
        chosen.append(candidates[best])
        sizes *= 1 - TUNING.spoken_for * table[best]
        own[best] = -1
    return chosen
