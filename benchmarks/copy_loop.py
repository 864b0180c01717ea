"""The least that a kafka-python service can do: copy each record's id to another topic.

python -m benchmarks.copy_loop BROKER SOURCE OUT COUNT
"""

import json
import sys

from kafka import KafkaConsumer, KafkaProducer


def main(broker: str, source: str, out: str, count: str) -> None:
    consumer = KafkaConsumer(
        source,
        bootstrap_servers=broker,
        group_id=out,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        max_partition_fetch_bytes=4_000_000,
    )
    producer = KafkaProducer(bootstrap_servers=broker, batch_size=500_000, linger_ms=20)
    left = int(count)
    while left > 0:
        records = [record for part in consumer.poll(200, 4096).values() for record in part]
        for record in records:
            name = json.loads(record.value)["id"].encode()
            producer.send(out, b'{"id":"%b"}' % name, name, partition=0)
        if records:
            producer.flush()
            consumer.commit()
        left -= len(records)


if __name__ == "__main__":
    main(*sys.argv[1:])
