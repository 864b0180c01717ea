"""A thread that delivers a file's batches in order, while later ones are decided."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from cdc_stream.service.threads import background

UNDELIVERED = 1
"""How many batches may still be on their way out when the next is handed over."""


class Courier:
    def __init__(self) -> None:
        self._thread = background("courier")
        self._jobs: deque[Future[None]] = deque()
        self._room = UNDELIVERED

    def make_room(self, batches: int) -> None:
        """For so many more than usual. It is given up as the courier is `catching_up`."""
        self._room += batches

    def send(self, deliver: Callable[[], None], *, catching_up: bool) -> None:
        """After a failure nothing more is delivered, or a later batch would be acknowledged."""
        self.wait(leaving=self._room)
        self._room = max(self._room - 2 * catching_up, UNDELIVERED)
        earlier = self._jobs[-1] if self._jobs else None

        def job() -> None:
            if earlier:
                earlier.result()
            deliver()

        self._jobs.append(self._thread.submit(job))

    def wait(self, *, leaving: int = 0) -> None:
        """Until only so many jobs are left. It raises the error of one that failed."""
        while self._jobs and (len(self._jobs) > leaving or self._jobs[0].done()):
            self._jobs[0].result()
            self._jobs.popleft()
