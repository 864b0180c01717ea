"""Opening the sinks that the settings name."""

from collections.abc import Sequence
from dataclasses import replace

from cdc_stream.settings import Settings
from cdc_stream.store.store import Store
from cdc_stream.transport.records import Sink, Source, Target
from cdc_stream.transport.schemes import find_sink


class Outputs:
    def __init__(self, settings: Settings, store: Store | None, sources: Sequence[Source]) -> None:
        out = Target("out", settings.out or "-", settings, len(sources) == 1 and sources[0].uniform)
        letters = settings.dead_letters or max((s.dead_letters for s in sources), default="")
        names = {"out": out.name, "events": settings.events, "dead_letters": letters}
        targets = [replace(out, option=option, name=name or "") for option, name in names.items()]
        self._sinks = [find_sink(target) if target.name else Sink() for target in targets]
        self.answers, events, self.dead_letters = self._sinks
        self.events = events if settings.events else None
        for sink in self._sinks:
            resumed = bool(store and sink.mark and store.position(sink.mark))
            sink.open(resumed=resumed, durable=bool(store and store.backend.durable))
        if store and (marks := {sink.mark: b"1" for sink in self._sinks if sink.mark}):
            store.acknowledge([], marks, {})

    def close(self) -> None:
        for sink in self._sinks:
            sink.close()
