"""The sinks that the settings name, from their opening to their close."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cdc_stream.arrays import PackedBytes
from cdc_stream.errors import CdcError
from cdc_stream.messages import Event
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.store import Store
from cdc_stream.transport.paths import OUTPUTS
from cdc_stream.transport.records import Sink, Source, Target
from cdc_stream.transport.schemes import find_endpoints, find_sink


class Outputs:
    def __init__(
        self,
        settings: Settings,
        store: Store | None,
        sources: Sequence[Source],
        status: Status,
        names: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        is_uniform = len(sources) == 1 and sources[0].uniform
        out = Target("out", settings.out or "-", settings, is_uniform, names=names)
        letters = settings.dead_letters or max((s.dead_letters for s in sources), default="")
        named = {option: getattr(settings, option) for option in OUTPUTS}
        named |= {"out": out.name, "dead_letters": letters}
        endpoints = find_endpoints(settings)
        named = {option: name for option, name in named.items() if name and option not in endpoints}
        sinks = {o: find_sink(replace(out, option=o, name=name)) for o, name in named.items()}
        if store and endpoints:
            from cdc_stream.service.downstream.queue import Queue

            sinks |= {option: Queue(store, own, status) for option, own in endpoints.items()}
        self.answers, self.dead_letters = sinks["out"], sinks.setdefault("dead_letters", Sink())
        self.catalogue, self.revisions = sinks.get("catalogue"), sinks.get("revisions")
        self.listeners = [sinks[option] for option in ("events", "notify") if option in sinks]
        self._sinks, self._status = list(sinks.values()), status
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

    def publish(self, sink: Sink, keys: Sequence[str], lines: Sequence[bytes]) -> None:
        """Returns once they are safe, however long that takes."""
        self._status.retry("store", lambda: self.begin(sink))
        sink.send(keys, PackedBytes.of_lines(lines))
        self._status.retry("sink", sink.flush)

    def announce(self, events: Sequence[Event]) -> None:
        for sink in self.listeners if events else ():
            lines = [event.model_dump_json().encode() for event in events]
            self.publish(sink, [event.subject for event in events], lines)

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
