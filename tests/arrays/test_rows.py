import numpy as np
import pytest

from cdc_stream.arrays import Rows


def test_damping_is_right_for_any_count():
    counts = np.array([1, 2, 256, 257, 100_000, 0.5, 2.5])
    damped = Rows.of([len(counts)], np.arange(len(counts)), counts).damped()
    assert damped.values == pytest.approx(1 + np.log(counts), rel=1e-6)
