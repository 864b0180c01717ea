"""Choosing documents by their own times and by their facets."""

import re
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypedDict

import numpy as np
from pydantic_core import to_json

from cdc_stream.arrays import Flags, Floats
from cdc_stream.errors import CdcError
from cdc_stream.messages import Facets
from cdc_stream.transport.decoding.names import plain
from cdc_stream.transport.decoding.timestamps import seconds

_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}

type Moment = str | float | date | None
type Where = Mapping[str, Any] | Iterable[str] | None
"""Fields and their values, or texts such as `channel=email`."""


class Choice(TypedDict, total=False):
    """The keywords of `Selection.of`."""

    since: Moment
    until: Moment
    where: Where


@dataclass(frozen=True)
class Selection:
    since: float = -np.inf
    until: float = np.inf
    """The first moment that is left out."""
    where: dict[str, set[str]] = field(default_factory=dict)
    """A document must have one of each field's values."""

    @classmethod
    def of(cls, since: Moment = None, until: Moment = None, where: Where = None) -> Selection:
        wanted: dict[str, set[str]] = {}
        if isinstance(where, Mapping):
            for name, value in where.items():
                is_several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
                wanted[name] = set(map(facet_text, value if is_several else [value]))
        else:
            for pair in [where] if isinstance(where, str) else where or ():
                name, equals, value = pair.partition("=")
                if not (name and equals):
                    raise CdcError(f"--where: write FIELD=VALUE, not '{pair}'")
                wanted.setdefault(name.strip(), set()).add(value.strip())
        chosen = cls(_moment("--since", since, -np.inf), _moment("--until", until, np.inf), wanted)
        if chosen.since >= chosen.until:
            raise CdcError("--since must be before --until, which is the first moment left out")
        return chosen

    def __bool__(self) -> bool:
        return self != EVERYTHING

    def among(self, stored: Collection[str]) -> Selection:
        """With its fields named as they are stored. Raises if one is not."""
        where: dict[str, set[str]] = {}
        for name, values in self.where.items():
            where.setdefault(stored_name("--where", name, stored), set()).update(values)
        return Selection(self.since, self.until, where)

    def matches(self, times: Floats, facets: Iterable[Facets | None] | None) -> Flags:
        flags = (times >= self.since) & (times < self.until)
        if self.where:
            every = [None] * len(times) if facets is None else facets
            flags &= np.fromiter(map(self.has, every), bool, len(times))
        return flags

    def has(self, facets: Facets | None) -> bool:
        own = facets or {}
        return all(facet_text(own.get(name)) in values for name, values in self.where.items())


EVERYTHING = Selection()


def stored_name(option: str, name: str, stored: Collection[str]) -> str:
    """A slip must not quietly choose nothing."""
    if alike := [other for other in stored if plain(other) == plain(name)]:
        return name if name in alike else alike[0]
    others = f"these are: {', '.join(sorted(stored))}" if stored else "none is"
    raise CdcError(f"{option}: the field '{name}' was not stored with --facets; {others}")


def facet_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value).decode()


def _moment(option: str, value: Moment, default: float) -> float:
    if value is None or value == "":
        return default
    if isinstance(value, str):
        if ago := re.fullmatch(r"(\d{1,6}) ?([mhdw])", value.strip()):
            return time.time() - int(ago[1]) * _UNITS[ago[2]]
        if start := re.fullmatch(r"(\d{4})(-\d\d)?", value.strip()):
            value = f"{start[1]}{start[2] or '-01'}-01"
    if (moment := seconds(value)) is None:
        raise CdcError(f"{option}: write a time such as 2024-03, 2024-03-15T10:30Z or 7d (ago)")
    return moment
