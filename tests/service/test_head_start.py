"""A large file is learnt while its first model is fitted, and delivered while more is decided."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from cdc_stream.errors import CdcError
from cdc_stream.service.pipeline.curator import Curator
from cdc_stream.transport.sinks.files import LineSink
from tests.support.command import COMMAND, cdc, environment
from tests.support.runs import nmi, run, run_into
from tests.support.texts import Writer, feed, write

WARM_UP = 5000


def test_every_document_is_answered_in_order_and_alike_with_a_state(tmp_path):
    documents = feed(9000, 6)
    plain = run(documents, warm_up=WARM_UP)
    stored = run(documents, warm_up=WARM_UP, state=str(tmp_path / "s.db"))
    assert plain.column("id") == [document["id"] for document in documents]
    assert set(plain.column("model")) == {1}
    assert nmi(documents, plain.answers) > 0.9
    assert stored.answers == plain.answers
    cdc("check", "--state", tmp_path / "s.db")


def test_a_new_subject_ends_the_head_start():
    documents = [*feed(6000, 6), *Writer(1).feed(3000, range(5, 8))]
    last = run(documents, warm_up=WARM_UP)
    earlier = set(last.column("cluster")[:6000])
    pairs = zip(documents[-1000:], last.column("cluster")[-1000:], strict=True)
    assert sum(cluster in earlier for d, cluster in pairs if d["label"] > 5) < 30


@pytest.mark.parametrize("broken", [(Curator, "finish", 0), (LineSink, "send", 3)])
def test_a_failure_with_batches_in_hand_loses_and_repeats_none(broken, tmp_path, monkeypatch):
    (owner, name, calls), documents = broken, feed(9000, 6)
    working, made = getattr(owner, name), []

    def failing(*arguments):
        made.append(arguments)
        if len(made) == calls + 1:  # and it would work again for later batches
            raise CdcError("broken")
        return working(*arguments)

    source, out = write(tmp_path / "in.jsonl", documents), tmp_path / "out.jsonl"
    options = {"state": str(tmp_path / "s.db"), "out": str(out), "warm_up": WARM_UP}
    monkeypatch.setattr(owner, name, failing)
    with pytest.raises(CdcError, match="broken"):
        run_into(source, **options)
    run_into(source, **options)
    answered = [json.loads(line)["id"] for line in out.read_bytes().splitlines()]
    assert answered == [document["id"] for document in documents]
    assert run(source, state=options["state"]).engine.seen == 9000


def test_a_pipe_that_runs_dry_is_answered_while_it_is_open(tmp_path):
    lines = write(tmp_path / "in.jsonl", feed(6000, 6)).read_bytes()
    command = [*COMMAND, "run", "-", "--warm-up", str(WARM_UP), "--quiet"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(command, **pipes, env=environment()) as worker,
        ThreadPoolExecutor(1) as pool,
    ):
        answers = pool.submit(lambda: [worker.stdout.readline() for _ in range(6000)])
        worker.stdin.write(lines)
        worker.stdin.flush()
        try:
            assert all(b'"assigned"' in line for line in answers.result(120))
        finally:
            worker.stdin.close()
