"""The usual spellings of a time."""

import functools
import re
import warnings
from datetime import UTC, datetime

_EARLIEST = -5e9  # the year 1811
_DAY_FIRST_OR_NOT = re.compile(r"\s*(\d{1,2})[/-](\d{1,2})[/-]\d{2,4}")
_HAS_YEAR = re.compile(r"\d{4}|\d\d?[./-]\d\d?[./-]\d\d")


def seconds(value: object, arrival: float) -> float:
    """Seconds since 1970. A time that is missing, unreadable or in the future is the arrival."""
    moment = None
    if isinstance(value, str) and len(value) < 100:
        moment = _parse(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        moment = _since_1970(value)
    return moment if moment is not None and _EARLIEST < moment <= arrival else arrival


def _since_1970(count: float) -> float:
    while 1e11 < count < 1e20:  # milliseconds, microseconds or nanoseconds
        count /= 1000
    return count


@functools.lru_cache(maxsize=4096)
def _parse(text: str) -> float | None:
    text = text.strip()
    if text.replace(".", "", 1).isdecimal() and len(text) > 8:
        return _since_1970(float(text))
    try:
        moment: datetime | None = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_freely(text)
    try:
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None
    except ValueError, OverflowError:
        return None


def _parse_freely(text: str) -> datetime | None:
    from dateutil import parser

    either = _DAY_FIRST_OR_NOT.match(text)
    ambiguous = either and int(either[1]) != int(either[2]) and max(map(int, either.groups())) <= 12
    if ambiguous or not _HAS_YEAR.search(text):  # 01/02/2024 is not guessed
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            day_first = bool(re.match(r"\d\d?\.", text))
            return parser.parse(text, default=datetime(2000, 1, 1), dayfirst=day_first)
    except ValueError, ArithmeticError:
        return None
