"""What a model last said of each document of the window."""

import numpy as np

from cdc_stream.entry import Assignments

TAG = np.dtype(
    [
        ("cluster", np.uint64),  # the 64 bits of its id, or 0
        ("divergence", np.float32),
        ("confidence", np.float32),
        ("model", np.int64),  # the version that said so, or 0
    ]
)


SAID = np.dtype([("cluster", np.uint64), ("theme", np.uint64), ("model", np.int64)])
"""What a consumer was told of a document."""


def said_of(assignments: Assignments) -> np.ndarray:
    themes = [theme[0] if theme else "t0" for theme in assignments.themes]
    pairs = [*zip(assignments.cluster_ids, themes, strict=True), ("c0", "t0")]
    model = assignments.model or 0
    listed = np.array([(cluster_key(c), cluster_key(t), model) for c, t in pairs], SAID)
    return listed.take(assignments.tags.clusters[:, 0])


def tags_of(assignments: Assignments) -> np.ndarray:
    keys = np.array([*map(cluster_key, assignments.cluster_ids), 0], np.uint64)
    tags = np.empty(len(assignments.statuses), TAG)
    tags["cluster"], tags["model"] = keys[assignments.tags.clusters[:, 0]], assignments.model or 0
    tags["divergence"] = assignments.tags.divergences
    tags["confidence"] = assignments.tags.confidences[:, 0]
    return tags


def cluster_key(cluster_id: str) -> int:
    return int(cluster_id[1:], 16)
