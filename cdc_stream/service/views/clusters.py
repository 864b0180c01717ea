"""Clusters and themes, as lists and in detail."""

from typing import Any

import numpy as np

from cdc_stream.arrays import Ints, sort_keys
from cdc_stream.clustering.naming.catalogue import Subject
from cdc_stream.messages import Event
from cdc_stream.service.views import shapes
from cdc_stream.service.views.documents import place_of
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.stories import top_stories
from cdc_stream.service.views.timelines import foremost, window_timeline
from cdc_stream.service.views.trends import sizes_of

KEY_DOCUMENTS = 10
STORIES = 8


def list_clusters(view: StateView) -> list[shapes.ClusterSummary]:
    """Largest first."""
    return sorted(_summaries(view), key=lambda cluster: -cluster.size)


def list_themes(view: StateView) -> list[shapes.ThemeSummary]:
    """Largest first."""
    themes, clusters = view.catalogue.themes, list_clusters(view)
    summaries = [
        shapes.ThemeSummary(
            **_common(theme),
            size=size,
            trend=trend,
            clusters=[cluster for cluster in clusters if cluster.theme == theme.id],
        )
        for theme, size, trend in _measured(view, themes, view.themes)
    ]
    return sorted(summaries, key=lambda theme: -theme.size)


def cluster_detail(view: StateView, cluster_id: str) -> shapes.ClusterDetail:
    """The view needs `stories`, as it does for a theme."""
    index = place_of(view, "cluster", cluster_id)
    cluster = view.catalogue.clusters[index]
    members = view.owners == index
    nearest = central(view, np.flatnonzero(members))[:KEY_DOCUMENTS]
    return shapes.ClusterDetail(
        **dict(_summaries(view)[index]),
        succeeds=None if cluster.id == cluster_id else cluster_id,
        key_documents=[view.summary(at, 1 - view.tags["divergence"][at]) for at in nearest],
        stories=top_stories(view, np.flatnonzero(members), "size", STORIES),
        timeline=window_timeline(view, members - 1, [(cluster.id, cluster.label)]),
        history=_history(view, cluster),
    )


def theme_detail(view: StateView, theme_id: str) -> shapes.ThemeDetail:
    index = place_of(view, "theme", theme_id)
    theme, members = view.catalogue.themes[index], view.themes == index
    groups, names = foremost(view, view.catalogue.clusters, np.where(members, view.owners, -1))
    return shapes.ThemeDetail(
        **dict(next(summary for summary in list_themes(view) if summary.id == theme.id)),
        succeeds=None if theme.id == theme_id else theme_id,
        stories=top_stories(view, np.flatnonzero(members), "size", STORIES),
        timeline=window_timeline(view, np.where(members, groups, -1), names),
        history=_history(view, theme),
    )


def _history(view: StateView, subject: Subject) -> list[Event]:
    history = reversed(view.catalogue.history)
    return [e for e in history if subject.id in (e.subject, e.successor, *(e.parts or ()))]


def _summaries(view: StateView) -> list[shapes.ClusterSummary]:
    catalogue, summaries = view.catalogue, []
    measured = _measured(view, catalogue.clusters, view.owners)
    for (cluster, size, trend), example in zip(measured, _examples(view), strict=True):
        theme = catalogue.theme_of(cluster)
        summaries.append(
            shapes.ClusterSummary(
                **_common(cluster),
                context_word=cluster.context_word,
                size=size,
                trend=None if cluster.ignored else trend,
                parent=theme.label,
                pinned=cluster.pinned,
                dormant=cluster.dormant,
                theme=theme.id,
                theme_label=theme.label,
                example=example,
                ignored=cluster.ignored,
            )
        )
    return summaries


def _measured[S](
    view: StateView, subjects: list[S], groups: Ints
) -> list[tuple[S, int, float | None]]:
    """Each with its size and its trend."""
    sizes = sizes_of(groups[view.selected], len(subjects)).tolist()
    return list(zip(subjects, sizes, view.trends(groups, len(subjects)), strict=True))


def _common(subject: Subject) -> dict[str, Any]:
    keywords = [shapes.Weighted(word=k.word, probability=k.probability) for k in subject.keywords]
    copied = {name: getattr(subject, name) for name in ("id", "label", "name", "topic")}
    return copied | {"keywords": keywords}


def central(view: StateView, members: Ints) -> Ints:
    """Nearest their attractor first, with no two alike."""
    members = members[(view.window.searchable & view.selected)[members]]
    return np.asarray(np.sort(sort_keys(view.tags["divergence"][members], members)) & 0xFFFFFFFF)


def _examples(view: StateView) -> list[str | None]:
    """A long text is always nearer an attractor, so only a cluster's shorter half takes part."""
    count, lengths = len(view.catalogue.clusters), view.window.rows.lengths
    ordered = central(view, np.flatnonzero(view.owners >= 0))
    ordered = ordered[np.argsort(view.owners[ordered].astype(np.int16), kind="stable")]
    examples: list[str | None] = []
    for members in np.split(ordered, sizes_of(view.owners[ordered], count).cumsum())[:count]:
        own = lengths[members]
        short = members[own <= (np.sort(own)[(len(own) - 1) // 2] if len(own) else 0)]
        examples.append(next((view.opening(at) or None for at in short), None))
    return examples
