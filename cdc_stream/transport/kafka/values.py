"""A Kafka record's bytes to its value."""

import re
from typing import TYPE_CHECKING, Any

from cdc_stream.errors import BadRecordError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.values import json_value, text_value, to_raw, too_large

if TYPE_CHECKING:
    from cdc_stream.transport.kafka.registry import Registry

_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*["}]')
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_REMEDY = ": convert the topic to JSON or plain text"


def record_value(raw: bytes, settings: Settings, registry: Registry | None = None) -> Any:
    if len(raw) > settings.max_record_bytes:
        return too_large(settings.max_record_bytes)
    if registry and raw.startswith(b"\0"):
        return registry.value(raw)
    if raw.startswith(b"\0") and _JSON_START.match(raw, 5):  # JSON in the registry's wire format
        return json_value(raw[5:])
    if settings.encoding != "utf-8":
        raw = to_raw(raw.decode(settings.encoding, "surrogateescape"))
    if settings.format != "text" and _JSON_START.match(raw):
        return json_value(raw.removeprefix(b"\xef\xbb\xbf"))
    if raw.startswith(b"Obj\x01"):
        return BadRecordError("the value is an Avro container file" + _REMEDY)
    if len(raw) > 5 and raw.startswith(b"\0\0"):
        schema = int.from_bytes(raw[1:5])
        what = f"Avro or Protobuf in Schema Registry framing (schema id {schema})"
        return BadRecordError(f"the value is {what}: give --schema-registry for Avro")
    if _CONTROL.search(raw, 0, 64) or _is_protobuf_text(raw):
        return BadRecordError("the value is binary, such as Avro or Protobuf" + _REMEDY)
    if settings.format in ("json", "jsonl") or (raw.startswith(b'"') and raw.count(b'"') == 2):
        value = json_value(raw)
        if settings.format != "auto" or isinstance(value, str):
            return value
    return text_value(raw)


def _is_protobuf_text(raw: bytes) -> bool:
    """A message of one short string field has no control byte but its tag, a line feed."""
    return len(raw) > 2 and raw[0] == 0x0A and raw[1] == len(raw) - 2
