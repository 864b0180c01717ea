"""Kafka in, Redis counters, Kafka out."""

import json
from collections import Counter

import numpy as np
import pytest

from cdc_stream.clustering.model import Model
from cdc_stream.engine import Engine
from cdc_stream.service.delivery.runner import Runner
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.encoding import decode
from cdc_stream.store.store import Store
from cdc_stream.text.scan import scan
from tests.support import reference
from tests.support.command import cdc, refusal
from tests.support.line import ids
from tests.support.state import logged_ids
from tests.support.texts import Writer, encoded, feed, real_documents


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

    def noted_publish(store, parent, key, packed, change):
        models[decode(packed, Model).version] = decode(packed, Model)
        return publish(store, parent, key, packed, change)

    monkeypatch.setattr(Store, "publish", noted_publish)
    monkeypatch.setattr(Store, "df", lambda *a: df_reads.append(found := df(*a)) or found)
    documents = real_documents()
    line.put(documents)
    options = {"out": kafka.url(line.out), "state": redis.url, "group": line.group}
    options["warm_up"] = 200
    settings = Settings.of({**options, "method": "paper", "clusters": 12, "until_idle": True})
    with Runner([kafka.url(line.source)], settings, Status()) as runner:
        runner.run()

    engine = Engine(settings.text_settings(), settings.recipe(), 10, 10**6)
    counts = engine.count(scan([document["text"] for document in documents]))
    terms = {term: number for number, term in enumerate(counts.vocabulary.terms.texts())}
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
    first, second, third = encoded(feed(3))
    kafka.transact(line.source, ("commit", [first]), ("abort", [second]), ("commit", [third]))
    line.drain()
    assert ids(line.answers()) == ["d0", "d2"]


def test_a_tombstone_erases_what_came_before_it_with_its_key(line, kafka, redis):
    def record(key, name=None):
        value = name and json.dumps({"id": name, "text": f"comet {name}"}).encode()
        return {"key": key, "value": value}

    line.put(feed(50))
    kafka.produce(line.source, [record("ann", "first"), record("bob", "kept")])
    line.drain("--erase-tombstones")
    kafka.produce(line.source, [record("ann", "second"), record("ann"), record("ann", "third")])
    line.drain("--erase-tombstones")
    kafka.produce(line.source, [record("bob")])
    line.drain()
    assert logged_ids(redis.url)[50:] == ["", "kept", "", "third"]
    assert len(line.answers()) == 54
    cdc("check", "--state", redis.url)


def test_tag_answers_a_topic_in_a_group_of_its_own(line, kafka, redis):
    line.put(feed(300))
    line.drain()
    command = ["tag", kafka.url(line.source), "--state", redis.url, "--until-idle"]
    assert "give another" in refusal(*command, "--group", line.group)
    tagged = cdc(*command).lines
    assert {a["id"]: a["cluster"] for a in tagged} == {
        a["id"]: a["cluster"] for a in line.answers()
    }
    assert cdc(*command).lines == []
    assert len(logged_ids(redis.url)) == 300
