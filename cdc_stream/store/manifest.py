"""A state's format version, and the settings that shape its contents."""

import secrets

from pydantic_core import from_json

from cdc_stream.engine import Engine
from cdc_stream.errors import CdcError
from cdc_stream.settings import Frozen, Recipe, Settings, TextSettings, flag
from cdc_stream.store.backend import COUNTERS, HASHES, Backend, TermDeltas, Write
from cdc_stream.store.records import Span
from cdc_stream.store.store import MEMORY, Store, open_backend

FORMAT = 2


class Manifest(Frozen):
    format: int = FORMAT
    text: TextSettings
    recipe: Recipe
    window: int
    window_bytes: int
    group: str | None = None
    facets: tuple[str, ...] = ()
    encoder: str | None = None
    vector_field: str | None = None
    from_batch: bool = False
    """`run` takes over from a batch, so it takes the settings that it is not given from here."""

    @classmethod
    def of(cls, settings: Settings, group: str | None = None) -> Manifest:
        sizes = {"window": settings.window, "window_bytes": settings.window_bytes}
        text, recipe = settings.text_settings(), settings.recipe()
        vectors = {"encoder": settings.encoder_name, "vector_field": settings.vector_field}
        return cls(
            text=text, recipe=recipe, group=group, facets=settings.facets, **sizes, **vectors
        )

    def new_engine(self) -> Engine:
        return Engine(self.text, self.recipe, self.window, self.window_bytes)


def read_state(backend: Backend, *, writing: bool = True) -> tuple[Store, Manifest]:
    """An older format is migrated: for a reader in a copy, as older workers may still use it."""
    head = backend.read({"head": ["manifest", "epoch", "migrating"]})["head"]
    if "manifest" not in head:
        raise CdcError(f"{backend.name} holds no state in this --namespace")
    manifest = parse_manifest(head["manifest"], backend.name)
    if manifest.format == FORMAT and "migrating" not in head:
        return Store(backend, head["epoch"]), manifest
    from cdc_stream.store.migration import migrate

    if not writing:
        source, backend = backend, open_backend(MEMORY, "default", create=True)
        copy_state(source, backend)
    migrate(backend, head["manifest"])
    return read_state(backend)


def stored_manifest(backend: Backend) -> Manifest | None:
    head = backend.read({"head": ["manifest"]})["head"]
    return parse_manifest(head["manifest"], backend.name) if head else None


def inherited(settings: Settings, backend: Backend, *, always: bool = True) -> Settings:
    """With those that were left out as the state last had them. Unless `always`, only a batch
    hands on more than facets and vectors: to leave an option out is how a service turns it off."""
    if (stored := stored_manifest(backend)) is None:
        return settings
    values: dict[str, object] = {"facets": stored.facets}
    if not settings.encoder and not settings.vector_field:
        values |= {"encoder": stored.encoder, "vector_field": stored.vector_field}
        values |= {"vector_field": None} if settings.meaning else {}
    if always or stored.from_batch:
        values |= {"window": stored.window, "window_bytes": stored.window_bytes}
        values |= stored.text.model_dump(exclude={"edition"}) | dict(stored.recipe)
    return Settings.of(
        values | {name: getattr(settings, name) for name in settings.model_fields_set}
    )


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
    stored = parse_manifest(backend.read({"head": ["manifest"]})["head"]["manifest"], backend.name)
    text = wanted.text.model_copy(update={"edition": stored.text.edition})
    wanted = wanted.model_copy(update={"text": text})
    for name in TextSettings.model_fields:
        old, new = getattr(stored.text, name), getattr(wanted.text, name)
        if old != new:
            difference = (
                f"other {flag(name)}" if "stop_words" in name else f"{flag(name)} {old}, not {new}"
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
    store, stored = read_state(backend)  # only now, so that a refused worker migrates nothing
    kept = {"group": stored.group or wanted.group, "from_batch": stored.from_batch}
    wanted = wanted.model_copy(update=kept)
    if wanted != stored:
        backend.write(Write(put={("head", "manifest"): wanted.model_dump_json().encode()}))
    return store, wanted


def copy_state(source: Backend, target: Backend) -> None:
    """One snapshot in, one write out: workers may run meanwhile, and a failure leaves nothing."""
    cells = source.read(dict.fromkeys(HASHES + COUNTERS))
    terms = list(cells["df"].keys() | cells["tf"].keys())
    df, tf = ([int(cells[name].get(term, 0)) for term in terms] for name in COUNTERS)
    put = {(name, field): value for name in HASHES for field, value in cells[name].items()}
    put.pop(("head", "lease"), None)
    write = Write({("head", "manifest"): None}, put, deltas=TermDeltas(terms, df, tf))
    if target.write(write) is None:
        raise CdcError(f"{target.name} already holds a state in this --namespace")
