"""Compiling every kernel ahead of need, so that it never happens while partitions are held."""

from typing import get_args

import numpy as np

from cdc_stream.arrays.jit import cached_signatures
from cdc_stream.clustering.method import method_named
from cdc_stream.entry import Documents
from cdc_stream.settings import Method, Settings
from cdc_stream.store.encoding import decode_entry, encode_entry
from cdc_stream.store.manifest import Manifest
from cdc_stream.stories import kernels
from cdc_stream.text.analyzer import Analyzer
from cdc_stream.text.scan import scan


def is_compiled() -> bool:
    """Whether numba's cache holds the slowest kernel to compile."""
    return bool(cached_signatures(kernels.follow))


def precompile(*, searching: bool) -> None:
    words = [a + b + "x" for a in "bcdfghjklmnpq" for b in "aeioubcdfghjklmnpq"]
    random = np.random.default_rng(0)
    footer = " ".join(words[:12])
    texts = [
        " ".join([*random.choice(words[number % 9 :: 9], 20), *random.choice(words, 90), footer])
        for number in range(90)
    ]
    texts[0] += "\n> ".join(["", *texts[1:3]])  # a quoted reply
    manifest = Manifest.of(Settings(clusters=8, window=60))
    engine, follower = manifest.new_engine(), manifest.new_engine()
    for part in (texts[:45], texts[45:] + texts[-1:]):
        entry = engine.decide(Documents(part, scan(part), np.zeros(len(part))))
        follower.apply(decode_entry(encode_entry(entry)))
        if sample := engine.sample(None):
            engine.model = engine.method.fit(sample, engine.recipe, engine.model)
            for name in get_args(Method):
                method_named(name).fit(sample, Settings(method=name).recipe(), None)
    if searching:
        from cdc_stream.search.index import Index
        from cdc_stream.search.matching import match_example, match_query
        from cdc_stream.window.snapshot import Snapshot

        window = Snapshot.of(engine.window, np.array([*map(str.encode, texts[-60:])], object))
        index = Index(Analyzer(engine.text), 60)
        index.update(window)
        match_query(f'"{words[0]} {words[1]}" "{texts[-1][:7]}"', index, window, window.searchable)
        match_example(*window.rows.row(0), index, window, window.searchable)
