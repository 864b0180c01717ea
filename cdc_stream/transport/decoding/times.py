"""The times of a batch of records."""

import logging
from collections.abc import Mapping
from typing import Any

from cdc_stream.settings import Settings
from cdc_stream.transport.decoding import timestamps
from cdc_stream.transport.decoding.fields import MISSING, Path, follow

AHEAD_SECONDS = 86_400
"""A time with no zone can seem this far in the future and still be a good one."""

_log = logging.getLogger(__name__)


def time_of(record: Mapping[str, Any], time: Path, clock: Path | None) -> Any:
    """As written."""
    value = record[time[0]] if len(time) == 1 else follow(record, time)
    if clock and isinstance(value, str) and isinstance(hour := follow(record, clock), str):
        return f"{value} {hour}"
    return value


def stated_order(settings: Settings) -> bool | None:
    """Whether the user said that days come first."""
    return None if settings.date_order is None else settings.date_order == "dmy"


class TimeReader:
    def __init__(self, settings: Settings) -> None:
        self._stated = stated_order(settings)
        self._shown: set[bool] = set()
        self._has_warned = False

    def fill(
        self, times: list[float], written: dict[int, Any], day_first: bool | None, arrival: float
    ) -> int:
        """Put each readable time in its place. Returns how many were given and are not readable."""
        day_first = self._stated if day_first is None else day_first
        if day_first is None and timestamps.has_year_last(next(iter(written.values()), None)):
            # A stream cannot be looked through first, so it goes by what it has shown so far.
            self._shown |= timestamps.orders_shown(written.values())
            day_first = next(iter(self._shown)) if len(self._shown) == 1 else None
        unreadable = 0
        for place, value in written.items():
            moment = timestamps.seconds(value, day_first)
            if moment is not None and moment <= arrival + AHEAD_SECONDS:
                times[place] = min(moment, arrival)
            elif value is not MISSING and not timestamps.is_blank(value):
                unreadable += 1
                self._warn(value, is_future=moment is not None)
        return unreadable

    def _warn(self, value: object, *, is_future: bool) -> None:
        if not self._has_warned:
            self._has_warned = True
            problem = "is in the future" if is_future else "cannot be read"
            if timestamps.is_ambiguous(value):
                problem = "needs --date-order dmy or mdy"
            _log.warning(
                "the time '%.40s' %s: such documents get the time of their arrival", value, problem
            )
