"""Assignments and events as they happen, for server-sent streams and the dashboard."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from cdc_stream.answers import render_entry
from cdc_stream.entry import Arrivals
from cdc_stream.errors import UnavailableError
from cdc_stream.messages import Event
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.status import Status

MAX_STREAMS = 50
MAX_WAITING_DOCUMENTS = 50_000
_TICK_SECONDS = 0.05
_KEEP_ALIVE_TICKS = 200


class _Listener:
    def __init__(self) -> None:
        self.entries: deque[Arrivals] = deque()
        self.offered = self.taken = 0

    @property
    def overflowed(self) -> bool:
        return self.offered - self.taken > MAX_WAITING_DOCUMENTS


class Broadcast:
    def __init__(self, replica: Replica, status: Status) -> None:
        self._replica, self._status = replica, status
        self._listeners: list[_Listener] = []
        replica.on_entry = self._hear

    def recent_events(self) -> list[Event]:
        """Newest first."""
        events = [*self._history(), *list(self._replica.engine.events)]
        return sorted(events, key=lambda event: event.documents)[::-1]

    def stream(self, *, assignments: bool) -> AsyncIterator[bytes]:
        if len(self._listeners) >= MAX_STREAMS:
            raise UnavailableError(f"there are already {MAX_STREAMS} streams")
        return self._stream(assignments)

    async def _stream(self, assignments: bool) -> AsyncIterator[bytes]:
        listener, history, quiet = _Listener(), self._history(), 0
        self._listeners.append(listener)
        try:
            yield b": open\n\n"
            while not self._status.stopping.is_set():
                if (latest := self._history()) is not history:
                    known, history = {event.id for event in history}, latest
                    yield _frames([event for event in latest if event.id not in known])
                if listener.entries:
                    entry = listener.entries.popleft()
                    lines = render_entry(entry).lines() if assignments else []
                    yield b"".join(b"event: assignment\ndata: %b\n\n" % line for line in lines)
                    yield _frames(entry.news)
                    listener.taken += entry.size * (not listener.overflowed)
                    await asyncio.sleep(0)
                elif listener.overflowed:
                    yield b'event: overflow\ndata: {"detail":"this reader fell behind"}\n\n'
                    return
                else:
                    await asyncio.sleep(_TICK_SECONDS)
                    quiet += 1
                    if quiet % _KEEP_ALIVE_TICKS == 0:
                        yield b": alive\n\n"
        finally:
            self._listeners.remove(listener)

    def _history(self) -> list[Event]:
        model = self._replica.engine.model
        return model.catalogue.history if model else _NO_EVENTS

    def _hear(self, entry: Arrivals) -> None:
        for listener in list(self._listeners):
            if not listener.overflowed:  # a slow reader must not hold the worker up, or its memory
                listener.entries.append(entry)
                listener.offered += entry.size


_NO_EVENTS: list[Event] = []


def _frames(events: list[Event]) -> bytes:
    return "".join(f"event: event\ndata: {e.model_dump_json()}\n\n" for e in events).encode()
