"""Finding a record's text, id and time among its fields."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cdc_stream.errors import BadRecordError
from cdc_stream.settings import Settings, flag

TITLES = ("title", "headline", "subject")
BODIES = (
    ("text",),
    ("body", "content", "message"),
    ("summary", "description", "abstract"),
)
"""The first group that a record has gives its text; two names of one group are ambiguous."""
IDS = ("id", "_id", "guid", "uuid")
TIMES = (
    "timestamp", "@timestamp", "published", "published_at", "created_at", "createdat", "created",
    "datetime", "date", "time",
)  # fmt: skip
ALL = "all"

Path = tuple[str, ...]
MISSING: Any = object()


@dataclass(frozen=True)
class Plan:
    """Where things are in records that have one set of field names."""

    texts: tuple[Path, ...]
    id: Path | None
    time: Path | None
    kept: tuple[tuple[str, Path], ...]
    text_name: str | None
    id_name: str | None
    """The names of the text and the id, where each is one field at the top, as is usual."""
    absent: tuple[str, ...] = ()
    """The options that name a field which these records lack."""


def plain(name: str) -> str:
    """A field's name, whatever its case and spacing."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def make_plan(names: Iterable[str], settings: Settings, keep: tuple[str, ...]) -> Plan:
    """Raises BadRecordError where the text cannot be told."""
    names = list(names)
    by_plain = {plain(name): name for name in reversed(names)}
    seen = ", ".join(names[:40]) or "none"

    def locate(wanted: str) -> Path | None:
        if wanted in names or plain(wanted) in by_plain:
            return (wanted if wanted in names else by_plain[plain(wanted)],)
        head, *rest = wanted.split(".")
        return (by_plain[plain(head)], *rest) if plain(head) in by_plain else None

    def usual(candidates: Iterable[str]) -> list[Path]:
        return [(by_plain[name],) for name in candidates if name in by_plain]

    def chosen(named: str | None, candidates: Iterable[str]) -> Path | None:
        return locate(named) if named else next(iter(usual(candidates)), None)

    if settings.text_field:
        texts = [path for path in map(locate, settings.text_field) if path]
        if not texts:
            wanted = ", ".join(settings.text_field)
            raise BadRecordError(
                f"there is no field {wanted} (--text-field); the fields are: {seen}"
            )
    else:
        bodies = next(filter(None, map(usual, BODIES)), [])
        texts = usual(TITLES)[:1] + bodies
        if len(names) == 1 and not usual(IDS):
            texts = [(names[0],)]
        if len(bodies) > 1 or not texts:
            problem = (
                "more than one field could be the text"
                if texts
                else "no field has a usual name for text"
            )
            raise BadRecordError(f"{problem}: choose with --text-field from: {seen}")
    wanted_names = names if ALL in keep else keep
    kept = tuple((name, path) for name in wanted_names if (path := locate(name)))
    id_path, time = chosen(settings.id_field, IDS), chosen(settings.timestamp_field, TIMES)
    text_name = texts[0][0] if len(texts) == len(texts[0]) == 1 else None
    id_name = id_path[0] if id_path and len(id_path) == 1 else None
    named = [
        (option, name) for option in ("text_field", "keep") for name in getattr(settings, option)
    ]
    named += [("id_field", settings.id_field), ("timestamp_field", settings.timestamp_field)]
    absent = [f"{flag(o)} {name}" for o, name in named if name and name != ALL and not locate(name)]
    return Plan(tuple(texts), id_path, time, kept, text_name, id_name, tuple(absent))


def follow(fields: Mapping[str, Any], path: Path) -> Any:
    """The value at a nested path, or MISSING."""
    value: Any = fields[path[0]]
    for step in path[1:]:
        if isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else MISSING
        elif isinstance(value, list):
            value = [item[step] for item in value if isinstance(item, dict) and step in item]
        elif value is not None:
            return MISSING
    return value
