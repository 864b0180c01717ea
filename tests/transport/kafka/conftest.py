import pytest

from tests.support.line import Line


@pytest.fixture
def line(nursery, kafka, redis, group):
    return Line(nursery, kafka, redis, group)
