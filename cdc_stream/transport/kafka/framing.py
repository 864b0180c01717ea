"""Answers as Avro or JSON Schema records, in Confluent's wire format."""

import io
from typing import Any

import fastavro
from pydantic_core import from_json

from cdc_stream.errors import CdcError
from cdc_stream.messages import Assignment
from cdc_stream.settings import Settings
from cdc_stream.transport.kafka.registry import Registry
from cdc_stream.transport.records import Origin

_AVRO_TYPES = {"string": "string", "number": "double", "integer": "long", "null": "null"}


def avro_of(schema: dict[str, Any], definitions: dict[str, Any]) -> Any:
    """As much of JSON Schema as an answer needs."""
    if "$ref" in schema:
        return avro_of(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:  # null comes first, as a default of null needs
        return [avro_of(own, definitions) for own in reversed(schema["anyOf"])]
    if schema["type"] == "array":
        return {"type": "array", "items": avro_of(schema["items"], definitions)}
    if schema["type"] != "object":
        return _AVRO_TYPES[schema["type"]]
    fields = [
        {
            "name": name,
            "type": avro_of(own, definitions),
            **({"default": None} if "anyOf" in own else {}),
        }
        for name, own in schema["properties"].items()
    ]
    return {"type": "record", "name": schema["title"], "namespace": "cdc_stream", "fields": fields}


class Framing:
    def __init__(self, settings: Settings) -> None:
        self._registry, self._field = Registry(settings), settings.nest
        self._is_avro = settings.out_format == "avro"
        self._json = Assignment.model_json_schema()
        self._avro = avro_of(self._json, self._json["$defs"])
        self._parsed = fastavro.parse_schema(self._avro)
        self._frames: dict[tuple[str, bytes], bytes] = {}

    def framed(self, topic: str, line: bytes, origin: Origin) -> bytes:
        """Raises UnavailableError while the registry is down."""
        raw = origin.record.value if self._field and self._is_avro and origin.record else b""
        if (key := (topic, raw[:5])) not in self._frames:
            self._frames[key] = self._register(topic, raw)
        if not self._is_avro:
            return self._frames[key] + origin.around(line)
        # A record is its fields one after another, so one more can simply follow them.
        stream = io.BytesIO()
        fastavro.schemaless_writer(stream, self._parsed, from_json(line))
        return self._frames[key] + raw[5:] + stream.getvalue()

    def _register(self, topic: str, raw: bytes) -> bytes:
        if not self._is_avro:
            schema = dict(self._json)
            if self._field:
                definitions = {"$defs": schema.pop("$defs")}
                schema = definitions | {"type": "object", "properties": {self._field: schema}}
            return self._registry.register(topic, "JSON", schema)
        if not self._field:
            return self._registry.register(topic, "AVRO", self._avro)
        own = self._registry.avro_schema(raw)
        fields = own.written.get("fields") if own and isinstance(own.written, dict) else None
        if not (own and fields) or any(field["name"] == self._field for field in fields):
            raise CdcError(
                f"--nest with --out-format avro needs Avro records with no field '{self._field}'"
            )
        added = {"name": self._field, "type": self._avro}
        extended = own.written | {"fields": [*fields, added]}
        return self._registry.register(topic, "AVRO", extended, own.references)
