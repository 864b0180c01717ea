"""A large file of short records is read by a second process, and nothing else shows it."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from cdc_stream.transport.sources.files import MANY_BYTES
from tests.servers.process import wait_for
from tests.support.command import COMMAND, environment
from tests.support.texts import feed, write

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.process_cpu_count() < 2, reason="it is then read by a thread"
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    documents = [{**d, "note": "x" * 150} for d in feed(16_000, 6)]
    documents[12_000] = {"id": "no text"}
    path = write(tmp_path_factory.mktemp("large") / "in.jsonl", documents)
    assert path.stat().st_size > MANY_BYTES
    return path


def started(*arguments):
    command = [*COMMAND, "run", "--clusters", "6", "--quiet", *arguments]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()
    )


def reader_of(worker):
    wait_for(psutil.Process(worker.pid).children, "the reader")
    return psutil.Process(worker.pid).children()[0]


def test_the_answers_and_the_errors_are_those_of_a_thread(source, tmp_path):
    with started(source) as forked, started(source, "--state", tmp_path / "s.db") as threaded:
        reader_of(forked)
        out, errors = forked.communicate()
        assert (out, errors) == threaded.communicate()
    assert (out.count(b"\n"), forked.returncode) == (15_999, 1)
    assert b"line 12001" in errors


def test_an_error_that_stops_the_reading_is_told(source):
    with started(source, "--text-field", "nothing") as worker:
        assert b"--text-field" in worker.communicate()[1]
    assert worker.returncode == 2


def test_a_reader_that_dies_is_an_error_and_not_the_end_of_the_file(source):
    with started(source) as worker:
        reader_of(worker).kill()
        assert b"has ended early" in worker.communicate()[1]
    assert worker.returncode == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_reader_outlives_its_worker(source, number):
    with started(source) as worker:
        reader = reader_of(worker)
        worker.send_signal(number)
        worker.communicate(timeout=60)  # which also waits for the reader's end of the pipes
    wait_for(lambda: not reader.is_running() or reader.status() == psutil.STATUS_ZOMBIE, "its end")
