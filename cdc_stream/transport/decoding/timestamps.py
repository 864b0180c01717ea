"""The usual spellings of a time, as seconds since 1970. A time with no zone is taken as UTC."""

import functools
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any

_EARLIEST, _LATEST = -5e9, 1e11  # the years 1811 and 5138
_SERIAL_1970, _SERIAL_2100 = 25_569, 73_051  # spreadsheets count days from the end of 1899
_WRAPPERS = ("$date", "$numberLong", "$timestamp", "t", "_seconds", "seconds", "dateTime")
_CALL = re.compile(r'/Date\((-?\d+)(?:[+-]\d{4})?\)/|ISODate\("?([^")]+)"?\)')
_NUMBER = re.compile(r"\d+([.,]\d+)?([eE]\+?\d\d?)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[./年년-] ?(\d\d?)[./月월-] ?(\d\d?)(?!\d)")
_CLOCK = re.compile(
    r"(?:T|\bat |(?<=\d{4}):|(?<![\d:+-]))(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?|(?=\s?[AaPp]\.?[Mm]\b))"
    r"\s*(?:(?P<half>[AaPp])\.? ?[Mm]\b\.?|Uhr)?"
    r"\s*\(?(?P<zone>[A-Z][a-z]+/[\w/-]+|[A-Z]{1,5}(?![A-Za-z])|utc|gmt)?"
    r"\s*(?P<offset>[+−-]\d\d?(?::?\d\d)?(?!\d))?\)?(?:\s*[A-Z]{3,4}$|\s*[(\[].*[)\]])?"
)
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "AKST": -9, "AKDT": -8, "HST": -10, "AST": -4, "ADT": -3, "NST": -3.5, "NDT": -2.5,
    "BST": 1, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "IST": 5.5, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12,
    "NZDT": 13, "BRT": -3,
}  # fmt: skip
_ZONE_PLACES = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
_MONTHS = (
    "jan|ene|gen|jän", "feb|f[eé]v", "mar|mär|mrz|maa|mrt", "apr|a[bv]r", "ma[yig]|mei",
    "jun|juin|giu", "jul|juil|lug", "aug|ago|ao[uû]", "sep|set", "o[ckut]t", "nov", "d[eé][cz]|dic",
)  # fmt: skip
"""How they start in English, German, French, Spanish, Italian, Portuguese and Dutch."""
_MONTH = re.compile(r"(?<![^\W\d])(?:" + "|".join(f"({m})" for m in _MONTHS) + ")", re.IGNORECASE)


def seconds(value: object, day_first: bool | None = None) -> float | None:
    """None for what is no time, and for 01/02/2024 unless `day_first` says how to read it."""
    moment = None
    if isinstance(value, str):
        moment = _parse(value, day_first) if len(value) < 100 else None
    elif isinstance(value, int | float):
        moment = _of_number(value)
    elif isinstance(value, date):
        moment = _parse(value.isoformat(), None)
    elif isinstance(value, dict):  # as MongoDB and Firestore write them
        return next((seconds(value[key], day_first) for key in _WRAPPERS if key in value), None)
    elif type(value).__module__ == "numpy":
        moment = _parse(str(value), None)
    return moment if moment is not None and _EARLIEST < moment < _LATEST else None


def is_blank(value: object) -> bool:
    """Whether no time was given, which is other than one that cannot be read."""
    return value is None or str(value).strip().lower() in ("", "nan", "nat", "null", "<na>")


def is_ambiguous(value: object) -> bool:
    return seconds(value) is None and seconds(value, True) is not None


def has_year_last(value: object) -> bool:
    return isinstance(value, str) and len(value) < 50 and bool(_YEAR_LAST.search(value, 0, 22))


