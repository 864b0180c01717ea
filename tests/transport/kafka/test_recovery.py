"""Crashes, outages, and changes to topics and groups."""

import signal
from contextlib import closing
from unittest.mock import Mock

import pytest
from kafka.errors import KafkaTimeoutError

from cdc_stream.errors import DeposedError
from cdc_stream.settings import Settings
from cdc_stream.transport.kafka.connection import Connection
from cdc_stream.transport.kafka.producer import Producer
from cdc_stream.transport.kafka.source import KafkaSource
from tests.servers.process import free_port, wait_for
from tests.support.command import refusal
from tests.support.line import MORTAL, Line, ids
from tests.support.state import logged_ids
from tests.support.texts import Writer, feed


def test_a_recreated_topic_does_not_get_the_old_records_answers(line, kafka):
    line.put(feed(30))
    line.crash("produce")
    kafka.delete(line.source)
    kafka.topic(name=line.source)
    others = [{**document, "id": f"new-{document['id']}"} for document in feed(30, seed=1)]
    line.put(others)
    line.drain()
    assert ids(line.answers()) == ids(others)


def test_records_replayed_by_an_offset_reset_are_new_arrivals(line, redis):
    line.put(feed(40))
    line.drain()
    line.move_offset(30)
    line.drain()
    copies = [answer for answer in line.answers() if answer["duplicate_of"]]
    assert ids(copies) == ids(feed(40)[30:])
    assert len(logged_ids(redis.url)) == 50


def test_deleted_records_are_never_skipped_silently(line, kafka):
    line.put(feed(40))
    line.move_offset(5)
    kafka.expire(line.source, {0: 10})
    assert "holds offsets 10 to 40, and this group was at 5" in line.drain(code=2).refusal()
    assert "deleted unread" in line.drain("--kafka", "auto_offset_reset=earliest").err
    assert ids(line.answers()) == ids(feed(40)[10:])


def test_a_late_reply_about_offsets_is_not_taken_for_the_present(line, kafka):
    line.put(feed(30))
    settings = Settings.of({"group": line.group, "until_idle": True})
    source = KafkaSource([kafka.url(line.source)], settings)
    source.open(Mock(position=lambda name: None))
    chunks = wait_for(lambda: source.read(100, 0.1).chunks, "records")
    with kafka.brokers[0].paused(), pytest.raises(KafkaTimeoutError):
        source._consumer.committed(next(iter(source._consumer.assignment())), timeout_ms=100)
    source.acknowledge(chunks)
    source.rewind()
    offsets = []
    while not source.finished:
        offsets += [offset for chunk in source.read(100, 0.1).chunks for offset in chunk.offsets]
    source.close()
    assert [*chunks[0].offsets, *offsets] == list(range(30))


def test_a_worker_that_has_left_the_group_cannot_commit_its_transaction(line, kafka):
    line.put(feed(30))
    quick = {"max_poll_interval_ms": 2000, "session_timeout_ms": 2000, "heartbeat_interval_ms": 200}
    settings = Settings.of({"group": line.group, "kafka": quick})
    connection = Connection(kafka.address, settings)
    with (
        closing(Producer(connection, stuck_seconds=60)) as transaction,
        closing(KafkaSource([kafka.url(line.source)], settings)) as source,
    ):
        source.open(Mock(position=lambda name: None), transaction)
        chunks = wait_for(lambda: source.read(100, 0.1).chunks, "records")
        transaction.send([(line.out, b"a", b"{}", None)])
        transaction.flush()
        wait_for(lambda: source._consumer.group_metadata().generation_id == -1, "its leaving")
        with pytest.raises(DeposedError):
            source.acknowledge(chunks)
    assert line.answers() == []


def test_exactly_once_refuses_to_read_what_is_not_committed(line):
    options = ["--exactly-once", "--kafka", "isolation_level=read_uncommitted"]
    assert "isolation_level" in line.drain(*options, code=2).refusal()


def test_a_producer_that_is_given_up_stops_sending(line, kafka):
    producer = Producer(Connection(kafka.address, Settings()))
    producer.send([(line.out, b"a", b"delivered", None)])
    producer.flush()
    client = producer._client
    with kafka.brokers[0].paused():
        client.send(line.out, b"stuck")
        producer.close()
        wait_for(lambda: not client._sender.is_alive(), "its thread to end")
    assert producer._client is None


def test_a_namespace_refuses_a_second_group(line):
    line.drain()
    assert f"belongs to --group {line.group}" in line.drain("--group", "other", code=2).refusal()


