"""A server as a child process on a free loopback port."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager


class MissingServerError(Exception):
    """Its message says how to get the server."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=60):
    """The first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Server:
    ready_line = ""

    def __init__(self, folder, command):
        self.folder, self.command, self.process = folder, command, None

    def start(self):
        log = self.folder / "server.log"
        with log.open("wb") as out:
            self.process = subprocess.Popen(self.command, stdout=out, stderr=out, cwd=self.folder)

        def ready():
            assert self.process.poll() is None, log.read_text()[-3000:]
            return self.ready_line in log.read_text()

        wait_for(ready, self.command[0], 300)
        return self

    @contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)  # its threads run on for a moment
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *details):
        self.kill()
