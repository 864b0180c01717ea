"""What each option costs through Kafka: python -m benchmarks.downstream CORPORA_FOLDER [NAME]"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import SerializationContext

from benchmarks.corpora import load
from benchmarks.live import product, servers
from benchmarks.product import print_table
from benchmarks.timing import Timing
from tests.servers.web import Registry

RUNS = 3
FIELDS = [{"name": name, "type": "string"} for name in ("id", "text", "label")]


def results(rows: list[dict[str, str]]) -> Iterator[list[object]]:
    with servers() as (kafka, redis), Registry() as registry:
        plain, framed = kafka.topic(), kafka.topic()
        schema = json.dumps({"type": "record", "name": "Document", "fields": FIELDS})
        client = SchemaRegistryClient({"url": registry.url})
        serializer = AvroSerializer(client, schema, conf={"subject.name.strategy.type": "TOPIC"})
        kafka.produce(plain, [json.dumps(row).encode() for row in rows])
        kafka.produce(
            framed, [serializer(row, SerializationContext(framed, "value")) for row in rows]
        )
        avro = "--schema-registry", registry.url, "--out-format", "avro"
        ways = {
            "JSON": (plain,),
            "Avro in and out": (framed, *avro),
            "`--nest`": (plain, "--nest", "tags"),
            "`--revisions`": (plain, "--revisions", kafka.url("revisions")),
        }
        timings = {name: Timing() for name in ways}
        for _ in range(RUNS):
            for name, (source, *options) in ways.items():
                command = product(kafka, redis, source, kafka.topic())
                timings[name].add([*command, *options, "--until-idle"])
                redis.client().flushall()
    for name, timing in timings.items():
        yield [name, timing, f"{timings['JSON'].median / timing.median:.2f}"]


if __name__ == "__main__":
    corpus = load(Path(sys.argv[1]), [*sys.argv[2:], "arxiv"][0])
    print_table(["Through Kafka and Redis", "Time", "Of JSON's rate"], results(corpus.rows))
