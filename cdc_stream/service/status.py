"""What a running process knows of itself, for logs, health, metrics and the dashboard."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable

import numpy as np

from cdc_stream.entry import STATUSES, Assignments
from cdc_stream.errors import UnavailableError

_log = logging.getLogger(__name__)

MAX_PAUSE_SECONDS = 5.0
LAST_TRY_SECONDS = 1.5
"""An outage that has lasted this long is not waited out by a process that is told to stop."""
RATE_SECONDS = 5
KEPT_REJECTIONS = 100


class Status:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.ready = False
        self.started = self.turned = time.monotonic()
        """When the loop last turned. Waiting for a server counts: a restart would not help."""
        self.answers: Counter[str] = Counter()
        self.dead_letters = self.tombstones = self.repeats = self.unreadable_times = 0
        self.refused = 0
        self.rejections: deque[tuple[float, bool, str, str]] = deque(maxlen=KEPT_REJECTIONS)
        """When, whether its sender was told, where and why."""
        self.backlogs: dict[str, int] = {}
        self.dropped: Counter[str] = Counter()
        self.undelivered: dict[str, str] = {}
        """For each endpoint, the events that wait, those that no longer do, and why they wait."""
        self.lag: int | None = None
        self.model_time: float | None = None
        self.problems: dict[str, str] = {}
        self.abandoned: str | None = None
        """The outage that was given up on, after being told to stop."""
        self.share_read: Callable[[], float | None] = lambda: None
        """How much of the input has been read, where that is known."""
        self.on_batch: Callable[[float], None] = lambda seconds: None
        self.on_reselection: Callable[[float], None] = self.on_batch
        self._seen = 0
        self._totals: deque[tuple[float, int]] = deque(maxlen=RATE_SECONDS)

    @property
    def documents(self) -> int:
        return sum(list(self.answers.values()))

    @property
    def rate(self) -> float:
        """Documents a second, of all workers together."""
        since, before = self._totals[0] if self._totals else (0, self._seen)
        return max(self._seen - before, 0) / max(time.monotonic() - since, 0.1)

    def count(self, assignments: Assignments) -> None:
        counts = np.bincount(assignments.statuses, minlength=len(STATUSES)).tolist()
        self.answers.update(dict(zip(STATUSES, counts, strict=True)))

    def reject(self, reasons: Iterable[tuple[str, str]], *, refused: bool = False) -> None:
        """Each record's place and the reason. A `refused` one came over HTTP."""
        for place, reason in reasons:
            self.dead_letters += not refused
            self.refused += refused
            self.rejections.append((time.time(), refused, place, reason))

    def turn(self, seen: int | None = None) -> None:
        """`seen` is how many documents the feed has brought."""
        self.turned = time.monotonic()
        if seen is not None:
            self._seen = seen
            if not self._totals or self.turned - self._totals[-1][0] >= 1:
                self._totals.append((self.turned, seen))

    def report(self, part: str, problem: str | None) -> None:
        """Log when a part's trouble begins and when it ends, and if it turns out to be another."""
        if problem and _cause(problem) != _cause(self.problems.get(part, "")):
            _log.warning("%s; trying again", problem)
        if problem:
            self.problems[part] = problem
        elif self.problems.pop(part, None):
            _log.warning("the %s is back", part)

    def retry[Result](self, part: str, call: Callable[[], Result]) -> Result:
        """Retry through an outage, with back-off, until told to stop."""
        pause, started = 0.05, time.monotonic()
        while not self.abandoned:
            try:
                result = call()
            except UnavailableError as error:
                self.report(part, str(error))
                self.turn()
                if not self.stopping.is_set():
                    self.stopping.wait(pause)
                elif time.monotonic() < started + LAST_TRY_SECONDS:
                    time.sleep(0.1)
                else:
                    self.abandoned = str(error)
                pause = min(2 * pause, MAX_PAUSE_SECONDS)
            else:
                self.report(part, None)
                return result
        raise UnavailableError(self.abandoned)


def _cause(problem: str) -> str:
    """Without a library's own words, which differ from one try to the next."""
    return problem.partition(": ")[0]
