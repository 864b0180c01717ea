import numpy as np
import pytest

from cdc_stream.arrays import Column


@pytest.mark.parametrize("step", [7, 150_000])
@pytest.mark.parametrize("keeps_views", [False, True])
def test_a_sliding_column_holds_the_newest_cells_and_leaves_views_alone(step, keeps_views):
    column, views = Column(np.int64), []
    for first in range(0, 30 * step, step):
        column.append(np.arange(first, first + step))
        column.drop(max(len(column.values) - 4 * step, 0))
        expected = np.arange(max(first - 3 * step, 0), first + step)
        assert np.array_equal(column.values, expected)
        if keeps_views and first % (3 * step) == 0:
            views.append((column.values[1:], expected[1:]))
    assert all(np.array_equal(*pair) for pair in views)
