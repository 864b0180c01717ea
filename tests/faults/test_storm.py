"""Each kind of fault once, in seeded order. A long run is many such rounds:

pytest tests/faults -k no_fault -n0 -s --brokers 3 --faults 240 --fault-seed 1
"""

import random
import time
from collections import Counter

import pytest

from tests.faults.faults import FAULTS
from tests.faults.storm import Storm
from tests.servers.kafka import Kafka
from tests.support.line import in_both_modes

_QUICK_ABORTS = {"transaction.abort.timed.out.transaction.cleanup.interval.ms": 500}


@pytest.fixture(scope="module")
def cluster(request, tmp_path_factory):
    if (count := request.config.option.brokers) == 1:
        yield request.getfixturevalue("kafka")
        return
    with Kafka(tmp_path_factory.mktemp("kafka"), settings=_QUICK_ABORTS, count=count) as kafka:
        yield kafka


def rounds(count, seed):
    """Each has topics and a state of its own, so that no new worker has a long log to read."""
    draw = random.Random(seed)
    for done in range(0, count, len(FAULTS)):
        yield draw.getrandbits(32), draw.sample(list(FAULTS), min(len(FAULTS), count - done))


@in_both_modes
def test_no_fault_loses_a_document_or_counts_it_twice(
    nursery, cluster, start_redis, mode, pytestconfig
):
    asked = pytestconfig.option
    struck, seconds, totals = Counter(), Counter(), Counter()
    for seed, names in rounds(asked.faults or len(FAULTS), asked.fault_seed):
        with Storm(cluster, start_redis, nursery, seed, mode) as storm:
            for name in names:
                print("fault:", name, flush=True)
                started = time.monotonic()
                FAULTS[name](storm)
                struck[name] += 1
                seconds[name] += time.monotonic() - started
            outcome = storm.outcome()
        assert outcome.sent > 0
        assert outcome.unanswered == outcome.uncounted == outcome.never_sent == set()
        assert outcome.counted_twice == outcome.differing == set()
        assert outcome.check_code == 0
        assert not (mode and outcome.repeated)
        totals.update(documents=outcome.sent, repeated=len(outcome.repeated), hung=storm.hung)
        print(f"round: {struck.total()} faults so far, and nothing lost", flush=True)
    for name in sorted(struck):
        print(f"{struck[name]:5} {name:28} {seconds[name] / struck[name]:5.1f} s each")
    print(
        f"result: {struck.total()} faults on {len(cluster.brokers)} brokers, "
        f"{totals['documents']} documents, none lost, {totals['repeated']} repeated, "
        f"{totals['hung']} exits on a hung transaction"
    )
    assert mode or totals["repeated"] or not struck["kill_at_commit_offsets"]


def test_without_fencing_a_woken_worker_counts_twice(nursery, cluster, start_redis):
    with Storm(cluster, start_redis, nursery, 0, env={"BREAK_FENCING": "1"}) as storm:
        FAULTS["freeze_at_append"](storm)
        assert storm.outcome().counted_twice
