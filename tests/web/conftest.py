import pytest

from tests.support.command import Service
from tests.support.texts import real_documents


@pytest.fixture
def service():
    with Service("run", "--state", "memory", "--http", "127.0.0.1:0") as started:
        yield started


@pytest.fixture(scope="module")
def filled():
    with Service("run", "--state", "memory", "--http", "127.0.0.1:0") as started:
        with started.client() as client:
            for first in range(0, len(real_documents()), 200):
                part = real_documents()[first : first + 200]
                client.post("/api/documents", json=part).raise_for_status()
        yield started
