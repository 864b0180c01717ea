"""Entries, texts and models as bytes: a line of JSON, then raw arrays. Nothing is pickled."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import zstandard
from pydantic_core import from_json, to_json

from cdc_stream.arrays.jit import Floats, Hashes, Ints
from cdc_stream.arrays.numbering import Numbering
from cdc_stream.arrays.packed import PackedBytes
from cdc_stream.arrays.rows import Rows, starts_of
from cdc_stream.clustering.model import Model, Tags
from cdc_stream.clustering.naming.catalogue import Catalogue
from cdc_stream.entry import Assignments, Entry
from cdc_stream.messages import Event
from cdc_stream.settings import Recipe
from cdc_stream.stories.table import REFERENCE
from cdc_stream.text.analyzer import Vocabulary
from cdc_stream.text.counts import TermCounts
from cdc_stream.text.scan import Words

MAX_TEXT_BYTES = 50_000
"""How much of a document is kept for display and for phrase search. All of it is clustered."""


class Totals(NamedTuple):
    """What the counters need of an entry."""

    terms: PackedBytes
    hashes: Hashes
    df: Ints
    tf: Ints
    times: Floats
    clusters: Ints
    cluster_ids: list[str]


def pack(values: Mapping[str, Any], arrays: Mapping[str, np.ndarray | bytes]) -> bytes:
    raw = {
        name: np.frombuffer(array, np.uint8)
        if isinstance(array, bytes)
        else np.ascontiguousarray(array)
        for name, array in arrays.items()
    }
    layout = [(name, array.dtype.str, array.size) for name, array in raw.items()]
    return b"".join([to_json([values, layout]), b"\n", *(array.data for array in raw.values())])


def compressed(packed: bytes) -> bytes:
    """For text, which costs a store more to copy and to log than it costs to compress."""
    return zstandard.compress(packed, 1)


def unpack(packed: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays are flat, read-only views."""
    if packed.startswith(zstandard.FRAME_HEADER):
        packed = zstandard.decompress(packed)
    offset = packed.index(b"\n") + 1
    values, layout = from_json(packed[:offset])
    arrays = {}
    for name, dtype, size in layout:
        arrays[name] = np.frombuffer(packed, dtype, size, offset)
        offset += arrays[name].nbytes
    return values, arrays


def encode_entry(entry: Entry) -> bytes:
    vocabulary, rows, assignments = entry.counts.vocabulary, entry.counts.rows, entry.assignments
    values = {
        "model": assignments.model,
        "cluster_ids": assignments.cluster_ids,
        "labels": assignments.labels,
        "originals": entry.originals,
        "tick": entry.tick,
        "events": [event.model_dump() for event in entry.events],
        "seen_before": entry.seen_before,
    }
    arrays: dict[str, np.ndarray | bytes] = {
        "ids": to_json(entry.ids),
        "times": entry.times,
        "text_bytes": entry.text_bytes,
        "vocabulary": vocabulary.terms.data,
        "hashes": vocabulary.hashes,
        "forms": vocabulary.forms.data,
        "form_counts": _narrow(vocabulary.form_counts),
        "lengths": _narrow(rows.lengths),
        "terms": _narrow(rows.terms),
        "tf": _narrow(rows.values),
        "fingerprints": entry.fingerprints,
        "languages": entry.languages,
        "boilerplate": entry.boilerplate,
        "statuses": assignments.statuses,
        "clusters": assignments.tags.clusters.astype(np.int16),
        "confidences": assignments.tags.confidences,
        "divergences": assignments.tags.divergences,
        "duplicates": _narrow(entry.duplicates),
        "stories": entry.stories.tobytes(),
        "story_merges": entry.story_merges.tobytes(),
        "story_merge_indexes": _narrow(entry.story_merge_indexes),
    }
    return pack(values, arrays)


