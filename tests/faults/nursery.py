"""Forks workers from one warm process, as starting them is most of what a test costs.

    python -m tests.faults.nursery

Each line of input names a worker's folder, arguments and variables, and is answered with its id.
"""

import contextlib
import gc
import json
import os
import signal
import sys
from pathlib import Path

import cdc_stream.cli.reading
import cdc_stream.cli.running
import cdc_stream.store.redis
import cdc_stream.web.server  # noqa: F401
from cdc_stream.service.delivery import runner
from tests.faults import worker


def _become_worker(folder, arguments, env):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(folder / name, os.O_WRONLY | os.O_APPEND), stream)
    os.environ.update(env)
    sys.argv[1:] = arguments
    worker.run(folder / "trap")


def _serve():
    runner.precompile(searching=True)
    runner.precompile = lambda searching: None
    gc.freeze()
    folders = {}

    def note_ends(*details):
        for pid in list(folders):
            with contextlib.suppress(ChildProcessError):  # a second signal has seen to it
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    (folders.pop(pid) / "code").write_text(str(os.waitstatus_to_exitcode(status)))

    signal.signal(signal.SIGCHLD, note_ends)
    for line in sys.stdin:
        folder, arguments, env = json.loads(line)
        if not (pid := os.fork()):
            _become_worker(Path(folder), arguments, env)
        folders[pid] = Path(folder)
        note_ends()
        print(pid, flush=True)
    for pid in list(folders):
        os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    _serve()
