"""Opening the sinks that the settings name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings, flag
from cdc_stream.store.store import Store
from cdc_stream.transport.records import DeadLetterSink, Sink
from cdc_stream.transport.sinks.files import CsvSink, LineSink, LoggedDeadLetters

if TYPE_CHECKING:
    from cdc_stream.transport.kafka.connection import Address
    from cdc_stream.transport.kafka.producer import Producer
    from cdc_stream.transport.kafka.sinks import KafkaSink

KAFKA = "kafka://"
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".gz", ".zip")
_TARGETS = ("out", "events", "dead_letters")


def writes_csv(settings: Settings) -> bool:
    named = settings.out.lower().endswith(".csv") and not settings.out.startswith(KAFKA)
    return settings.out_format == "csv" or (settings.out_format == "auto" and named)


def output_paths(settings: Settings) -> dict[str, Path]:
    """The files among the targets, by option."""
    targets = {name: getattr(settings, name) for name in _TARGETS}
    paths = {n: Path(t) for n, t in targets.items() if t and t != "-" and "://" not in t}
    regular = [path.resolve() for path in paths.values() if path.is_file() or not path.exists()]
    if len(set(regular)) < len(regular):
        raise CdcError("--out, --events and --dead-letters each need a file of their own")
    return paths


class Outputs:
    def __init__(
        self, settings: Settings, store: Store | None, topics: Address | None, *, uniform: bool
    ) -> None:
        """`topics` is the Kafka source. `uniform` says that all records have the same fields."""
        self._settings, self._store, self._uniform = settings, store, uniform
        self._producers: dict[tuple[str, bool], Producer] = {}
        self._paths = output_paths(settings)
        self._appended = {name: self._is_resumed(name, path) for name, path in self._paths.items()}
        self.answers: Sink = self._open("out")
        self.events: Sink | None = self._open("events") if settings.events else None
        self.dead_letters: DeadLetterSink = LoggedDeadLetters()
        if settings.dead_letters:
            self.dead_letters = self._open("dead_letters")
        elif topics:
            self.dead_letters = self._dead_letter_topics(topics)
        if store and self._paths:
            store.acknowledge([], {_mark(path): b"1" for path in self._paths.values()}, {})

    @property
    def transaction(self) -> Producer | None:
        return next((p for (_, is_one), p in self._producers.items() if is_one), None)

    def close(self) -> None:
        for sink in (self.answers, self.events, self.dead_letters):
            if sink:
                sink.close()

    def _is_resumed(self, name: str, path: Path) -> bool:
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise CdcError(f"{flag(name)}: cannot write {path}: {problem}")
        if path.suffix.lower() in _NOT_WRITTEN and self._settings.out_format == "auto":
            raise CdcError(f"{flag(name)}: cannot write {path.suffix}: name it .csv or .jsonl")
        # Replacing a file that the state resumes would lose the answers that it holds.
        if self._store and self._store.position(_mark(path)):
            return True
        if path.is_file() and path.stat().st_size and not self._settings.overwrite:
            raise CdcError(f"{flag(name)}: {path} exists; replace it with --overwrite")
        if self._store and self._store.backend.durable and path.is_file():
            path.write_bytes(b"")  # the state is about to take it as its own
        return False

    def _open(self, name: str) -> LineSink | KafkaSink:
        target: str = getattr(self._settings, name)
        is_csv = name == "out" and writes_csv(self._settings)
        if target.startswith(KAFKA):
            from cdc_stream.transport.kafka.connection import Address

            address = Address.parse(target)
            if len(address.topics) > 1 or is_csv:
                raise CdcError(f"{flag(name)}: Kafka takes JSON, in one topic")
            return self._kafka(address.brokers, address.topics, address.topics[0], name != "events")
        if "://" in target:
            raise CdcError(f"{flag(name)}: give a file, - or kafka://HOST:PORT/TOPIC")
        path, append = self._paths.get(name), self._appended.get(name, False)
        sync = bool(self._store and self._store.backend.durable)
        if is_csv:
            return CsvSink(path, append=append, sync=sync, uniform=self._uniform)
        return LineSink(path, append=append, sync=sync)

    def _dead_letter_topics(self, source: Address) -> KafkaSink:
        from cdc_stream.transport.kafka.sinks import DEAD_LETTER_SUFFIX

        topics = [topic + DEAD_LETTER_SUFFIX for topic in source.topics]
        return self._kafka(source.brokers, topics, None, True)

    def _kafka(
        self, brokers: str, needed: Sequence[str], topic: str | None, is_answer: bool
    ) -> KafkaSink:
        from cdc_stream.transport.kafka.connection import Connection
        from cdc_stream.transport.kafka.producer import Producer
        from cdc_stream.transport.kafka.sinks import KafkaSink

        connection = Connection(brokers, self._settings)
        connection.require(needed, "WRITE", create=True)
        transactional = is_answer and self._settings.exactly_once
        if (brokers, transactional) not in self._producers:
            stuck_seconds = self._settings.stuck_seconds if transactional else None
            self._producers[brokers, transactional] = Producer(connection, stuck_seconds)
        return KafkaSink(self._producers[brokers, transactional], topic)


def _mark(path: Path) -> str:
    return f"out:{path.resolve()}"
