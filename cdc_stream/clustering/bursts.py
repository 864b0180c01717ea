"""A new subject is outweighed by the window, so its bursting word is given a cluster outright."""

from collections.abc import Callable

import numpy as np

from cdc_stream.arrays.jit import Ints
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.information.bottleneck import Partition

RECENT = 1000
SHARE, JUMP = 0.014, 4
"""A bursting word is in this share of the recent documents, on top of this many times its
earlier rate. Lower values make clusters of single conversations."""
SHARE_PER_TERM, MOST_TERMS = 0.00016, 100
"""Longer documents mention more words in passing, so the share rises with their length."""
ONSET = 2000
"""The documents just before the recent ones count as neither: the burst may have begun there."""
DOUBT = 2
"""Added to its earlier count. Among thousands of words, some were rare so far by chance alone."""
MAX_GRAFTS = 3
OWN_SHARE = 0.3
"""A word has a cluster of its own when it is in this share of that cluster's documents."""


def bursting(last: Callable[[int], Rows], df: Ints, documents: int, limit: int | None) -> Ints:
    """Of a window with this df, the bursting words, strongest first. `last` gives its last rows.

    With few clusters allowed, it takes more to burst.
    """
    later = RECENT + min(ONSET, (documents - RECENT) // 3)
    if documents - later < RECENT // 2:
        return np.empty(0, np.int64)
    recent_df = last(RECENT).df(len(df))
    share = SHARE + SHARE_PER_TERM * min(recent_df.sum() / RECENT, MOST_TERMS)
    least = RECENT * max(share, 0.3 / limit if limit else 0)
    words = np.flatnonzero(recent_df >= least)
    earlier_df = df[words] - last(later).df(len(df))[words]
    expected = RECENT * (earlier_df + DOUBT) / (documents - later)
    words = words[recent_df[words] >= least + JUMP * expected]
    return np.asarray(words[np.argsort(-recent_df[words], kind="stable")])


def graft(partition: Partition, postings: Rows, words: Ints) -> tuple[Partition, Ints]:
    """The partition with a cluster for each word that lacks one, and the clusters of all."""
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
        if len(inside) < OWN_SHARE * np.count_nonzero(documents == home):
            if grafts == MAX_GRAFTS or home < partition.held:
                continue
            documents[members] = partition.count + grafts
            grafts += 1
            inside = members
        claimed[members] = True
        owners.append(partition.held + inside[0])
    grafted = partition.relabelled(labels) if grafts else partition
    return grafted, np.unique(grafted.labels[owners])
