import pytest

from tests.support.line import Line


@pytest.fixture
def line(kafka, redis, group):
    return Line(kafka, redis, group)