def decode_entry(packed: bytes) -> Entry:
    values, arrays = unpack(packed)
    size = len(arrays["times"])
    vocabulary = Vocabulary(
        PackedBytes.of_joined(arrays["vocabulary"]),
        arrays["hashes"].copy(),
        PackedBytes.of_joined(arrays["forms"]),
        arrays["form_counts"].astype(np.int32),
    )
    tags = Tags(
        arrays["clusters"].astype(np.int32).reshape(size, -1),
        arrays["confidences"].reshape(size, -1),
        arrays["divergences"],
    )
    merges = arrays["story_merges"].view(REFERENCE).reshape(-1, 2)
    return Entry(
        ids=from_json(arrays["ids"].tobytes(), cache_strings=False),
        times=arrays["times"],
        text_bytes=arrays["text_bytes"],
        counts=TermCounts(vocabulary, _rows(arrays, "tf")),
        fingerprints=arrays["fingerprints"].copy(),
        languages=arrays["languages"],
        boilerplate=arrays["boilerplate"],
        assignments=Assignments(
            values["model"], arrays["statuses"], tags, values["cluster_ids"], values["labels"]
        ),
        duplicates=arrays["duplicates"].astype(np.int64),
        originals=values["originals"],
        stories=arrays["stories"].view(REFERENCE),
        story_merges=merges,
        story_merge_indexes=arrays.get("story_merge_indexes", np.full(len(merges), size - 1)),
        tick=values["tick"],
        events=[Event(**event) for event in values["events"]],
        seen_before=values["seen_before"],
    )


def decode_totals(packed: bytes) -> Totals:
    values, arrays = unpack(packed)
    hashes, rows = arrays["hashes"].copy(), _rows(arrays, "tf")
    df, tf = rows.df(len(hashes)), rows.term_sums(len(hashes)).astype(np.int64)
    clusters = arrays["clusters"].reshape(rows.size, -1)[:, 0]
    terms = PackedBytes.of_joined(arrays["vocabulary"])
    return Totals(terms, hashes, df, tf, arrays["times"], clusters, values["cluster_ids"])


def kept_texts(words: Words) -> list[bytes]:
    ends = words.bounds[:-1] + np.minimum(words.text_bytes, MAX_TEXT_BYTES)
    return list(
        map(
            words.utf8.__getitem__,
            map(slice, words.bounds[:-1].tolist(), ends.tolist(), strict=True),
        )
    )


def encode_texts(kept: list[bytes]) -> bytes:
    lengths = np.array(list(map(len, kept)), np.int32)
    return compressed(pack({}, {"lengths": lengths, "texts": b"".join(kept)}))


def decode_texts(packed: bytes) -> list[bytes]:
    arrays = unpack(packed)[1]
    joined = arrays["texts"].tobytes()
    bounds = itertools.pairwise(starts_of(arrays["lengths"]).tolist())
    return [joined[start:end] for start, end in bounds]


def encode_model(model: Model) -> bytes:
    values = {
        "version": model.version,
        "recipe": model.recipe.model_dump(),
        "seen": model.seen,
        "challenged": model.challenged,
        "doubt": model.doubt,
        "usual_known_share": model.usual_known_share,
    }
    arrays: dict[str, np.ndarray | bytes] = {
        "catalogue": model.catalogue.model_dump_json().encode(),
        "vocabulary": PackedBytes.of_texts(model.terms.names.tolist()).data,
        "hashes": model.terms.hashes,
        "weights": model.weights,
        "lengths": _narrow(model.attractors.lengths),
        "terms": _narrow(model.attractors.terms),
        "masses": model.attractors.values,
    }
    return pack(values, arrays)


def decode_model(packed: bytes) -> Model:
    values, arrays = unpack(packed)
    terms = Numbering()
    terms.add(arrays["hashes"].copy(), PackedBytes.of_joined(arrays["vocabulary"]).texts)
    return Model(
        version=values["version"],
        recipe=Recipe(**values["recipe"]),
        seen=values["seen"],
        challenged=values["challenged"],
        terms=terms,
        weights=arrays["weights"].copy(),
        attractors=_rows(arrays, "masses"),
        doubt=values["doubt"],
        usual_known_share=values["usual_known_share"],
        catalogue=Catalogue.model_validate_json(arrays["catalogue"].tobytes()),
    )


def _rows(arrays: Mapping[str, Any], values: str) -> Rows:
    # Copies: kernels are compiled for aligned, writable arrays.
    return Rows.of(
        arrays["lengths"], arrays["terms"].astype(np.int32), arrays[values].astype(np.float32)
    )


def _narrow(counts: np.ndarray) -> Ints:
    """Whole numbers from 0 up, in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))))
