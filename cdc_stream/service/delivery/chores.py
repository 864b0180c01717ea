"""What a worker does between batches, if it is asked to: revisions, alerts and the like."""

import time
from typing import Protocol

from cdc_stream.errors import CdcError
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.settings import Settings

LEAST_PAUSE_SECONDS = 0.5
BUSY_PAUSE, IDLE_PAUSE = 12, 3
"""Times what a chore took, so that a backlog gives it only a small share of the time."""


class Chore(Protocol):
    hastens: bool
    """It must see each document before that leaves the window."""

    def do(self) -> None: ...

    def finish(self) -> None:
        """At the end of the input."""


class Chores:
    def __init__(self, settings: Settings, replica: StoredReplica, outputs: Outputs) -> None:
        self._replica, self._chores = replica, list[Chore]()
        if settings.namer:
            from cdc_stream.service.naming.namer import Namer

            self._chores.append(Namer(settings, replica))
        if outputs.catalogue:
            from cdc_stream.service.downstream.catalogue import CatalogueFeed

            self._chores.append(CatalogueFeed(replica, outputs, settings.catalogue or ""))
        if outputs.revisions:
            from cdc_stream.service.downstream.revisions import RevisionFeed

            self._chores.append(RevisionFeed(replica, outputs, settings.revisions or ""))
        if settings.alerts and not outputs.listeners:
            raise CdcError("alerts need --events or --notify, or nobody would hear of them")
        if settings.alerts:
            from cdc_stream.service.downstream.alerts import Alerts

            self._chores.append(Alerts(replica, outputs, settings))
        self._last = dict.fromkeys(self._chores, (0.0, 0.0, replica.engine.seen))

    def __len__(self) -> int:
        return len(self._chores)

    def turn(self, *, idle: bool) -> None:
        for chore, (ended, took, seen) in self._last.items():
            started, engine = time.monotonic(), self._replica.engine
            pause = max(LEAST_PAUSE_SECONDS, took * (IDLE_PAUSE if idle else BUSY_PAUSE))
            is_leaving = chore.hastens and 2 * (engine.seen - seen) >= len(engine.window) > 0
            if is_leaving or started >= ended + pause:
                chore.do()
                self._last[chore] = time.monotonic(), time.monotonic() - started, engine.seen

    def finish(self) -> None:
        for chore in self._chores:
            chore.finish()
