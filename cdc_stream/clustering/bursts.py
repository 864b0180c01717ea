"""A new subject is outweighed by the window, so its bursting word is given a cluster outright."""

from collections.abc import Callable

import numpy as np

from cdc_stream.arrays import Ints, Rows
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.tuning import TUNING


def bursting(last: Callable[[int], Rows], df: Ints, documents: int, limit: int | None) -> Ints:
    """Of a window with this df, the bursting words, strongest first. `last` gives its last rows.

    With few clusters allowed, it takes more to burst.
    """
    recent = TUNING.recent_documents
    later = recent + min(TUNING.burst_onset, (documents - recent) // 3)
    if documents - later < recent // 2:
        return np.empty(0, np.int64)
    recent_df = last(recent).df(len(df))
    length = min(recent_df.sum() / recent, TUNING.burst_max_terms)
    share = TUNING.burst_share + TUNING.burst_share_per_term * length
    least = recent * max(share, 0.3 / limit if limit else 0)
    words = np.flatnonzero(recent_df >= least)
    earlier_df = df[words] - last(later).df(len(df))[words]
    expected = recent * (earlier_df + TUNING.burst_prior) / (documents - later)
    words = words[recent_df[words] >= least + TUNING.burst_jump * expected]
    return np.asarray(words[np.argsort(-recent_df[words], kind="stable")])


def graft(partition: Partition, postings: Rows, words: Ints, topics: int) -> tuple[Partition, Ints]:
    """The partition with a cluster for each word that lacks one, and the clusters of all. The
    first so many clusters are named `topics`, which keep what comes to them."""
    labels = partition.labels.copy()
    documents = labels[partition.held :]
    claimed = np.zeros(len(documents), bool)
    owners = []
    grafts = 0
    for word in words:
        members = postings.row(word)[0]
        if claimed[members].mean() > 0.5:  # another word of the same subject
            continue
        home = np.bincount(documents[members]).argmax()
        inside = members[documents[members] == home]
        if len(inside) < TUNING.own_cluster_share * np.count_nonzero(documents == home):
            if grafts == TUNING.max_grafts or home < topics:
                continue
            documents[members] = partition.count + grafts
            grafts += 1
            inside = members
        claimed[members] = True
        owners.append(partition.held + inside[0])
    grafted = partition.relabelled(labels) if grafts else partition
    return grafted, np.unique(grafted.labels[owners])
