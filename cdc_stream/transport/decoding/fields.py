"""Where a record's text, id and time are among its fields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cdc_stream.errors import BadRecordError
from cdc_stream.settings import Settings, flag
from cdc_stream.transport.decoding.names import (
    BODIES,
    IDS,
    RIVALS,
    TIMES,
    TITLES,
    Repeat,
    bare,
    plain,
)

ALL = "all"

Path = tuple[str, ...]
MISSING: Any = object()


@dataclass(frozen=True, eq=False)
class Layout:
    """What a source's first records showed, beyond what the names of their fields say."""

    ignored: frozenset[str] = frozenset()
    """Fields with a usual name for text that hold something else."""
    texts: tuple[Path, ...] = ()
    """Fields with no such name that hold the text."""
    id: Path | None = None
    time: Path | None = None
    clock: Path | None = None
    """The time of day, where it has a column of its own."""
    day_first: bool | None = None
    summary: str = ""
    """Which fields are read, for the user."""


BY_NAME = Layout()


@dataclass(frozen=True)
class Plan:
    """Where things are in records that have one set of field names."""

    texts: tuple[Path, ...] = ()
    bodies: tuple[Path, ...] = ()
    spares: tuple[Path, ...] = ()
    """Where a record's `bodies` are empty, the first of these that is not takes their place."""
    id: Path | None = None
    time: Path | None = None
    clock: Path | None = None
    kept: tuple[tuple[str, Path], ...] = ()
    facets: tuple[tuple[str, Path], ...] = ()
    vector: Path | None = None
    text_name: str | None = None
    id_name: str | None = None
    """The names of the text and the id, where each is one field at the top, as is usual."""


class Fields:
    """The names at the top of a record, to be looked up in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._by_plain = {plain(name): name for name in reversed(self.names)}

    def __str__(self) -> str:
        return ", ".join(map(str, self.names[:40])) or "none"

    def locate(self, wanted: str) -> Path | None:
        if wanted in self.names or plain(wanted) in self._by_plain:
            return (wanted if wanted in self.names else self._by_plain[plain(wanted)],)
        head, *rest = wanted.split(".")
        return (self._by_plain[plain(head)], *rest) if plain(head) in self._by_plain else None

    def usual(self, candidates: Iterable[str], ignored: frozenset[str] = frozenset()) -> list[Path]:
        found = [self._by_plain[name] for name in candidates if name in self._by_plain]
        return [(name,) for name in found if name not in ignored]

    def times(self) -> list[Path]:
        by_bare = {bare(name): name for name in reversed(self.names)}
        return [(by_bare[name],) for name in TIMES if name in by_bare]

    def rejoined(self, wanted: Sequence[str]) -> list[str]:
        """An option splits its names at commas, and a heading can hold one."""
        joined = list(wanted)
        for name in self.names:
            if len(parts := [plain(part) for part in str(name).split(",")]) > 1:
                for start in range(len(joined)):
                    if list(map(plain, joined[start : start + len(parts)])) == parts:
                        joined[start : start + len(parts)] = [name]
        return joined

    def with_repeats(self, paths: Iterable[Path]) -> tuple[Path, ...]:
        repeats = [name for name in self.names if isinstance(name, Repeat)]
        groups = ([path, *((r,) for r in repeats if (r.heading,) == path)] for path in paths)
        return tuple(dict.fromkeys(path for group in groups for path in group))


def make_plan(
    names: Iterable[str], settings: Settings, keep: Sequence[str] = (), layout: Layout = BY_NAME
) -> Plan:
    """Raises BadRecordError where the text cannot be told."""
    fields = Fields(names)

    def present(*paths: Path | None) -> list[Path]:
        return [path for path in paths if path and path[0] in fields.names]

    def chosen(named: str | None, candidates: list[Path]) -> Path | None:
        return fields.locate(named) if named else next(iter(candidates), None)

    def located(wanted: list[str]) -> tuple[tuple[str, Path], ...]:
        return tuple((name, path) for name in wanted if (path := fields.locate(name)))

    bodies, spares = list[Path](), list[Path]()
    if settings.text_field:
        texts = [path for path in map(fields.locate, fields.rejoined(settings.text_field)) if path]
        if not texts:
            wanted = ", ".join(settings.text_field)
            raise BadRecordError(
                f"there is no field {wanted} (--text-field); the fields are: {fields}"
            )
    else:
        groups = [paths for group in BODIES if (paths := fields.usual(group, layout.ignored))]
        bodies, spares = groups[0] if groups else [], [p for group in groups[1:] for p in group]
        if sum(plain(path[0]) in RIVALS for path in bodies) > 1:
            raise BadRecordError(
                f"more than one field could be the text: choose with --text-field from: {fields}"
            )
        bodies = bodies + present(*layout.texts)
        texts = fields.usual(TITLES, layout.ignored)[:1] + bodies
        if not texts and len(fields.names) == 1 and not fields.usual(IDS):
            texts = [(fields.names[0],)]
        if not texts:
            raise BadRecordError(
                f"no field has a usual name for text: choose with --text-field from: {fields}"
            )
    every_text = fields.with_repeats(texts)
    wanted_names = fields.names if ALL in keep else fields.rejoined(keep)
    id_path = chosen(settings.id_field, fields.usual(IDS) + present(layout.id))
    time = chosen(settings.timestamp_field, present(layout.time) + fields.times())
    return Plan(
        texts=every_text,
        bodies=fields.with_repeats(bodies),
        spares=tuple(spares),
        id=id_path,
        time=time,
        clock=next(iter(present(layout.clock)), None),
        kept=located(wanted_names),
        facets=located(fields.rejoined(settings.facets)),
        vector=chosen(settings.vector_field, []),
        text_name=texts[0][0] if len(every_text) == len(texts[0]) == 1 else None,
        id_name=id_path[0] if id_path and len(id_path) == 1 else None,
    )


def named_fields(settings: Settings, fields: Fields) -> dict[str, str]:
    """The fields that options name, each under the words that the user typed."""
    named = {
        "text_field": fields.rejoined(settings.text_field),
        "keep": fields.rejoined([name for name in settings.keep if name != ALL]),
        "facets": fields.rejoined(settings.facets),
        "vector_field": [settings.vector_field or ""],
        "id_field": [settings.id_field or ""],
        "timestamp_field": [settings.timestamp_field or ""],
    }
    return {f"{flag(option)} {n}": n for option, names in named.items() for n in names if n}


def follow(fields: Mapping[str, Any], path: Path) -> Any:
    """The value at a nested path, or MISSING. A step into a list is taken in each of its items."""
    value: Any = fields.get(path[0], MISSING)
    for step in path[1:]:
        value = _step(value, step)
    return value


def _step(value: Any, step: str) -> Any:
    if isinstance(value, dict):
        if step in value:
            return value[step]
        return next((item for key, item in value.items() if plain(key) == plain(step)), MISSING)
    if not isinstance(value, list):
        return None if value is None else MISSING
    if step.isdecimal():
        return value[int(step)] if int(step) < len(value) else MISSING
    found = [_step(item, step) for item in value if isinstance(item, dict)]
    lists = (item if isinstance(item, list) else [item] for item in found if item is not MISSING)
    return [item for items in lists for item in items]


def dotted(paths: Iterable[Path], between: str = ", ") -> str:
    return between.join(".".join(map(str, path)) for path in paths)
