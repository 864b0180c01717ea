"""Each kind of fault once, in seeded order. For a long run: pytest tests/faults --faults 108"""

import pytest

from tests.faults.storm import FAULTS, Storm

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")


@pytest.mark.parametrize("options", [[], ["--exactly-once"]], ids=["plain", "exactly_once"])
def test_no_fault_loses_a_document_or_counts_it_twice(
    kafka, start_redis, tmp_path, options, pytestconfig
):
    seed, count = pytestconfig.option.fault_seed, pytestconfig.option.faults or len(FAULTS)
    with Storm(kafka, start_redis(*DURABLE), tmp_path, seed, options) as storm:
        faults = (FAULTS * count)[:count]
        storm.random.shuffle(faults)
        for fault in faults:
            print("fault:", *fault)
            storm.strike(*fault)
        outcome = storm.outcome()
    print(f"result: {count} faults, {outcome.sent} documents, {len(outcome.repeated)} repeated")
    assert outcome.sent > 0
    assert outcome.unanswered == outcome.uncounted == set()
    assert outcome.counted_twice == outcome.differing == set()
    assert outcome.check_code == 0
    assert bool(outcome.repeated) == (not options)


def test_without_fencing_a_woken_worker_counts_twice(kafka, start_redis, tmp_path):
    with Storm(kafka, start_redis(), tmp_path, 0, env={"BREAK_FENCING": "1"}) as storm:
        storm.strike("freeze_at", "append")
        assert storm.outcome().counted_twice
