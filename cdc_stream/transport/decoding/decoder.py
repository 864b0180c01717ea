"""Records to documents. A record that cannot become one is rejected, with the reason."""

import functools
import logging
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from pydantic_core import to_json
from xxhash import xxh3_64_hexdigest

from cdc_stream.errors import BadRecordError
from cdc_stream.messages import Assignment
from cdc_stream.settings import Settings
from cdc_stream.text.markup import visible_text
from cdc_stream.transport.decoding import timestamps
from cdc_stream.transport.decoding.fields import ALL, MISSING, Plan, follow, make_plan
from cdc_stream.transport.records import Chunk

MAX_ID_CHARACTERS = 4096
INPUT = "input"
"""For a CSV sink, passed-through fields travel under this key, with their names untouched."""

_ANSWER_FIELDS = frozenset(Assignment.model_fields)
_NO_PLAN = Plan((), None, None, (), None, None)

_log = logging.getLogger(__name__)


@dataclass
class Decoded:
    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    extras: list[bytes] = field(default_factory=list)


class Decoder:
    def __init__(self, settings: Settings, *, for_csv: bool = False) -> None:
        self._settings, self._for_csv = settings, for_csv
        self._warned: set[str] = set()
        self._plan = functools.lru_cache(maxsize=256)(self._make_plan)

    def decode(
        self, chunk: Chunk, skipped: Container[int], arrival: float, into: Decoded
    ) -> dict[int, str]:
        """Add the chunk's documents. Returns the reason for each record that is rejected."""
        rejected = {}
        names: Any = None
        plan = _NO_PLAN
        for index, value in enumerate(chunk.values):
            if index in skipped:
                continue
            try:
                if type(value) is str:
                    value = {"text": value}
                    plan, names = self._plan(None, chunk.keeps), None
                elif type(value) is not dict:
                    raise _not_a_record(value)
                elif value.keys() != names:
                    names = None
                    plan, names = self._plan(tuple(value), chunk.keeps), value.keys()
                text = value.get(plan.text_name)
                if type(text) is not str:
                    text = _text(value, plan)
                if "<" in text or "&" in text or "\x1b" in text:  # spares most texts a call
                    text = visible_text(text)
                name = value.get(plan.id_name)
                if type(name) is not str or not 0 < len(name) <= MAX_ID_CHARACTERS:
                    name = _other_id(plan.id and follow(value, plan.id), chunk, index, text)
                extra = self._extra(value, plan) if plan.kept else b""
            except BadRecordError as error:
                rejected[index] = str(error)
                continue
            into.ids.append(name)
            into.texts.append(text)
            into.extras.append(extra)
            into.times.append(
                timestamps.seconds(follow(value, plan.time), arrival) if plan.time else arrival
            )
        return rejected

    def _make_plan(self, names: tuple[str, ...] | None, source_keeps: tuple[str, ...]) -> Plan:
        keep = self._settings.keep or source_keeps or (ALL,) * self._for_csv
        if names is None:  # a bare text, whatever --text-field says of records that have fields
            return make_plan(["text"], Settings(), keep)
        plan = make_plan(names, self._settings, keep)
        for option in set(plan.absent) - self._warned:  # it may be a slip, or an optional field
            _log.warning("%s: a record has no such field, only %s", option, ", ".join(names[:40]))
        self._warned.update(plan.absent)
        return plan

    def _extra(self, fields: Mapping[str, Any], plan: Plan) -> bytes:
        kept = {
            name: value
            for name, path in plan.kept
            if (value := follow(fields, path)) is not MISSING
        }
        if self._for_csv:
            kept = {INPUT: kept}
        else:
            if plan.id == ("id",):
                kept.pop("id", None)
            for name in sorted(_ANSWER_FIELDS.intersection(kept)):
                renamed = f"input_{name}"
                while renamed in kept:
                    renamed = f"input_{renamed}"
                kept[renamed] = kept.pop(name)
        return b"," + to_json(kept, inf_nan_mode="null")[1:-1] if kept else b""


def _not_a_record(value: object) -> BadRecordError:
    if isinstance(value, BadRecordError):
        return value
    return BadRecordError(
        f"a record is a JSON object or a text, not {to_json(value)[:40].decode(errors='ignore')}"
    )


def _text(fields: Mapping[str, Any], plan: Plan) -> str:
    values = [follow(fields, path) for path in plan.texts]
    if all(value is MISSING for value in values):
        raise BadRecordError(f"there is no field {'.'.join(plan.texts[0])} (--text-field)")
    parts = []
    for path, value in zip(plan.texts, values, strict=True):
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict | list):
                name = ".".join(path)
                inner = ", ".join(
                    f"{name}.{key}" for key in list(item)[:20] if isinstance(item, dict)
                )
                raise BadRecordError(f"{name} is not text: choose with --text-field from: {inner}")
            if item is not None and item is not MISSING and item == item:  # NaN is an empty cell
                parts.append(str(item))
    return "\n\n".join(filter(None, parts))


def _other_id(value: object, chunk: Chunk, index: int, text: str) -> str:
    """A number's digits; for a missing id, the Kafka key, or else the place and the content."""
    if isinstance(value, float):
        value = int(value) if value.is_integer() else value if value == value else None
    if isinstance(value, dict) and len(value) == 1:  # such as MongoDB's {"$oid": …}
        (value,) = value.values()
    if value is None or value is MISSING or value == "":
        key = chunk.originals[index].key if chunk.originals else None
        if not key:
            content = f"{chunk.id_prefix} {chunk.offsets[index]} {normalize('NFKC', text)}"
            return "d" + xxh3_64_hexdigest(content.encode(errors="replace"))
        value = key.decode(errors="backslashreplace")
    if isinstance(value, dict | list):
        raise BadRecordError("the id is not a text or a number: name another with --id-field")
    if len(str(value)) > MAX_ID_CHARACTERS:
        raise BadRecordError(f"the id is longer than {MAX_ID_CHARACTERS} characters")
    return str(value)