def test_a_new_worker_answers_with_the_groups_ids_and_takes_over_as_curator(line, kafka):
    writer = Writer()
    line.source = kafka.topic(4)
    with line.start("--clusters", 5, *MORTAL) as first:
        line.put(writer.feed(1000, range(5)))
        known = {answer["cluster"] for answer in line.await_answers(1000)}
        with line.start("--clusters", 5) as second:
            second.logged("reading kafka")
            first.signal(signal.SIGKILL)
            line.put(later := writer.feed(1500, range(5)))
            second.logged(r"model \d+: 5 clusters")
            wait_for(lambda: set(ids(line.answers())) >= set(ids(later)), "the later answers")
            assert second.stop() == 0
    late = [answer["cluster"] for answer in line.answers() if answer["id"] in set(ids(later))]
    assert set(late) - {None} <= known


def test_an_outage_of_redis_shows_in_health_and_logs_and_loses_nothing(
    nursery, kafka, start_redis, group
):
    redis = start_redis("--appendonly", "yes", "--appendfsync", "always")
    line, documents = Line(nursery, kafka, redis, group), feed(100)
    with line.start("--http", "127.0.0.1:0") as service, service.client() as client:
        line.put(documents[:50])
        line.await_answers(50)
        assert client.get("/readyz").status_code == 200
        redis.kill()
        line.put(documents[50:])
        service.logged("cannot reach Redis")
        assert (client.get("/readyz").status_code, client.get("/healthz").status_code) == (503, 200)
        redis.start()
        assert ids(line.await_answers(100)) == ids(documents)
        wait_for(lambda: client.get("/readyz").is_success, "readiness")
        assert service.stop() == 0


def test_an_outage_of_kafka_shows_in_health_and_a_stuck_transaction_ends_the_process(
    nursery, kafka, start_redis, group
):
    idle, stuck = (
        Line(nursery, kafka, start_redis(), group),
        Line(nursery, kafka, start_redis(), f"{group}-2"),
    )
    strict = ["--exactly-once"]
    stuck.put(feed(30))
    with (
        idle.start("--http", "127.0.0.1:0") as waiting,
        stuck.start(
            *strict, *MORTAL, "--stuck-seconds", 2, trap=("commit_offsets", "SIGSTOP")
        ) as hung,
        waiting.client() as client,
    ):
        waiting.logged("reading kafka")
        hung.await_freeze()
        kafka.brokers[0].kill()
        try:
            hung.signal(signal.SIGCONT)
            assert hung.wait() == 1
            assert "--stuck-seconds" in hung.log
            wait_for(lambda: client.get("/readyz").status_code == 503, "the outage to show")
            assert "Kafka at" in waiting.log
        finally:
            kafka.brokers[0].start()
        idle.put(feed(30))
        idle.await_answers(30)
    stuck.drain(*strict)
    assert ids(stuck.await_answers(30)) == ids(feed(30))


def test_a_stop_in_an_outage_of_redis_is_clean(nursery, kafka, start_redis, group):
    redis = start_redis("--appendonly", "yes", "--appendfsync", "always")
    line = Line(nursery, kafka, redis, group)
    line.put(feed(30))
    with line.start(trap=("append", "SIGSTOP")) as service:
        service.await_freeze()
        redis.kill()
        service.signal(signal.SIGCONT)
        assert service.stop() == 0
        assert "stopped in an outage: cannot reach Redis" in service.log
    redis.start()
    line.drain()
    assert ids(line.answers()) == ids(feed(30))


def test_a_stop_does_not_wait_for_a_broker_that_hangs(line, kafka):
    trap, brief = ("commit_offsets", "SIGSTOP"), {"GRACE_SECONDS": "1"}
    line.put(feed(30))
    options = ["--exactly-once", *MORTAL, "--kafka", "transaction_timeout_ms=3000"]
    with line.start(*options, trap=trap, env=brief) as service:
        service.await_freeze()
        with kafka.brokers[0].paused():
            service.signal(signal.SIGCONT)
            assert service.stop() == 0
        assert "will be read again" in service.log
    line.drain("--exactly-once")
    assert ids(line.await_answers(30)) == ids(feed(30))


def test_what_is_missing_is_named_at_start(kafka):
    assert "has no topic 'absent'" in refusal("run", kafka.url("absent"), "--state", "memory")
    assert "needs --state" in refusal("run", kafka.url("absent"))
    address = f"127.0.0.1:{free_port()}"
    impatient = ["--kafka", "bootstrap_timeout_ms=500", "--state", "memory"]
    assert f"cannot reach Kafka at {address}" in refusal("run", f"kafka://{address}/a", *impatient)
