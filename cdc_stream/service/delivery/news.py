"""The events of the models and corrections that no worker has announced."""

from typing import NamedTuple

from cdc_stream.messages import Event
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.pipeline.stored import StoredReplica


class News(NamedTuple):
    events: list[Event]
    change: int
    """The number of the last that they tell of."""


class Newsreader:
    def __init__(self, replica: StoredReplica, outputs: Outputs) -> None:
        self._replica, self._outputs, self._promised = replica, outputs, 0

    def collect(self) -> News | None:
        replica = self._replica
        last = max(replica.announced, self._promised)
        if not self._outputs.listeners or last >= replica.engine.change:
            return None
        events, replica.announced = replica.events_after(last)
        return News(events, replica.announced)

    def promise(self, news: News | None) -> None:
        """It is on its way, and the store hears of it only once it has been sent."""
        self._promised = news.change if news else self._promised

    def announce(self, news: News | None) -> None:
        if news:
            self._outputs.announce(news.events)
            self._replica.store.note_announced(news.change)
