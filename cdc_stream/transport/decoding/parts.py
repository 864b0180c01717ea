"""The parts of one record, by its plan: its text, id, facets and the fields that pass through."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import normalize

from pydantic_core import to_json
from xxhash import xxh3_64_hexdigest

from cdc_stream.errors import BadRecordError
from cdc_stream.messages import Assignment, Facets
from cdc_stream.transport.decoding.columns import is_rich_text, rich_text
from cdc_stream.transport.decoding.fields import MISSING, Path, Plan, follow
from cdc_stream.transport.records import Chunk

MAX_ID_CHARACTERS = 4096
MAX_FACET_CHARACTERS = 2000
MADE_ID = re.compile("d[0-9a-f]{16}")
INPUT = "input"
"""For a CSV sink, passed-through fields travel under this key, with their names untouched."""

_ANSWER_FIELDS = frozenset(Assignment.model_fields)


def extra_of(fields: Mapping[str, Any], plan: Plan, *, for_csv: bool) -> bytes:
    """The fields that are passed through, as JSON to follow an answer's."""
    kept = {
        name: value for name, path in plan.kept if (value := follow(fields, path)) is not MISSING
    }
    if for_csv:
        kept = {INPUT: kept}
    else:
        if plan.id == ("id",):
            kept.pop("id", None)
        for name in sorted(_ANSWER_FIELDS.intersection(kept)):
            renamed = f"input_{name}"
            while renamed in kept:
                renamed = f"input_{renamed}"
            kept[renamed] = kept.pop(name)
    return b"," + json_of(kept)[1:-1] if kept else b""


def json_of(value: object) -> bytes:
    """Avro and Parquet have bytes too."""
    return to_json(value, inf_nan_mode="null", bytes_mode="base64")


def facets_of(fields: Mapping[str, Any], plan: Plan) -> Facets:
    facets: Facets = {}
    for name, path in plan.facets:
        value = follow(fields, path)
        if value is MISSING or value is None or value == "" or value != value:
            continue
        if not isinstance(value, str | float) and not (
            isinstance(value, int) and abs(value) < 2**63
        ):
            value = to_json(value, inf_nan_mode="null", fallback=str).decode().strip('"')
        if isinstance(value, str):
            value = value[:MAX_FACET_CHARACTERS].strip().encode(errors="replace").decode()
        facets[name] = float(value) if isinstance(value, float) else value
    return facets


def not_a_record(value: object) -> BadRecordError:
    if isinstance(value, BadRecordError):
        return value
    return BadRecordError(
        f"a record is a JSON object or a text, not {to_json(value)[:40].decode(errors='ignore')}"
    )


def text_of(fields: Mapping[str, Any], plan: Plan) -> str:
    values = [follow(fields, path) for path in plan.texts]
    if all(value is MISSING for value in values):
        raise BadRecordError(f"there is no field {'.'.join(plan.texts[0])} (--text-field)")
    parts = list(map(_part, plan.texts, values, strict=True))
    if plan.spares and not any(parts[-len(plan.bodies) :]):
        spares = (follow(fields, path) for path in plan.spares)
        parts.append(next((spare for spare in spares if spare and isinstance(spare, str)), ""))
    return "\n\n".join(filter(None, parts))


def _part(path: Path, value: Any) -> str:
    if type(value) is str:
        return value
    parts = []
    items: Sequence[Any] = value if isinstance(value, list) else [value]
    for item in items:
        if is_rich_text(item):
            parts.append(rich_text(item).strip())
        elif item is not value and isinstance(item, dict) and type(item.get("text")) is str:
            parts.append(item["text"])  # a message in pieces, some with a style or a link
        elif isinstance(item, dict | list):
            name = ".".join(path)
            inner = ", ".join(f"{name}.{key}" for key in list(item)[:20] if isinstance(item, dict))
            raise BadRecordError(f"{name} is not text: choose with --text-field from: {inner}")
        elif item is not None and item is not MISSING and item == item:  # NaN is an empty cell
            parts.append(str(item))
    return "\n\n".join(filter(None, parts))


def other_id(value: object, chunk: Chunk, index: int, text: str) -> str:
    """A number's digits; for a missing id, the Kafka key, or else the place and the content."""
    if isinstance(value, float):
        value = int(value) if value.is_integer() else value if value == value else None
    if isinstance(value, dict) and len(value) == 1:  # such as MongoDB's {"$oid": …}
        (value,) = value.values()
    if value is None or value is MISSING or value == "":
        key = chunk.originals[index].key if chunk.originals else None
        if not key:
            content = f"{chunk.id_prefix} {chunk.offsets[index]} {normalize('NFKC', text).strip()}"
            return "d" + xxh3_64_hexdigest(content.encode(errors="replace"))
        value = key.decode(errors="backslashreplace")
    if isinstance(value, dict | list):
        raise BadRecordError("the id is not a text or a number: name another with --id-field")
    if len(str(value)) > MAX_ID_CHARACTERS:
        raise BadRecordError(f"the id is longer than {MAX_ID_CHARACTERS} characters")
    return str(value)
