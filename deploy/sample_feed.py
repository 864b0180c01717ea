"""Sends made-up tickets to a topic, without end: sample_feed.py BROKER TOPIC [PER_SECOND]"""

import itertools
import json
import sys
import time

from kafka import KafkaProducer

from cdc_stream.cli.made_up import made_up_tickets


def main(broker: str, topic: str, per_second: str = "10") -> None:
    producer = KafkaProducer(bootstrap_servers=broker)
    for number, document in enumerate(itertools.cycle(made_up_tickets(0))):
        record = {"id": f"{document['id']}-{number}", "text": document["text"]}
        producer.send(topic, json.dumps(record).encode())
        time.sleep(1 / float(per_second))


if __name__ == "__main__":
    main(*sys.argv[1:])
