import pytest

from tests.support.command import Service
from tests.support.runs import run
from tests.support.texts import real_documents


@pytest.fixture
def service():
    with Service("run", "--state", "memory", "--http", "127.0.0.1:0") as started:
        yield started


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    state = tmp_path_factory.mktemp("filled") / "state.db"
    run(real_documents(), state=str(state))
    with Service("serve", "--state", state, "--http", "127.0.0.1:0") as started:
        yield started
