"""Sorting the sources that the user names, and opening them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cdc_stream.errors import CdcError
from cdc_stream.service.delivery.outputs import KAFKA, output_paths
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.detect import suffix_of
from cdc_stream.transport.records import Claims, Source
from cdc_stream.transport.sources.files import FileSource
from cdc_stream.transport.sources.stdin import StdinSource

if TYPE_CHECKING:
    from cdc_stream.transport.kafka.connection import Address
    from cdc_stream.transport.kafka.producer import Producer


class Inputs:
    """Whatever is wrong with the sources is found here, before a state is made or changed."""

    def __init__(self, names: Sequence[str], settings: Settings) -> None:
        self._settings = settings
        self.stdin = "-" in names
        self.urls = [name for name in names if name.startswith(("http://", "https://"))]
        self.paths = [Path(name) for name in names if "://" not in name and name != "-"]
        kafka = [name for name in names if name.startswith(KAFKA)]
        if len(self.urls) + len(self.paths) + len(kafka) + names.count("-") < len(names):
            raise CdcError("a source is a file, a folder, -, kafka://… or a feed's http(s) URL")
        self.kafka = _one_cluster(kafka) if kafka else None
        if (self.kafka or self.urls or not names) and settings.state is None:
            raise CdcError(
                "a live source needs --state: redis://HOST:PORT, a file's path, or memory to "
                "forget every id at exit"
            )
        if settings.exactly_once:
            self._check_exactly_once(len(kafka) == len(names))
        if self.paths:
            self._files(None)
        if self.kafka:
            self._check_topics(self.kafka)

    @property
    def is_one_table(self) -> bool:
        is_alone = len(self.paths) + self.stdin == 1 and not (self.urls or self.kafka)
        named = any(suffix_of(path.name) in (".csv", ".tsv") for path in self.paths)
        return is_alone and (named or self._settings.format in ("csv", "tsv"))

    def open(self, claims: Claims | None, durable: bool, txn: Producer | None) -> list[Source]:
        sources: list[Source] = []
        if self.paths:
            sources.append(self._files(claims if durable else None))
        if self.stdin:
            sources.append(StdinSource(self._settings))
        if self.urls and claims:
            from cdc_stream.transport.sources.feeds import FeedSource

            sources.append(FeedSource(self.urls, self._settings, claims))
        if self.kafka and claims:
            from cdc_stream.transport.kafka.connection import Connection
            from cdc_stream.transport.kafka.source import KafkaSource

            connection = Connection(self.kafka.brokers, self._settings)
            sources.append(KafkaSource(connection, self.kafka.topics, self._settings, claims, txn))
        return sources

    def _files(self, claims: Claims | None) -> FileSource:
        outputs = list(output_paths(self._settings).values())
        return FileSource(self.paths, self._settings, claims, outputs)

    def _check_topics(self, source: Address) -> None:
        from cdc_stream.transport.kafka.connection import Address, Connection

        settings = self._settings
        for target in (settings.out, settings.events, settings.dead_letters):
            address = Address.parse(target) if target and target.startswith(KAFKA) else None
            if address and address.brokers == source.brokers and address.topics[0] in source.topics:
                raise CdcError(f"topic '{address.topics[0]}' is both an input and an output")
        Connection(source.brokers, settings).require(source.topics, "READ", create=False)

    def _check_exactly_once(self, only_kafka: bool) -> None:
        settings = self._settings
        here = f"{KAFKA}{self.kafka.brokers}/" if self.kafka and only_kafka else None
        targets = (settings.out, settings.dead_letters or settings.out)
        if not here or not all(target.startswith(here) for target in targets):
            raise CdcError(
                "--exactly-once needs the source, --out and --dead-letters on one Kafka cluster"
            )


def _one_cluster(urls: list[str]) -> Address:
    from cdc_stream.transport.kafka.connection import Address

    addresses = [Address.parse(url) for url in urls]
    if len({address.brokers for address in addresses}) > 1:
        raise CdcError("all Kafka sources must name the same brokers")
    topics = dict.fromkeys(topic for address in addresses for topic in address.topics)
    return Address(addresses[0].brokers, tuple(topics))
