"""The window's documents with their current tags, as flat records."""

from typing import Any

import numpy as np

from cdc_stream.arrays import Flags, Ints
from cdc_stream.clustering.naming.catalogue import Subject
from cdc_stream.errors import NotFoundError
from cdc_stream.service.views.state import StateView
from cdc_stream.stories.state import NONE

KEYS = ("id", "time", "cluster", "label", "theme", "theme_label", "confidence", "story", "text")


def members(
    view: StateView, cluster: str | None = None, theme: str | None = None, story: str | None = None
) -> Ints:
    """The positions of the selected documents that are in all of these. A story needs `stories`."""
    catalogue, chosen = view.catalogue, view.selected.copy()

    def within(kind: str, name: str, found: Subject | None, all_: list[Any], groups: Ints) -> Flags:
        if found is None:
            raise NotFoundError(f"{kind} {name} is not known")
        return np.asarray(groups == [subject.id for subject in all_].index(found.id))

    if cluster:
        chosen &= within(
            "cluster", cluster, catalogue.resolve(cluster), catalogue.clusters, view.owners
        )
    if theme:
        chosen &= within(
            "theme", theme, catalogue.resolve_theme(theme), catalogue.themes, view.themes
        )
    if story:
        if (slot := view.stories.slot_of(story)) is None:
            raise NotFoundError(f"there is no story {story} in the window")
        chosen &= view.story_slots == view.stories.current(np.array([slot]))[0]
    return np.flatnonzero(chosen)


def keys_of(view: StateView) -> list[str]:
    return [*KEYS, *_columns(view).values()]


def _columns(view: StateView) -> dict[str, str]:
    """For each facet, its key in a record."""
    return {name: f"input_{name}" if name in KEYS else name for name in sorted(view.facet_names)}


def records(view: StateView, positions: Ints) -> list[dict[str, Any]]:
    """It needs `stories`."""
    window, catalogue, keys = view.window, view.catalogue, _columns(view)
    tags: list[tuple[str | None, ...]] = [
        (c.id, c.label, c.theme, catalogue.theme_of(c).label) for c in catalogue.clusters
    ]
    tags.append((None,) * 4)
    slots = view.story_slots[positions].tolist()
    stories = {slot: None if slot == NONE else view.stories.id_of(slot) for slot in set(slots)}
    moments = np.floor(window.times[positions]).astype(np.int64).astype("datetime64[s]")
    listed = zip(
        window.ids[positions],
        np.datetime_as_string(moments, timezone="UTC").tolist(),
        view.owners[positions].tolist(),
        view.tags["confidence"][positions].astype(float).round(3).tolist(),
        slots,
        window.texts[positions],
        window.facets[positions],
        strict=True,
    )
    found = []
    for name, time, owner, confidence, slot, text, facets in listed:
        shown = None if text is None else str(text, "utf-8", "ignore")
        values = name, time, *tags[owner], None if owner < 0 else confidence, stories[slot], shown
        record = dict(zip(KEYS, values, strict=True))
        for facet, key in keys.items():
            record[key] = facets.get(facet) if facets else None
        found.append(record)
    return found
