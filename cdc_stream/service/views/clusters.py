"""Clusters, as lists and in detail."""

import numpy as np

from cdc_stream.arrays import Ints
from cdc_stream.errors import NotFoundError
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.views import shapes
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.stories import top_stories
from cdc_stream.service.views.timelines import window_timeline
from cdc_stream.service.views.trends import sizes_of, trends_of

KEY_DOCUMENTS = 10


def list_clusters(view: StateView) -> list[shapes.ClusterSummary]:
    """Largest first."""
    return sorted(_summaries(view), key=lambda cluster: -cluster.size)


def cluster_detail(replica: Replica, cluster_id: str) -> shapes.ClusterDetail:
    view = StateView(replica, stories=True)
    cluster = view.catalogue.resolve(cluster_id)
    if cluster is None:
        retired = cluster_id in view.catalogue.retired
        how = "was retired with no successor" if retired else "is not known"
        raise NotFoundError(f"cluster {cluster_id} {how}")
    position = [other.id for other in view.catalogue.clusters].index(cluster.id)
    members = view.owners == position
    stories = top_stories(view, np.flatnonzero(members), "size", 8)
    history = [e for e in view.catalogue.history if cluster.id in (e.subject, e.successor)]
    return shapes.ClusterDetail(
        **dict(_summaries(view)[position]),
        succeeds=None if cluster.id == cluster_id else cluster_id,
        key_documents=_key_documents(view, np.flatnonzero(members)),
        stories=stories,
        timeline=window_timeline(view, members - 1, [(cluster.id, cluster.label)]),
        history=history[::-1],
    )


def _summaries(view: StateView) -> list[shapes.ClusterSummary]:
    clusters, owners = view.catalogue.clusters, view.owners
    sizes = sizes_of(owners, len(clusters))
    trends = trends_of(view.window.times, owners, len(clusters))
    return [
        shapes.ClusterSummary(
            **{name: getattr(cluster, name) for name in _COPIED},
            keywords=[
                shapes.Weighted(word=k.word, probability=k.probability) for k in cluster.keywords
            ],
            parent=view.catalogue.theme_of(cluster).label,
            size=size,
            trend=trend,
        )
        for cluster, size, trend in zip(clusters, sizes.tolist(), trends, strict=True)
    ]


_COPIED = ("id", "label", "context_word", "name", "topic", "pinned", "dormant")


def _key_documents(view: StateView, members: Ints) -> list[shapes.DocumentSummary]:
    """The members nearest the attractor, with no two alike."""
    members = members[~view.window.unlearnt[members]]
    divergences = view.tags["divergence"][members]
    nearest = np.argsort(divergences, kind="stable")[:KEY_DOCUMENTS]
    return [view.summary(members[at], 1 - divergences[at]) for at in nearest]
