"""From format 1, in which a value was a line of JSON followed by raw arrays."""

import itertools
import secrets
from collections import Counter
from typing import Any

import numpy as np
import zstandard
from pydantic_core import from_json, to_json

from cdc_stream.arrays import Numbering, PackedBytes, Rows, starts_of
from cdc_stream.clustering.model import Model, Tags
from cdc_stream.clustering.naming.catalogue import Catalogue
from cdc_stream.clustering.themes import themes_of_attractors
from cdc_stream.entry import Arrivals, Assignments
from cdc_stream.messages import Event
from cdc_stream.settings import Recipe, TextSettings
from cdc_stream.store.backend import Backend, Cell, Write
from cdc_stream.store.encoding import compress, decode_entry, encode, encode_entry
from cdc_stream.store.records import Bucket, Change, Span, Ticket, Unsent
from cdc_stream.store.store import in_groups
from cdc_stream.stories.table import REFERENCE
from cdc_stream.text.analyzer import Analyzer, Vocabulary
from cdc_stream.text.counts import TermCounts, count_terms
from cdc_stream.text.figures import UNKNOWN_FIGURES
from cdc_stream.text.reversals import reversals
from cdc_stream.text.scan import scan

_UNFINISHED = ("head", "migrating")


def migrate(backend: Backend, old_manifest: bytes) -> None:
    """Several workers may do it at once, and any of them goes on where a crashed one stopped."""
    manifest = from_json(old_manifest)
    if manifest["format"] == 1:
        # The format stops an old worker that starts, and the new epoch one that is running.
        fence = {("head", "manifest"): to_json(manifest | {"format": 2}), _UNFINISHED: b"1"}
        fence["head", "epoch"] = secrets.token_hex(8).encode()
        backend.write(Write({("head", "manifest"): old_manifest}, fence))
    text, unfinished = TextSettings(**manifest["text"]), {_UNFINISHED: b"1"}
    cells, analyzer = (
        backend.read(dict.fromkeys(("head", "places", "outbox", "volumes"))),
        Analyzer(text),
    )
    if _UNFINISHED[1] not in cells["head"]:
        return
    for group in in_groups(list(map(Ticket, cells["places"]))):
        tokens = [ticket.token for ticket in group]
        stored = backend.read({"entries": tokens, "texts": tokens})
        put: dict[Cell, bytes] = {}
        for token, packed in stored["entries"].items():
            if packed.startswith(b"["):  # not yet done
                texts = _texts(stored["texts"][token]) if token in stored["texts"] else []
                put["entries", token] = encode_entry(_entry(packed, texts, analyzer, text.bigrams))
                put |= {("texts", token): compress(texts)} if texts else {}
        backend.write(Write(unfinished, put))
    put = {("outbox", key): compress(_unsent(packed)) for key, packed in cells["outbox"].items()}
    put |= _volumes(backend, cells)
    if "model" in cells["head"]:
        model = _model(cells["head"]["model"])
        put["head", "model"], put["head", "model_key"] = encode(model), b"1-migrated"
        put["head", "change"], put["changes", "1"] = b"1", encode(Change(model.catalogue.events))
    backend.write(Write(unfinished, put, [_UNFINISHED]))


