"""Kafka in, Redis counters, Kafka out."""

import json
import signal
from collections import Counter

import numpy as np
import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import NewPartitions

from cdc_stream.engine import Engine
from cdc_stream.service.runner import Runner
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.encoding import decode_model
from cdc_stream.store.store import Store
from cdc_stream.text.scan import scan
from tests.faults import worker
from tests.servers.process import free_port, wait_for
from tests.support import reference
from tests.support.command import Service, cdc, refusal
from tests.support.state import logged_ids
from tests.support.texts import Writer, encoded, feed, real_documents

QUICK = ["--kafka", "session_timeout_ms=2000", "--kafka", "heartbeat_interval_ms=200"]


class Line:
    """One pipeline's topics, and the command that runs it."""

    def __init__(self, kafka, redis, group):
        self.kafka, self.group = kafka, group
        self.source, self.out = kafka.topic(), kafka.topic(2)
        self.options = [
            "--out",
            kafka.url(self.out),
            "--state",
            redis.url,
            "--group",
            group,
            *QUICK,
        ]

    @property
    def command(self):
        return ["run", self.kafka.url(self.source), *self.options]

    def put(self, documents):
        self.kafka.produce(self.source, encoded(documents))

    def drain(self, *more, **options):
        return cdc(*self.command, "--until-idle", *more, **options)

    def crash(self, trap, step):
        worker.arm(trap, step, "SIGKILL")
        with Service(*self.command, command=worker.command(trap)) as service:
            assert service.process.wait(60) == -9

    def answers(self):
        return [json.loads(record.value()) for record in self.kafka.consume(self.out)]

    def await_answers(self, count):
        return wait_for(lambda: len(found := self.answers()) >= count and found, "answers")

    def move_offset(self, offset):
        consumer = Consumer({"bootstrap.servers": self.kafka.address, "group.id": self.group})
        consumer.commit(offsets=[TopicPartition(self.source, 0, offset)], asynchronous=False)
        consumer.close()


@pytest.fixture
def line(kafka, redis, group):
    return Line(kafka, redis, group)


def ids(items):
    return sorted(item["id"] for item in items)


def test_each_document_gets_one_answer_and_the_counters_are_readable(line, kafka, redis):
    documents = real_documents()
    line.source = kafka.topic(3)
    line.put(documents)
    line.drain("--events", kafka.url(f"{line.out}.events"))
    records = kafka.consume(line.out)
    assert sorted(record.key().decode() for record in records) == ids(documents)
    assert Counter(answer["status"] for answer in line.answers())["assigned"] > 0.97 * len(records)
    assert int(redis.client().hget("cdc:{default}:df", "spline")) > 10
    cdc("check", "--state", redis.url)
    events = [json.loads(record.value()) for record in kafka.consume(f"{line.out}.events")]
    created = {event["subject"] for event in events if event["type"] == "cluster_created"}
    assert created >= {answer["cluster"] for answer in line.answers()} - {None}
    line.drain()
    assert len(line.answers()) == len(documents)

    twin = kafka.topic(2)
    keyed = [{"key": record.key(), "value": b""} for record in records]
    kafka.produce(twin, keyed, partitioner="murmur2_random")
    as_java_would = {record.key(): record.partition() for record in kafka.consume(twin)}
    assert {record.key(): record.partition() for record in records} == as_java_would


