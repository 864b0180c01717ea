"""The sinks that the settings name, from their opening to their close."""

from collections.abc import Sequence
from dataclasses import replace

from cdc_stream.errors import CdcError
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
        self._store, self._name, self._unbegun = store, out.name, list(self._sinks)
        self._is_used = bool(store and store.head().last)
        for sink in self._sinks:
            resumed = bool(store and sink.mark and store.position(sink.mark))
            sink.open(resumed=resumed, durable=bool(store and store.backend.durable))
        # What has nothing to lose is tried now, so that a fault shows before anything is read.
        if store and store.backend.durable:
            self.begin(*(sink for sink in self._sinks if not sink.replaces))

    def begin(self, *sinks: Sink) -> None:
        """Call before sending to them. The state takes a file as its own once it is emptied."""
        for sink in sinks:
            if sink in self._unbegun:
                sink.begin()
                if self._store and sink.mark:
                    self._store.acknowledge([], {sink.mark: b"1"}, {})
                self._unbegun.remove(sink)

    def begin_all(self) -> None:
        self.begin(*self._sinks)

    def close(self, *, stopped: bool = False) -> None:
        """A run that came to its end leaves no output of an earlier one in place, or says so."""
        is_stale = not stopped and self.answers in self._unbegun and self.answers.replaces
        if not stopped and not (is_stale and self._is_used):
            self.begin_all()
        for sink in self._sinks:
            sink.close()
        if is_stale and self._is_used:
            raise CdcError(
                f"--overwrite: {self._name} was left as it is, since no document is new to the "
                "state: to answer them again, use another --state or --namespace"
            )
