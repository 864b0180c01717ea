"""The command, started at once by `tests.faults.nursery`, with that package's traps."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.faults.worker import arm, command
from tests.servers.process import wait_for
from tests.support.command import ROOT, Result, Service, environment


def crash(trap, step, *arguments, passes=0):
    """Run the command, in a process of its own, until it is killed at this step."""
    arm(trap, step, "SIGKILL", passes)
    with Service(*arguments, command=command(trap)) as service:
        assert service.process.wait(60) == -9


class Forked(Service):
    def __init__(self, pid, folder):
        self.pid, self.folder, self.trap = pid, folder, folder / "trap"
        self._out, self._err = folder / "out", folder / "err"

    @property
    def code(self):
        with contextlib.suppress(FileNotFoundError, ValueError):
            return int((self.folder / "code").read_text())

    @property
    def is_frozen(self):
        assert self.code is None, self.log
        return psutil.Process(self.pid).status() == "stopped"

    def await_freeze(self):
        wait_for(lambda: self.is_frozen, "the freeze", 120)

    def signal(self, number):
        if self.code is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def wait(self):
        wait_for(lambda: self.code is not None, f"the end of {self.folder}", 120)
        return self.code

    def stop(self):
        self.signal(signal.SIGTERM)
        return self.wait()

    def __exit__(self, failure, *details):
        self.signal(signal.SIGKILL)
        if failure:
            print(self.log[-3000:])
        assert "Traceback" not in self.log, self.log


class Nursery:
    def __init__(self, folder):
        self._folder = folder
        own, pipe = [sys.executable, "-m", "tests.faults.nursery"], subprocess.PIPE
        env = environment(OPENBLAS_NUM_THREADS="1")
        self._process = subprocess.Popen(own, stdin=pipe, stdout=pipe, cwd=ROOT, env=env)

    def close(self):
        self._process.communicate()

    def start(self, *arguments, env=None, trap=None):
        """`trap` is a step, and the name of the signal that it gets there."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        for name in ("out", "err"):
            (folder / name).touch()
        if trap:
            arm(folder / "trap", *trap)
        order = [str(folder), list(map(str, arguments)), env or {}]
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        self._process.stdin.flush()
        return Forked(int(self._process.stdout.readline()), folder)

    def run(self, *arguments, code=0, env=None):
        with self.start(*arguments, env=env) as started:
            assert started.wait() == code, started.log
        return Result(code, (started.folder / "out").read_text(), started.log)
