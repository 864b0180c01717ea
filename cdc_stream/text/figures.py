"""A text's numbers in 64 bits: their count, and an odd sketch, in which each flips one bit."""

import numpy as np

from cdc_stream.arrays import helper, int64

_COUNT_BITS = 12
_COUNT = np.uint64(2**_COUNT_BITS - 1)
UNKNOWN_FIGURES = _COUNT
"""Far from those of any text."""


@helper
def with_figure(figures: np.uint64, key: np.uint64) -> np.uint64:
    bit = np.uint64(_COUNT_BITS) + key % np.uint64(64 - _COUNT_BITS)
    return (figures ^ np.uint64(1) << bit) & ~_COUNT | figures + np.uint64(1) & _COUNT


@helper
def compare_figures(one: np.uint64, other: np.uint64) -> tuple[int, int]:
    """How many more numbers the first has, and how many at least were changed rather than added."""
    flipped, bits = 0, (one ^ other) & ~_COUNT
    while bits:
        flipped, bits = flipped + 1, bits & bits - np.uint64(1)
    lead = int64(one & _COUNT) - int64(other & _COUNT)
    return lead, max(flipped - abs(lead), 0) // 2
