"""A state's format version, and the settings that shape its contents."""

import secrets

from pydantic_core import from_json

from cdc_stream.errors import CdcError
from cdc_stream.settings import Frozen, Recipe, TextSettings, flag
from cdc_stream.store.backend import Backend, Write
from cdc_stream.store.store import Span, Store

FORMAT = 1


class Manifest(Frozen):
    format: int = FORMAT
    text: TextSettings
    recipe: Recipe
    window: int
    window_bytes: int
    group: str | None = None


def read_state(backend: Backend) -> tuple[Store, Manifest]:
    head = backend.read({"head": ["manifest", "epoch"]})["head"]
    if "manifest" not in head:
        raise CdcError(f"{backend.name} holds no state in this --namespace")
    return Store(backend, head["epoch"]), parse_manifest(head["manifest"], backend.name)


def stored_settings(backend: Backend) -> dict[str, object]:
    """The settings that a state was last run with; none for a new state."""
    head = backend.read({"head": ["manifest"]})["head"]
    if not head:
        return {}
    stored = parse_manifest(head["manifest"], backend.name)
    windows = {"window": stored.window, "window_bytes": stored.window_bytes}
    return {**dict(stored.text), **dict(stored.recipe), **windows}


def parse_manifest(stored: bytes, location: str) -> Manifest:
    version = from_json(stored)["format"]
    if version > FORMAT:
        raise CdcError(
            f"the state in {location} has format {version}, and this release reads up to {FORMAT}: "
            "upgrade cdc-stream"
        )
    return Manifest.model_validate_json(stored)


def join_state(backend: Backend, wanted: Manifest) -> tuple[Store, Manifest]:
    """Open the state for writing, and make it if there is none."""
    first = {
        ("head", "manifest"): wanted.model_dump_json().encode(),
        ("head", "epoch"): secrets.token_hex(8).encode(),
        ("head", "span"): Span().encode(),
    }
    backend.write(Write({("head", "manifest"): None}, first))
    store, stored = read_state(backend)
    for name in TextSettings.model_fields:
        old, new = getattr(stored.text, name), getattr(wanted.text, name)
        if old != new:
            difference = (
                "other --stop-words" if name == "stop_words" else f"{flag(name)} {old}, not {new}"
            )
            raise CdcError(
                f"the state in {backend.name} was made with {difference}: use the same, or another "
                "--namespace"
            )
    if stored.group and wanted.group and stored.group != wanted.group:
        raise CdcError(
            f"this namespace belongs to --group {stored.group}: give group {wanted.group} its own "
            "--namespace"
        )
    wanted = wanted.model_copy(update={"group": stored.group or wanted.group})
    if wanted != stored:
        backend.write(Write(put={("head", "manifest"): wanted.model_dump_json().encode()}))
    return store, wanted
