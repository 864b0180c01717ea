"""The command, run as a user runs it."""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.servers.process import wait_for

COMMAND = [sys.executable, "-m", "cdc_stream"]
SERVE = ("run", "--http", "127.0.0.1:0")
ROOT = Path(__file__).parents[2]


def environment(**more):
    return {n: v for n, v in os.environ.items() if not n.startswith("CDC_")} | more


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    def refusal(self):
        """The one line that a failed command leaves."""
        assert self.code == 2, self.err
        (line,) = [line for line in self.err.splitlines() if ": info: " not in line]
        assert line.startswith("cdc-stream: error: ")
        return line


def cdc(*arguments, stdin=b"", code=0, env=None, cwd=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=environment(**env or {}),
        cwd=cwd,
        timeout=300,
    )
    result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "Traceback" not in result.err, result.err
    assert result.code == code, result.err
    return result


def refusal(*arguments, **options):
    return cdc(*arguments, code=2, **options).refusal()


class Service:
    """A command that stays running."""

    def __init__(self, *arguments, env=None, command=COMMAND):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = (Path(self._folder.name, name) for name in ("out", "err"))
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                env=environment(**env or {}),
                cwd=ROOT,
            )

    @property
    def log(self):
        return self._err.read_text()

    @property
    def code(self):
        """None while it runs."""
        return self.process.poll()

    @property
    def lines(self):
        return [json.loads(line) for line in self._out.read_bytes().split(b"\n")[:-1]]

    def await_lines(self, count):
        return wait_for(lambda: len(lines := self.lines) >= count and lines, "answers")

    def logged(self, pattern):
        def found():
            ended = self.code is not None
            match = re.search(pattern, self.log)
            assert match or not ended, self.log
            return match

        return wait_for(found, pattern, 120)

    @property
    def url(self):
        return self.logged(r"dashboard is at (http[^\s\"]+)")[1]

    def client(self, **options):
        return httpx.Client(base_url=self.url, timeout=60, trust_env=False, **options)

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        log = self.log
        self._folder.cleanup()
        if details[0]:
            print(log[-3000:])
        assert "Traceback" not in log, log
