"""Another client feeds the service, and keeps a table from what comes out."""

import json

import pytest
from confluent_kafka.admin import ConfigResource
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import SerializationContext

from cdc_stream import StreamClusterer
from tests.servers.process import wait_for
from tests.servers.web import Registry
from tests.support.command import cdc
from tests.support.line import MORTAL, ids, in_both_modes
from tests.support.tables import assert_mirrors
from tests.support.texts import Writer, encoded, feed

TICKET = {
    "type": "record",
    "name": "Ticket",
    "fields": [
        {"name": "id", "type": "string"},
        {"name": "text", "type": ["null", "string"]},
        {"name": "label", "type": "int"},
    ],
}
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}


@pytest.fixture
def registry():
    with Registry() as server:
        server.client = SchemaRegistryClient({"url": server.url})
        yield server


def avro(client, topic, documents):
    serializer = AvroSerializer(client, json.dumps(TICKET), conf=BY_TOPIC)
    return [serializer(d, SerializationContext(topic, "value")) for d in documents]


def read(line, deserializer):
    context = SerializationContext(line.out, "value")
    return [deserializer(record.value(), context) for record in line.kafka.consume(line.out)]


def values(kafka, topic):
    return [json.loads(record.value()) for record in kafka.consume(topic)]


@in_both_modes
def test_a_consumers_table_equals_our_views_through_kills_and_corrections(
    line, kafka, redis, registry, mode
):
    writer, names = (
        Writer(focus=0.3),
        {own: f"{line.out}-{own}" for own in ("revisions", "catalogue")},
    )
    line.source = kafka.topic(4)
    line.options += [f"--{own}={kafka.url(topic)}" for own, topic in names.items()]
    line.options += ["--schema-registry", registry.url, "--out-format", "avro", "--warm-up", 50]
    line.options += [*mode, *MORTAL, "--kafka", "transaction_timeout_ms=3000"]

    def put(count, subjects):
        documents = writer.feed(count, range(subjects))
        kafka.produce(line.source, avro(registry.client, line.source, documents))

    for step in ("commit_offsets", "revise", "note_revisions"):
        put(500, 6)
        line.crash(step)
    # A killed worker may keep its partitions for a moment, and `drain` would end without them.
    with line.start() as worker:
        ends = kafka.ends(line.source)
        wait_for(lambda: kafka.committed(line.group, line.source) == ends, "the commits")
        assert worker.stop() == 0
    line.drain()
    with StreamClusterer(redis.url) as stream:
        one, other = (cluster.id for cluster in stream.clusters()[:2])
        stream.edit(one, merge=other, name="Both")
        assert not stream.erase(["d3", "d700"]).not_found
        before = stream.tag(["a"])[0].model
    with line.start() as first, line.start() as second:
        put(3000, 9)
        ends = kafka.ends(line.source)
        wait_for(lambda: kafka.committed(line.group, line.source) == ends, "the commits")
        assert (first.stop(), second.stop()) == (0, 0)
    line.drain()

    answers = read(line, AvroDeserializer(registry.client, conf=BY_TOPIC))
    revisions, catalogue = (values(kafka, topic) for topic in names.values())
    assert max(record["model"] for record in revisions) > before
    assert len(assert_mirrors(redis.url, answers, revisions, catalogue)) == 4498
    assert [own["successor"] for own in catalogue if own["id"] == other][-1] == one
    (told,) = kafka.admin().describe_configs([ConfigResource("topic", names["revisions"])]).values()
    assert told.result()["cleanup.policy"].value == "compact"


def test_answers_have_headers_and_go_by_the_names_that_users_gave(line, kafka, redis):
    topics = [{"name": "Cartes & Crédit", "words": Writer.keywords(0)}]
    line.options += ["--out", kafka.url(line.out + ".{name}"), "--clusters", 5]
    line.options += ["--topics", json.dumps(topics)]
    line.put(feed(300))
    line.drain()
    with StreamClusterer(redis.url) as stream:
        pinned = stream.tag([" ".join(Writer.keywords(1))])[0].cluster
        stream.edit(pinned, pinned=True)
    headers = [("trace", b"7"), ("cdc.status", b"stale")]
    kafka.produce(
        line.source, [{"value": v, "headers": headers} for v in encoded(feed(100, seed=1))]
    )
    line.drain()
    made = [name for name in kafka.admin().list_topics().topics if name.startswith(line.out + ".")]
    found = {name.partition(".")[2]: kafka.consume(name) for name in made}
    assert found.keys() == {"cartes-credit", pinned, "other"}
    assert sum(map(len, found.values())) == 400
    assert {json.loads(r.value())["label"] for r in found["cartes-credit"]} == {"Cartes & Crédit"}
    for record in found[pinned]:
        answer = json.loads(record.value())
        own = [(f"cdc.{name}", answer[name].encode()) for name in ("status", "cluster", "theme")]
        assert record.headers() == [("trace", b"7"), *own]