def _volumes(backend: Backend, cells: dict[str, dict[str, bytes]]) -> dict[Cell, bytes]:
    """They counted each document on arrival, and now count it when its entry is trimmed."""
    span = Span(*map(int, cells["head"]["span"].split()))
    hours = {hour: Counter(from_json(counts)) for hour, counts in cells["volumes"].items()}
    for token, index in cells["places"].items():
        entry = decode_entry(backend.read({"entries": [token]})["entries"][token])
        assert isinstance(entry, Arrivals)
        if int(index) == span.tail + 1:
            span = span._replace(trimmed=entry.seen_before)
        tagged = zip(
            entry.times.tolist(), entry.assignments.tags.clusters[:, 0].tolist(), strict=True
        )
        for time, cluster in tagged if int(index) <= span.cursor else ():
            if cluster >= 0 and (hour := str(int(time // 3600))) in hours:
                hours[hour][entry.assignments.cluster_ids[cluster]] -= 1
    put = {
        ("volumes", hour): encode(Bucket({"{}": dict(+counts)}, 0))
        for hour, counts in hours.items()
    }
    return put | {("head", "span"): span.encode()}


def _unpack(packed: bytes) -> dict[str, Any]:
    if packed.startswith(zstandard.FRAME_HEADER):
        packed = zstandard.decompress(packed)
    offset = packed.index(b"\n") + 1
    values, layout = from_json(packed[:offset])
    for name, dtype, size in layout:
        values[name] = np.frombuffer(packed, dtype, size, offset).copy()
        offset += values[name].nbytes
    return dict(values)


def _texts(packed: bytes) -> list[bytes]:
    old = _unpack(packed)
    bounds = itertools.pairwise(starts_of(old["lengths"]).tolist())
    return [old["texts"][start:end].tobytes() for start, end in bounds]


def _entry(packed: bytes, texts: list[bytes], analyzer: Analyzer, bigrams: bool) -> Arrivals:
    old = _unpack(packed)
    size, rows = len(old["times"]), Rows.of(old["lengths"], old["terms"], old["tf"])
    duplicates = old["duplicates"].astype(np.int64)
    unlearnt = np.isin(np.arange(size), duplicates) & (rows.lengths == 0)
    figures, turned = np.full(size, UNKNOWN_FIGURES), np.zeros(size, np.uint64)
    if texts:
        words = scan([text.decode(errors="ignore") for text in texts])
        languages = np.bincount(old["languages"], minlength=256)
        sequences = analyzer.analyze(words, languages, learning=False)
        found = count_terms(sequences, bigrams=bigrams)
        figures, turned = words.figures, reversals(sequences, found).bits
        numbers = Numbering.of(old["hashes"], old["hashes"]).find(found.vocabulary.hashes)
        order = np.arange(size) + size * unlearnt  # format 1 kept no terms for a copy
        rows = Rows.stack([rows, found.rows.renumbered(numbers)]).take(order)
    terms, forms = map(PackedBytes.of_joined, (old["vocabulary"], old["forms"]))
    vocabulary = Vocabulary(terms, old["hashes"], forms, old["form_counts"].astype(np.int32))
    clusters = old["clusters"].astype(np.int32).reshape(size, -1)
    tags = Tags(clusters, old["confidences"].reshape(size, -1), old["divergences"])
    merges = old["story_merges"].view(REFERENCE).reshape(-1, 2)
    same = "times text_bytes fingerprints languages boilerplate originals seen_before"
    return Arrivals(
        **{name: old[name] for name in same.split()},
        ids=from_json(old["ids"].tobytes()),
        counts=TermCounts(vocabulary, rows),
        ticks=np.array([old["tick"]], float),
        unlearnt=unlearnt,
        assignments=Assignments(
            old["model"],
            old["statuses"],
            tags,
            old["cluster_ids"],
            old["labels"],
            [None] * len(old["labels"]),
        ),
        duplicates=duplicates,
        figures=figures,
        reversals=turned,
        trimmed=np.full(size, len(old["boilerplate"]) > 0),
        stories=old["stories"].view(REFERENCE),
        story_merges=merges,
        story_merge_indexes=np.full(len(merges), size - 1),
        events=[Event(**event) for event in old["events"]],
    )


def _unsent(packed: bytes) -> Unsent:
    old = _unpack(packed)
    lines = old["lines"].tobytes().split(b"\n")
    ids, events = [from_json(line)["id"] for line in lines], old["events"]
    lines, events = PackedBytes.of_lines(lines), list(map(Event.model_validate_json, events))
    return Unsent(old["offsets"], old["hashes"], ids, lines, events)


def _model(packed: bytes) -> Model:
    old = _unpack(packed)
    same = "version seen challenged weights doubt usual_known_share"
    terms = PackedBytes.of_joined(old["vocabulary"]).texts()
    attractors = Rows.of(old["lengths"], old["terms"], old["masses"])
    catalogue = from_json(old["catalogue"].tobytes())
    for cluster in catalogue["clusters"]:
        del cluster["parent"]
    catalogue = Catalogue.model_validate(catalogue)
    shared = np.zeros((0, attractors.size), np.int64)
    clusters, themes = themes_of_attractors(
        attractors, catalogue.clusters, Catalogue(), shared, old["seen"]
    )
    return Model(
        **{name: old[name] for name in same.split()},
        recipe=Recipe(**old["recipe"]),
        terms=Numbering.of(old["hashes"], np.array(terms, object)),
        attractors=attractors,
        catalogue=catalogue.model_copy(update={"clusters": clusters, "themes": themes}),
    )
