import os
import uuid
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from cdc_stream.service.pipeline.precompile import precompile
from tests.servers.certificates import make_certificates
from tests.servers.kafka import Kafka
from tests.servers.process import MissingServerError
from tests.servers.redis import Redis
from tests.support.forked import Nursery

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--faults", type=int, help="How many faults each fault test injects.")
    parser.addoption("--fault-seed", type=int, default=0)
    parser.addoption("--brokers", type=int, default=1, help="How many the fault tests run on.")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart():
    """The kernels are compiled once, before the processes that share the tests start."""
    precompile(searching=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A server that cannot be had skips its tests, but nothing may be skipped in CI."""
    report = yield
    if call.excinfo and call.excinfo.errisinstance(MissingServerError):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, f"Skipped: {call.excinfo.value}")
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"skipped under CI=true: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="session")
def nursery(tmp_path_factory):
    with closing(Nursery(tmp_path_factory.mktemp("workers"))) as started:
        yield started


@pytest.fixture
def start_redis(tmp_path_factory):
    with ExitStack() as stack:
        yield lambda *options, kind=Redis, **more: stack.enter_context(
            kind(tmp_path_factory.mktemp("redis"), *options, **more)
        )


@pytest.fixture
def redis(start_redis):
    return start_redis()


@pytest.fixture(params=["sqlite", "redis"])
def state(request, tmp_path):
    """Where a state can be made, in each kind of store."""
    is_redis = request.param == "redis"
    return request.getfixturevalue("redis").url if is_redis else str(tmp_path / "state.db")


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def group():
    return f"g{uuid.uuid4().hex[:10]}"
