"""Which source or sink a name stands for. Each is imported only when it is named."""

import pkgutil
from collections.abc import Sequence
from typing import Any

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings, flag
from cdc_stream.transport.paths import INPUT, Written
from cdc_stream.transport.records import Endpoint, Sink, Source, Target

SOURCES = {
    "": "sources.files:FileSource",
    "-": "sources.stdin:StdinSource",
    "http://": "sources.feeds:FeedSource",
    "https://": "sources.feeds:FeedSource",
    "kafka://": "kafka.source:KafkaSource",
}
SINKS = {
    "": "sinks.files:file_sink",
    "-": "sinks.files:file_sink",
    "kafka://": "kafka.sinks:topic_sink",
}


def find_sources(names: Sequence[str], settings: Settings, *, live: bool = True) -> list[Source]:
    """One for each kind, in the table's order. What is wrong with them is found here, before a
    state is made or changed."""
    named: dict[str, list[str]] = {kind: [] for kind in SOURCES.values()}
    for name in names:
        if _scheme(name) not in SOURCES:
            raise CdcError("a source is a file, a folder, -, kafka://… or a feed's http(s) URL")
        named[SOURCES[_scheme(name)]].append(name)
    kinds = {_load(kind): own for kind, own in named.items() if own}
    is_live = not names or any(kind.live for kind in kinds)
    if is_live and not live:
        raise CdcError("batch reads files, folders and standard input; for a live source use run")
    if is_live and settings.state is None:
        raise CdcError(
            "a live source needs --state: redis://HOST:PORT, a file's path, or memory to "
            "forget every id at exit"
        )
    ends = (*(names or [""]), settings.out, settings.dead_letters or settings.out)
    servers = {(_scheme(end), *end.split("/")[2:3]) for end in ends}
    if settings.exactly_once and (len(servers) > 1 or _scheme(settings.out) != "kafka://"):
        raise CdcError(
            "--exactly-once needs the source, --out and --dead-letters on one Kafka cluster"
        )
    written = Written(settings)
    written.refuse([name for name in names if "://" not in name], INPUT)
    if isinstance(settings.stop_words, str) and settings.stop_words != "none":
        written.refuse([settings.stop_words], "--stop-words")
    return [kind(own, settings) for kind, own in kinds.items()]


def find_sink(target: Target) -> Sink:
    if _scheme(target.name) not in SINKS:
        raise CdcError(f"{flag(target.option)}: give a file, - or kafka://HOST:PORT/TOPIC")
    sink: Sink = _load(SINKS[_scheme(target.name)])(target)
    return sink


def find_endpoints(settings: Settings) -> dict[str, Endpoint]:
    """By the settings that name them."""
    is_webhook = _scheme(settings.events or "") in ("http://", "https://")
    kinds = {"events": is_webhook and "sinks.webhooks:Webhook"}
    kinds["notify"] = bool(settings.notify) and "sinks.people:People"
    return {option: _load(kind)(settings) for option, kind in kinds.items() if kind}


def _scheme(name: str) -> str:
    return "".join(name.partition("://")[:2]) if "://" in name or name == "-" else ""


def _load(name: str) -> Any:
    return pkgutil.resolve_name(f"cdc_stream.transport.{name}")
