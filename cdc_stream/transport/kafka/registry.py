"""A schema registry, and Confluent's wire format: a zero byte, a schema's id, and the value."""

import io
import json
import ssl
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import fastavro

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.values import json_value
from cdc_stream.transport.http import Server


@dataclass(frozen=True)
class AvroSchema:
    written: Any
    references: list[dict[str, Any]]
    parsed: Any


class Registry:
    def __init__(self, settings: Settings) -> None:
        """It trusts the certificates that the system does, and those of --kafka ssl_cafile."""
        trusted = ssl.create_default_context()
        if authority := settings.kafka.get("ssl_cafile"):
            try:
                trusted.load_verify_locations(authority)
            except OSError as error:
                raise CdcError(f"--kafka: cannot load the TLS files: {error}") from None
        url = settings.schema_registry.get_secret_value() if settings.schema_registry else ""
        self._server = Server("--schema-registry", url, 5, verify=trusted)
        self._schemas: dict[bytes, AvroSchema | str | None] = {}
        """By a record's first five bytes: None for JSON, or why it cannot be read."""

    def fetch(self, raws: Iterable[bytes]) -> None:
        """The schemas of these records, after which `value` needs no server."""
        for frame in {raw[:5] for raw in raws if raw[:1] == b"\0"} - self._schemas.keys():
            number = int.from_bytes(frame[1:])
            try:
                self._schemas[frame] = self._schema(self._call("GET", f"/schemas/ids/{number}"))
            except BadRecordError as error:
                self._schemas[frame] = f"schema id {number}: {error}"

    def value(self, raw: bytes) -> Any:
        schema = self._schemas[raw[:5]]
        if schema is None:
            return json_value(raw[5:])
        if isinstance(schema, str):
            return BadRecordError(schema)
        stream = io.BytesIO(raw)
        stream.seek(5)
        try:
            value = fastavro.schemaless_reader(stream, schema.parsed, None)
        except Exception as error:  # bad bytes fail in any of its readers' ways
            return BadRecordError(f"the value does not fit its Avro schema: {error!r:.100}")
        if stream.tell() < len(raw):
            return BadRecordError("the value is longer than its Avro schema says")
        return value

    def avro_schema(self, raw: bytes) -> AvroSchema | None:
        self.fetch([raw])
        schema = self._schemas.get(raw[:5])
        return schema if isinstance(schema, AvroSchema) else None

    def register(self, topic: str, kind: str, schema: Any, references: Any = ()) -> bytes:
        """The five bytes that the topic's records then start with."""
        body = {"schemaType": kind, "schema": json.dumps(schema), "references": references}
        try:
            found = self._call("POST", f"/subjects/{topic}-value/versions", json=body)
        except BadRecordError as error:
            raise CdcError(f"cannot register the schema of topic '{topic}': {error}") from None
        return b"\0" + int(found["id"]).to_bytes(4)

    def _schema(self, found: dict[str, Any], named: Any = None) -> AvroSchema | None:
        kind, named = found.get("schemaType", "AVRO"), {} if named is None else named
        if kind == "JSON":
            return None
        if kind != "AVRO":
            raise BadRecordError(f"it is {kind}, and only Avro and JSON Schema are read")
        references = found.get("references") or []
        for other in references:
            if other["name"] not in named:
                path = f"/subjects/{other['subject']}/versions/{other['version']}"
                self._schema(self._call("GET", path), named)
        try:
            written = json.loads(found["schema"])
            return AvroSchema(written, references, fastavro.parse_schema(written, named))
        except (KeyError, ValueError, fastavro.schema.SchemaParseException) as error:
            raise BadRecordError(f"it is not valid Avro: {error}") from None

    def _call(self, method: str, path: str, **more: Any) -> dict[str, Any]:
        response = self._server.call(method, path, **more)
        if response.status_code in (401, 403):
            raise CdcError("--schema-registry refused the user name or password in its URL")
        try:
            found = dict(response.json())
        except ValueError, TypeError:
            found = {}
        # A proxy's or another service's 404 says nothing of the schema.
        if not (found if response.is_success else found.get("error_code", 404) != 404):
            status = response.status_code
            raise CdcError(f"--schema-registry: no schema registry answers there (status {status})")
        if not response.is_success:
            raise BadRecordError(f"the registry says: {str(found.get('message'))[:200]}")
        return found
