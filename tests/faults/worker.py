"""The real command, with a trap before each step of the commit.

    python -m tests.faults.worker TRAP_FILE ARGUMENTS...

The file holds a step's name, a signal's, and how often the step is let through. The next time, the
worker sends itself the signal.
"""

import faulthandler
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cdc_stream.cli import stopping
from cdc_stream.cli.main import main
from cdc_stream.service.counters import compaction, updater
from cdc_stream.service.delivery import reader
from cdc_stream.service.delivery.outbox import Outbox
from cdc_stream.service.downstream.ledger import Ledger
from cdc_stream.service.downstream.revisions import RevisionFeed
from cdc_stream.service.pipeline.schedule import SCHEDULE
from cdc_stream.store.store import Store
from cdc_stream.transport.kafka.producer import Producer
from cdc_stream.transport.kafka.source import KafkaSource
from cdc_stream.transport.sinks.files import LineSink


class Reader(ThreadPoolExecutor):
    """Only the thread that prepares a backlog's next batch."""


STEPS = {
    "read_ahead": (Reader, "submit"),
    "append": (Store, "append"),
    "produce": (Producer, "_hand_over"),
    "check_deliveries": (Producer, "_check"),
    "commit_offsets": (KafkaSource, "acknowledge"),
    "clear_outbox": (Outbox, "acknowledge"),
    "count": (Store, "count"),
    "publish": (Store, "publish"),
    "revise": (RevisionFeed, "_send"),
    "note_revisions": (Ledger, "_note"),
    "write_file": (LineSink, "send"),
}


def command(trap):
    return [sys.executable, "-m", "tests.faults.worker", str(trap)]


def arm(trap, step, signal_name, passes=0):
    """The step is let through `passes` times first."""
    draft = trap.with_suffix(".draft")
    draft.write_text(f"{step} {signal_name} {passes}")
    draft.rename(trap)


def _set_trap(trap, step, owner, name):
    original = getattr(owner, name)

    def trapped(*arguments):
        wanted, signal_name, passes = trap.read_text().split() if trap.exists() else ["", "", ""]
        if wanted == step and int(passes):
            arm(trap, step, signal_name, int(passes) - 1)
        elif wanted == step:
            trap.unlink()
            signal.raise_signal(signal.Signals[signal_name])
        return original(*arguments)

    setattr(owner, name, trapped)


def run(trap):
    for step, place in STEPS.items():
        _set_trap(trap, step, *place)
    step = updater.CounterUpdater._step

    def eager_step(counters, last):
        """A worker with a trap does not leave the counters to another."""
        counters._span = None if trap.exists() else counters._span
        return step(counters, last)

    updater.CounterUpdater._step = eager_step
    reader.ThreadPoolExecutor = Reader
    # A backlog of many batches is then quick to make.
    vars(SCHEDULE)["max_batch"] = int(os.environ.get("MAX_BATCH", 100))
    # The log is then compacted all the time, also under workers that lag.
    compaction.ENTRIES, updater.READ_SECONDS = 20, 0.5
    stopping.GRACE_SECONDS = float(os.environ.get("GRACE_SECONDS", stopping.GRACE_SECONDS))
    if os.environ.get("BREAK_FENCING"):
        keep = Outbox.keep
        Outbox.keep = lambda *arguments: ({}, keep(*arguments)[1])
    faulthandler.register(signal.SIGUSR1)
    main()


if __name__ == "__main__":
    run(Path(sys.argv.pop(1)))