def test_an_output_that_could_be_routed_to_the_input_is_refused(line, kafka):
    out = kafka.url(line.source[:3] + "{name}")
    assert "both an input and an output" in cdc(*line.command, "--out", out, code=2).refusal()


def test_nest_keeps_the_record_and_its_key_also_when_resent(line, kafka):
    raws = [b'{"text": "comet ice", "price": 1.10}', b'{"text": "dust", "tags": 1}', b"just words"]
    kafka.produce(line.source, [{"value": raw, "key": f"k{n}"} for n, raw in enumerate(raws)])
    line.options += ["--nest", "tags"]
    line.crash("produce")
    line.drain()
    records = {record.key(): record.value() for record in kafka.consume(line.out)}
    assert records[b"k0"].startswith(raws[0][:-1] + b',"tags":{"id":"k0"')
    assert [list(json.loads(records[key])) for key in (b"k1", b"k2")] == [["text", "tags"]] * 2
    assert json.loads(records[b"k1"])["tags"]["id"] == "k1"


def test_an_avro_record_is_enriched_in_place(line, kafka, registry):
    kafka.produce(line.source, avro(registry.client, line.source, documents := feed(50)))
    line.drain("--schema-registry", registry.url, "--out-format", "avro", "--nest", "tags")
    records = read(line, AvroDeserializer(registry.client, conf=BY_TOPIC))
    assert all(record.pop("tags")["id"] == record["id"] for record in records)
    assert sorted(records, key=lambda record: int(record["id"][1:])) == documents


@pytest.mark.parametrize("nest", [[], ["--nest", "tags"]])
def test_json_schema_records_in_and_out(line, kafka, registry, nest):
    schema = json.dumps({"title": "Ticket", "type": "object"})
    serializer = JSONSerializer(schema, registry.client, conf=BY_TOPIC)
    context = SerializationContext(line.source, "value")
    kafka.produce(line.source, [serializer(document, context) for document in feed(50)])
    line.drain("--schema-registry", registry.url, "--out-format", "json-schema", *nest)
    records = read(
        line, JSONDeserializer(None, schema_registry_client=registry.client, conf=BY_TOPIC)
    )
    assert ids(record.get("tags", record) for record in records) == ids(feed(50))


def test_json_in_the_wire_format_needs_no_registry(line, kafka):
    kafka.produce(line.source, [b"\0\0\0\0\7" + value for value in encoded(feed(30))])
    line.drain()
    assert len(line.answers()) == 30


def test_a_registry_that_is_down_is_an_outage_and_a_bad_record_a_dead_letter(
    line, kafka, certificates
):
    with Registry(certificates, "hunter2") as registry:
        authority, url = str(certificates / "ca.crt"), registry.url.replace("//", "//me:hunter2@")
        client = SchemaRegistryClient({"url": url, "ssl.ca.location": authority})
        good = avro(client, line.source, feed(30))
        kafka.produce(line.source, [*good, good[0][:-3], b"\0\0\0\0\x63abc"])
        trust, wrong = ("--kafka", f"ssl_cafile={authority}"), url.replace("hunter2", "guess")
        assert (
            "refused the user name"
            in cdc(*line.command, *MORTAL, *trust, "--schema-registry", wrong, code=2).err
        )
        registry.is_down = True
        with line.start("--schema-registry", url, *trust) as service:
            service.logged("cannot reach --schema-registry")
            assert line.answers() == []
            registry.is_down = False
            line.await_commit(32)
            assert "hunter2" not in service.log
    assert len(line.answers()) == 30
    letters = kafka.consume(f"{line.source}.dead-letters")
    cut, unknown = (dict(r.headers())["__connect.errors.exception.message"] for r in letters)
    assert (b"does not fit" in cut, b"schema id 99" in unknown) == (True, True)
