"""A new subject is outweighed by the window, so its bursting word is given a cluster outright."""

import numpy as np

from cdc_stream.arrays.jit import Ints
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.bottleneck import Partition

RECENT = 1000
SHARE = 0.02
"""A bursting word is in this share of the recent documents…"""
JUMP = 10
"""…at this many times its earlier rate. Lower values make clusters of single conversations."""
DOUBT = 3
"""Added to its earlier count. Among thousands of words, some were rare so far by chance alone."""
MIN_DOCUMENTS = 10
MAX_GRAFTS = 3
OWN_SHARE = 0.3
"""A word has a cluster of its own when it is in this share of that cluster's documents."""


def bursting(
    recent_df: Ints, recent: int, earlier_df: Ints, earlier: int, limit: int | None
) -> Ints:
    """The bursting words, strongest first. With few clusters allowed, it takes more to burst."""
    share = max(SHARE, 0.4 / limit) if limit else SHARE
    often = recent_df >= max(MIN_DOCUMENTS, share * recent)
    words = np.flatnonzero(often & (recent_df >= JUMP * recent * (earlier_df + DOUBT) / earlier))
    return words[np.argsort(-recent_df[words], kind="stable")]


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
