"""Topics as sinks."""

from collections.abc import Sequence
from itertools import repeat

from cdc_stream.arrays import PackedBytes
from cdc_stream.errors import CdcError
from cdc_stream.settings import flag
from cdc_stream.transport.kafka.answers import NAME, OTHER, AnswerSink
from cdc_stream.transport.kafka.connection import Address, Connection
from cdc_stream.transport.kafka.fitting import PLACE_HEADER
from cdc_stream.transport.kafka.producer import Producer
from cdc_stream.transport.records import Rejected, Sink, Target

DEAD_LETTER_SUFFIX = ".dead-letters"
_TABLES = ("catalogue", "revisions")


def topic_sink(target: Target) -> Sink:
    settings, address = target.settings, Address.parse(target.name)
    is_default = target.option == "dead_letters" and not settings.dead_letters
    is_out, option = target.option == "out", flag(target.option)
    if (is_out and settings.out_format == "csv") or (len(address.topics) > 1 and not is_default):
        raise CdcError(f"{option}: Kafka takes JSON, in one topic")
    if NAME in target.name and not is_out:
        raise CdcError(f"{option}: only --out can have {NAME} in its topic")
    connection, is_table = Connection(address.brokers, settings), target.option in _TABLES
    topics = [topic.replace(NAME, OTHER) for topic in address.topics]
    connection.require(topics, "WRITE", create=True, compacted=is_table)
    transactional = settings.exactly_once and target.option in ("out", "dead_letters")
    if (key := (address.brokers, transactional)) not in target.shared:
        target.shared[key] = Producer(connection, settings.stuck_seconds if transactional else None)
    producer = target.shared[key]
    sink: Sink = KafkaSink(producer, None if is_default else topics[0])
    if is_out:
        sink = AnswerSink(producer, connection, address.topics[0], target)
    sink.transaction = producer if transactional else None
    return sink


class KafkaSink(Sink):
    def __init__(self, producer: Producer, topic: str | None) -> None:
        """With no topic, each dead letter goes to that of the topic that it came from."""
        self._producer, self._topic = producer, topic

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        values = lines.lines()
        encoded = [key.encode(errors="replace") for key in keys]
        self._producer.send(zip(repeat(str(self._topic)), encoded, values, repeat(None)))

    def reject(self, rejected: Sequence[Rejected]) -> None:
        for item in rejected:
            original = item.original
            if original is None and self._topic is None:
                super().reject([item])
                continue
            context = {"stage": "VALUE_CONVERTER", "exception.message": item.reason}
            key, headers = None, []
            if original:
                key = original.key
                headers = [(name, value or b"") for name, value in original.headers]
                context |= {name: str(getattr(original, name)) for name in _POSITION}
            headers += [(f"__connect.errors.{n}", text.encode()) for n, text in context.items()]
            headers.append((PLACE_HEADER, item.location.encode(errors="replace")))
            topic = self._topic or context["topic"] + DEAD_LETTER_SUFFIX
            self._producer.send([(topic, key, item.raw, headers)])

    def flush(self) -> None:
        self._producer.flush()

    def close(self) -> None:
        self._producer.close()


_POSITION = ("topic", "partition", "offset")
