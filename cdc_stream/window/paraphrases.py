"""The story of the recent document that says the same as a new one, in other words."""

import numpy as np

from cdc_stream.arrays import Ints
from cdc_stream.clustering.information.meaning import unit
from cdc_stream.stories.state import NONE
from cdc_stream.stories.tuning import TUNING
from cdc_stream.window.window import Window

_AT_ONCE = 500


def story_hints(window: Window, vectors: Ints | None) -> Ints:
    """For each of the next documents, as `Batch.hints` has it."""
    if vectors is None:
        return np.empty(0, np.int32)
    span = TUNING.paraphrase_span
    held = window.vectors.values[-span:] if window.vectors else vectors[:0]
    slots = np.append(window.story_slots.values[-span:], -2 - np.arange(len(vectors)))
    every, hints = np.vstack([held, vectors]), np.full(len(vectors), NONE, np.int32)
    for first in range(len(held), len(every), _AT_ONCE):
        start = max(first - span, 0)
        points = unit(every[start : first + _AT_ONCE])
        # Some encoders put all texts close together, and so does a feed with one subject.
        mean = points.sum(axis=0) / (len(points) + TUNING.surge_documents)
        points = unit((points - mean) * points.any(axis=1)[:, None])
        cosines = np.tril(points[first - start :] @ points.T, first - start - 1)
        close = np.flatnonzero(cosines.max(axis=1) > TUNING.paraphrase_cosine)
        hints[first - len(held) + close] = slots[start + cosines[close].argmax(axis=1)]
    return hints