def orders_shown(values: Iterable[Any]) -> set[bool]:
    """True if a date among these can only have its day first; False if only its month."""
    shown = set()
    for value in values:
        if isinstance(value, str) and len(value) < 50 and (found := _YEAR_LAST.search(value)):
            first, second = int(found[1]), int(found[3])
            if min(first, second) <= 12 < max(first, second) and seconds(value) is not None:
                shown.add(first > 12)
    return shown


def _of_number(count: float) -> float | None:
    if _SERIAL_1970 <= count < _SERIAL_2100:
        return round((count - _SERIAL_1970) * 86_400)
    if 19_000_101 <= count <= 21_001_231:
        return _parse_iso(str(int(count)))
    if 19e12 < count < 21.01e12:  # 20240305143000; as milliseconds it would be after 2570
        return _parse_iso("{}T{:06}".format(*divmod(int(count), 10**6)))
    while 1e11 < count < 1e20:  # milliseconds, microseconds or nanoseconds
        count /= 1000
    return count if 1e8 < abs(count) < 1e11 else None  # a small number is a year or a duration


@functools.lru_cache(maxsize=4096)
def _parse(text: str, day_first: bool | None) -> float | None:
    text = text.strip().lstrip("'")
    if text[4:5] != "-" and _NUMBER.fullmatch(text):
        return _of_number(float(text.replace(",", ".")))
    if (moment := _parse_iso(text)) is not None:
        return moment
    if call := _CALL.fullmatch(text):
        return _parse(call[1] or call[2], day_first)
    try:
        return _parse_freely(text, day_first)
    except ValueError, OverflowError:
        return None


def _parse_iso(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError, OverflowError:
        return None


def _parse_freely(text: str, day_first: bool | None) -> float | None:
    """The clock is read apart from the day: a file has few days, and each is worked out once."""
    clock = _CLOCK.search(text)
    day = _day(f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text, day_first)
    if day is None or clock is None:
        return None if day is None else day.replace(tzinfo=UTC).timestamp()
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] in "Pp")
    zone = _zone(clock["zone"], clock["offset"])
    moment = day.replace(hour=hour, minute=int(clock["minute"] or 0), tzinfo=zone)
    return moment.timestamp() + float((clock["second"] or "0").replace(",", "."))


@functools.lru_cache(maxsize=8192)
def _day(text: str, day_first: bool | None) -> datetime | None:
    if found := _YEAR_FIRST.search(text):
        return datetime(int(found[1]), int(found[2]), int(found[3]))
    if found := _YEAR_LAST.search(text):
        first, second = int(found[1]), int(found[3])
        if max(first, second) > 12:
            day_first = first > 12
        elif day_first is None:
            if found[2] != "." and first != second:  # with dots, the day is first everywhere
                return None
            day_first = True
        day, month = (first, second) if day_first else (second, first)
        return datetime(_year(found[4]), month, day)
    # The last, as a weekday can start like a month: "mardi", "martes".
    months, numbers = list(_MONTH.finditer(text)), re.findall(r"\d+", text)
    if not months or not 1 <= len(numbers) <= 2:
        return None
    if len(numbers[0]) == 4:
        numbers = [*(numbers[1:] or ["1"]), numbers[0]]
    if len(numbers) < 2 or len(numbers[1]) not in (2, 4):
        return None
    return datetime(_year(numbers[1]), months[-1].lastindex or 1, int(numbers[0]))


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) == 4 else 1900 if digits >= "69" else 2000)


@functools.lru_cache(maxsize=256)
def _zone(name: str | None, offset: str | None) -> tzinfo:
    """GMT+1 is an hour ahead, as people mean it. POSIX and dateutil read it the other way."""
    if offset:
        digits = offset[1:].replace(":", "")
        hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
        ahead = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(ahead if offset[0] == "+" else -ahead)
    if name and (name in _ZONE_PLACES or "/" in name):
        from dateutil import tz

        return tz.gettz(_ZONE_PLACES.get(name, name)) or UTC
    return timezone(timedelta(hours=_ZONE_HOURS.get(name or "", 0)))
