"""Sends the demo's texts to a topic, round and round: sample_feed.py BROKER TOPIC [PER_SECOND]"""

import itertools
import json
import sys
import time

from kafka import KafkaProducer

from cdc_stream.cli.demo import scipy_documents


def main(broker: str, topic: str, per_second: str = "10") -> None:
    producer = KafkaProducer(bootstrap_servers=broker)
    for number, document in enumerate(itertools.cycle(scipy_documents())):
        record = {"id": f"{document['id']}-{number}", "text": document["text"]}
        producer.send(topic, json.dumps(record).encode())
        time.sleep(1 / float(per_second))


if __name__ == "__main__":
    main(*sys.argv[1:])
