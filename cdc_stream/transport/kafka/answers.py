"""Answers to topics: with headers, in their records' place, and routed by name."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat

import msgspec

from cdc_stream.arrays import PackedBytes
from cdc_stream.transport.kafka.connection import Connection
from cdc_stream.transport.kafka.fitting import Outgoing
from cdc_stream.transport.kafka.producer import Producer
from cdc_stream.transport.records import Origin, Sink, Target

NAME = "{name}"
OTHER = "other"
_NAME_CHARACTERS = 100


class _Tags(msgspec.Struct, frozen=True):
    status: str
    cluster: str | None
    theme: str | None = None


class AnswerSink(Sink):
    def __init__(
        self, producer: Producer, connection: Connection, topic: str, target: Target
    ) -> None:
        self._producer, self._connection, self._template = producer, connection, topic
        self._names, self._nests = target.names, bool(target.settings.nest)
        self._made = {topic.replace(NAME, OTHER)}
        self._waiting: list[tuple[Sequence[str], PackedBytes, Sequence[Origin]]] = []
        self._decoder, self._framing = msgspec.json.Decoder(_Tags), None
        if target.settings.out_format in ("avro", "json-schema"):
            from cdc_stream.transport.kafka.framing import Framing

            self._framing = Framing(target.settings)

    def send(self, keys: Sequence[str], lines: PackedBytes) -> None:
        self.answer(keys, lines, ())

    def answer(self, keys: Sequence[str], lines: PackedBytes, origins: Sequence[Origin]) -> None:
        """The work waits for `flush`, which can be tried again through an outage."""
        self._waiting += [(keys, lines, origins)] * bool(keys)

    def flush(self) -> None:
        while self._waiting:
            self._producer.send(self._records(*self._waiting[0]))
            del self._waiting[0]
        self._producer.flush()

    def close(self) -> None:
        self._producer.close()

    def _records(
        self, keys: Sequence[str], lines: PackedBytes, origins: Sequence[Origin]
    ) -> list[Outgoing]:
        every = self._decoder.decode_lines(lines.data.data)
        routes = {tags: (self._topic(tags), _headers(tags)) for tags in set(every)}
        records: list[Outgoing] = []
        for name, line, tags, origin in zip(
            keys, lines.lines(), every, origins or repeat(Origin()), strict=False
        ):
            (topic, headers), key, record = (
                routes[tags],
                name.encode(errors="replace"),
                origin.record,
            )
            if record and record.headers:
                passed = [(n, v or b"") for n, v in record.headers if not n.startswith("cdc.")]
                headers = passed + headers
            if self._nests and record and record.key:
                key = record.key
            value = (
                self._framing.framed(topic, line, origin) if self._framing else origin.around(line)
            )
            records.append((topic, key, value, headers))
        return records

    def _topic(self, tags: _Tags) -> str:
        if NAME not in self._template:
            return self._template
        names = self._names()
        subject = next((own for own in (tags.cluster, tags.theme) if own in names), None)
        topic = self._template.replace(
            NAME, (slug(names[subject]) or subject) if subject else OTHER
        )
        if topic not in self._made:
            self._connection.require([topic], "WRITE", create=True)
            self._made.add(topic)
        return topic


def slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", plain)[:_NAME_CHARACTERS].strip("-")


def _headers(tags: _Tags) -> list[tuple[str, bytes]]:
    values = msgspec.structs.asdict(tags).items()
    return [(f"cdc.{name}", value.encode()) for name, value in values if value]
