"""The window's documents with their current tags, as flat records."""

from collections import Counter
from typing import Any, Literal

import numpy as np

from cdc_stream.arrays import Ints
from cdc_stream.clustering.sample import evenly
from cdc_stream.errors import NotFoundError
from cdc_stream.service.counters.volumes import UNCOUNTED
from cdc_stream.service.views.selection import facet_text
from cdc_stream.service.views.state import StateView
from cdc_stream.stories.state import NONE
from cdc_stream.stories.table import story_ids

KEYS = ("id", "time", "cluster", "label", "theme", "theme_label", "confidence", "story", "text")
SAMPLED_FACETS, FACET_VALUES = 5000, 100

Order = Literal["newest", "time", "doubtful"]


def place_of(view: StateView, level: Literal["cluster", "theme"], asked: str) -> int:
    """In the catalogue, of the one that an id stands for now: its own, or its successor."""
    catalogue = view.catalogue
    current = catalogue.retired.get(asked, asked)
    ids = [own.id for own in (catalogue.themes if level == "theme" else catalogue.clusters)]
    if current not in ids:
        how = "was retired with no successor" if current is None else "is not known"
        if other := catalogue.resolve(asked) or catalogue.resolve_theme(asked):
            how = f"is a {type(other).__name__.lower()}"
        raise NotFoundError(f"{level} {asked} {how}")
    return ids.index(current)


def members(
    view: StateView, cluster: str | None = None, theme: str | None = None, story: str | None = None
) -> Ints:
    """The positions of the selected documents that are in all of these. A story needs `stories`."""
    chosen = view.selected.copy()
    if cluster is not None:
        chosen &= view.owners == place_of(view, "cluster", cluster)
    if theme is not None:
        chosen &= view.themes == place_of(view, "theme", theme)
    if story is not None:
        if (slot := view.stories.slot_of(story)) is None:
            raise NotFoundError(f"there is no story {story} in the window")
        chosen &= view.story_slots == view.stories.current(np.array([slot]))[0]
    return np.flatnonzero(chosen)


def ordered(view: StateView, positions: Ints, order: Order) -> Ints:
    if order == "doubtful":
        positions = positions[
            ((view.owners >= 0) & ~view.ignored & view.window.searchable)[positions]
        ]
        return positions[np.argsort(view.tags["confidence"][positions], kind="stable")]
    if order == "time":
        return positions[np.argsort(view.window.times[positions], kind="stable")]
    return positions[::-1]


def facet_values(view: StateView) -> dict[str, list[str]]:
    """The commonest values of each stored field, among an even sample of the window."""
    sample = view.window.facets[evenly(view.window.size, SAMPLED_FACETS)]
    pairs = Counter(pair for facets in sample if facets for pair in facets.items())
    found: dict[str, list[str]] = {name: [] for name in view.stored_facets}
    for (name, value), _ in pairs.most_common():
        found.setdefault(name, []).append(facet_text(value))
    return {name: found[name][:FACET_VALUES] for name in sorted(found.keys() - UNCOUNTED)}


def keys_of(view: StateView) -> list[str]:
    return [*KEYS, *_columns(view).values()]


def _columns(view: StateView) -> dict[str, str]:
    """For each facet, its key in a record."""
    return {name: f"input_{name}" if name in KEYS else name for name in sorted(view.facet_names)}


def records(view: StateView, positions: Ints) -> list[dict[str, Any]]:
    """It needs `stories`."""
    window, tags, keys = view.window, view.cluster_fields(), _columns(view)
    slots = view.story_slots[positions].tolist()
    digits = story_ids(view.stories.references(view.story_slots[positions])).data.tobytes().decode()
    stories = [
        None if slot == NONE else f"s{digits[24 * n : 24 * n + 24]}" for n, slot in enumerate(slots)
    ]
    moments = np.floor(window.times[positions]).astype(np.int64).astype("datetime64[s]")
    listed = zip(
        window.ids[positions],
        np.datetime_as_string(moments, timezone="UTC").tolist(),
        view.owners[positions].tolist(),
        view.tags["confidence"][positions].astype(float).round(3).tolist(),
        stories,
        window.texts[positions],
        window.facets[positions],
        strict=True,
    )
    found = []
    for name, time, owner, confidence, story, text, facets in listed:
        shown = None if text is None else str(text, "utf-8", "ignore")
        values = name, time, *tags[owner], None if owner < 0 else confidence, story, shown
        record = dict(zip(KEYS, values, strict=True))
        for facet, key in keys.items():
            record[key] = facets.get(facet) if facets else None
        found.append(record)
    return found