def test_paper_answers_with_the_least_js_attractor_of_the_named_model(
    line, kafka, redis, monkeypatch
):
    models, df_reads, publish, df = {}, [], Store.publish, Store.df

    def noted_publish(store, parent, key, packed):
        models[decode_model(packed).version] = decode_model(packed)
        return publish(store, parent, key, packed)

    monkeypatch.setattr(Store, "publish", noted_publish)
    monkeypatch.setattr(Store, "df", lambda *a: df_reads.append(found := df(*a)) or found)
    documents = real_documents()
    line.put(documents)
    options = {"out": kafka.url(line.out), "state": redis.url, "group": line.group}
    settings = Settings.of({**options, "method": "paper", "clusters": 12, "until_idle": True})
    with Runner([kafka.url(line.source)], settings, Status()) as runner:
        runner.run()

    engine = Engine(settings.text_settings(), settings.recipe(), 10, 10**6)
    counts = engine.count(scan([document["text"] for document in documents]))
    terms = {term: number for number, term in enumerate(counts.vocabulary.terms)}
    tf = reference.dense(counts.rows, len(terms))
    place = {document["id"]: number for number, document in enumerate(documents)}
    answers = [answer for answer in line.answers() if answer["cluster"]]
    assert len({answer["model"] for answer in answers}) > 3
    assert sum(min(read) > 0 for read in df_reads) >= 3
    for version, model in models.items():
        # From the documents alone: the words are those that the counters' df selects.
        seen = tf[: model.seen][:, tf[: model.seen].any(axis=0)]
        names = np.array(list(terms))[tf[: model.seen].any(axis=0)]
        words = [cluster.words[0].term for cluster in model.catalogue.clusters]
        assert words == names[reference.narrow_words(seen, names, 12)].tolist()
        attractors = [tf[: model.seen][tf[: model.seen, terms[word]] > 0].sum(0) for word in words]
        cluster_ids = [cluster.id for cluster in model.catalogue.clusters]
        own = [answer for answer in answers if answer["model"] == version]
        js = reference.divergences(tf[[place[answer["id"]] for answer in own]], attractors)
        for answer, row in zip(own, js, strict=True):
            assert row[cluster_ids.index(answer["cluster"])] == pytest.approx(row.min(), abs=1e-5)
            assert answer["divergence"] == pytest.approx(row.min(), abs=1e-4)


def test_bad_records_become_dead_letters_and_tombstones_are_skipped(line, kafka):
    bad = {
        b'{"text": "cut': "not valid JSON",
        b"\0\0\0\0\x07\x02\x04ab": "Avro or Protobuf",
        b"Obj\x01\x04": "Avro",
        b"\n\x05hello": "Protobuf",
        b"caf\xe9 au lait": "not UTF-8",
        b'{"id": 1, "other": 2}': "--text-field",
    }
    values = [{"key": b"k", "value": value, "headers": [("trace", b"t1")]} for value in bad]
    values += [{"key": b"gone", "value": None}, {"key": b"plain", "value": b"plain words here"}]
    kafka.produce(line.source, [*values, *encoded(feed(30))])
    line.drain()
    assert ids(line.answers()) == sorted([*ids(feed(30)), "plain"])
    letters = kafka.consume(f"{line.source}.dead-letters")
    assert [letter.value() for letter in letters] == list(bad)
    for offset, letter in enumerate(letters):
        headers = {name: value.decode() for name, value in letter.headers()}
        assert (letter.key(), headers["trace"]) == (b"k", "t1")
        assert bad[letter.value()] in headers["__connect.errors.exception.message"]
        assert headers["__connect.errors.topic"] == line.source
        assert headers["__connect.errors.offset"] == str(offset)


def test_a_wrong_text_field_stops_the_worker_and_loses_nothing(line):
    line.put(feed(300))
    assert "no field body" in line.drain("--text-field", "body", code=2).refusal()
    line.drain()
    assert ids(line.answers()) == ids(feed(300))


def test_several_topics_and_every_codec(line, kafka):
    topics, writer, documents = [kafka.topic(), kafka.topic()], Writer(), []
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        documents += writer.feed(100, range(3))
        settings = {"compression.type": codec, "linger.ms": 100}
        kafka.produce(topics[number % 2], encoded(documents[-100:]), **settings)
    line.source = ",".join(topics)
    line.drain()
    assert ids(line.answers()) == ids(documents)


def test_an_aborted_transaction_is_not_read(line, kafka):
    producer = kafka.producer(**{"transactional.id": line.group})
    producer.init_transactions()
    for value, end in zip(encoded(feed(3)), ["commit", "abort", "commit"], strict=True):
        producer.begin_transaction()
        producer.produce(line.source, value)
        producer.flush()
        getattr(producer, f"{end}_transaction")()
    line.drain()
    assert ids(line.answers()) == ["d0", "d2"]


