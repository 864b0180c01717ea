"""A thread that delivers a file's batches in order, while later ones are decided."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from cdc_stream.service.threads import background


class Courier:
    def __init__(self) -> None:
        self._thread = background("courier")
        self._jobs: deque[Future[None]] = deque()

    def send(self, deliver: Callable[[], None]) -> None:
        """After a failure nothing more is delivered, or a later batch would be acknowledged."""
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
