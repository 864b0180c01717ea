"""Putting each cluster in one theme, given a partition of the documents into each."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Ints, Rows
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.information.divergence import sum_by_cluster
from cdc_stream.clustering.naming.identity import shared_documents
from cdc_stream.clustering.tuning import TUNING


@dataclass(frozen=True)
class Nesting:
    clusters: Partition
    groups: Ints
    """Each cluster's theme. The named themes come first."""
    attractors: Rows
    """The themes'."""


def nested(clusters: Partition, themes: Partition, chosen: Ints, limit: int | None) -> Nesting:
    """A cluster lies in the theme that has most of its documents. A theme with none is dropped.

    `themes` are of the `chosen` documents, which are all of them if any theme is named.
    """
    theme_labels = themes.labels[themes.held :]
    groups = _majorities(clusters, themes, chosen)
    homeless = np.isin(theme_labels, np.setdiff1d(np.arange(themes.held), groups))
    if homeless.any():  # a named theme's documents are too few to lead any cluster
        labels = clusters.labels.copy()
        labels[clusters.held :][homeless] = clusters.count + theme_labels[homeless]
        clusters = clusters.relabelled(labels)
        own = np.unique(clusters.labels[clusters.held :][homeless])
        clusters = clusters.merged(limit, own.tolist()).merged(limit) if limit else clusters
        groups = _majorities(clusters, themes, chosen)
    kept = np.union1d(np.arange(themes.held), groups)
    # A theme's own documents make it sharp, and its clusters' let it know all of their words.
    size = clusters.members.vocabulary_size
    table = sum_by_cluster(clusters.rows, groups[clusters.labels], size, themes.count)
    table = (1 - TUNING.theme_own_share) * table + TUNING.theme_own_share * themes.table
    attractors = Rows.of_columns(table, themes.count).take(kept)
    return Nesting(clusters, np.searchsorted(kept, groups), attractors)


def _majorities(clusters: Partition, themes: Partition, chosen: Ints) -> Ints:
    labels = clusters.labels[clusters.held + chosen], themes.labels[themes.held :]
    shared = shared_documents(*labels, clusters.count, themes.count)
    # A tie, as for a named cluster with no documents yet, goes to a theme that is not named.
    return np.asarray(themes.count - 1 - shared[:, ::-1].argmax(axis=1))