def test_a_recreated_topic_does_not_get_the_old_records_answers(line, kafka, tmp_path):
    line.put(feed(30))
    line.crash(tmp_path / "trap", "produce")
    kafka.admin().delete_topics([line.source])[line.source].result()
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
    (deletion,) = kafka.admin().delete_records([TopicPartition(line.source, 0, 10)]).values()
    deletion.result()
    assert "holds offsets 10 to 40, and this group was at 5" in line.drain(code=2).refusal()
    assert "deleted unread" in line.drain("--kafka", "auto_offset_reset=earliest").err
    assert ids(line.answers()) == ids(feed(40)[10:])


def test_partitions_that_are_added_are_read(line, kafka):
    fresh = ["--kafka", "metadata_max_age_ms=500", "--http", "127.0.0.1:0"]
    with Service(*line.command, *fresh) as service:
        service.logged("reading kafka")
        kafka.admin().create_partitions([NewPartitions(line.source, 2)])[line.source].result()
        service.logged(f"{line.source}:1")
        kafka.produce(
            line.source, [{"value": value, "partition": 1} for value in encoded(feed(30))]
        )
        assert ids(line.await_answers(30)) == ids(feed(30))
        assert "no partition" not in service.log


def test_a_namespace_refuses_a_second_group(line):
    line.drain()
    assert f"belongs to --group {line.group}" in line.drain("--group", "other", code=2).refusal()


def test_a_new_worker_answers_with_the_groups_ids_and_takes_over_as_curator(line, kafka):
    writer = Writer()
    line.source = kafka.topic(4)
    with Service(*line.command, "--clusters", 5) as first:
        line.put(writer.feed(1000, range(5)))
        known = {answer["cluster"] for answer in line.await_answers(1000)}
        with Service(*line.command, "--clusters", 5) as second:
            second.logged("reading kafka")
            first.process.kill()
            line.put(later := writer.feed(1500, range(5)))
            second.logged(r"model \d+: 5 clusters")
            wait_for(lambda: set(ids(line.answers())) >= set(ids(later)), "the later answers")
            assert second.stop() == 0
    late = [answer["cluster"] for answer in line.answers() if answer["id"] in set(ids(later))]
    assert set(late) - {None} <= known


def test_an_outage_of_redis_shows_in_health_and_logs_and_loses_nothing(kafka, start_redis, group):
    redis = start_redis("--appendonly", "yes", "--appendfsync", "always")
    line, documents = Line(kafka, redis, group), feed(100)
    with Service(*line.command, "--http", "127.0.0.1:0") as service, service.client() as client:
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
    kafka, start_redis, group, tmp_path
):
    idle, stuck = Line(kafka, start_redis(), group), Line(kafka, start_redis(), f"{group}-2")
    strict = ["--exactly-once"]
    trap = tmp_path / "trap"
    worker.arm(trap, "commit_offsets", "SIGSTOP")
    stuck.put(feed(30))
    with (
        Service(*idle.command, "--http", "127.0.0.1:0") as waiting,
        Service(
            *stuck.command, *strict, "--stuck-seconds", 4, command=worker.command(trap)
        ) as hung,
        waiting.client() as client,
    ):
        waiting.logged("reading kafka")
        wait_for(lambda: not trap.exists(), "the commit")
        kafka.kill()
        try:
            hung.process.send_signal(signal.SIGCONT)
            assert hung.process.wait(60) == 1
            assert "--stuck-seconds" in hung.log
            wait_for(lambda: client.get("/readyz").status_code == 503, "the outage to show")
            assert "Kafka at" in waiting.log
        finally:
            kafka.start()
        idle.put(feed(30))
        idle.await_answers(30)
    stuck.drain(*strict)
    assert ids(stuck.await_answers(30)) == ids(feed(30))


def test_what_is_missing_is_named_at_start(kafka):
    assert "has no topic 'absent'" in refusal("run", kafka.url("absent"), "--state", "memory")
    assert "needs --state" in refusal("run", kafka.url("absent"))
    address = f"127.0.0.1:{free_port()}"
    impatient = ["--kafka", "bootstrap_timeout_ms=500", "--state", "memory"]
    assert f"cannot reach Kafka at {address}" in refusal("run", f"kafka://{address}/a", *impatient)
