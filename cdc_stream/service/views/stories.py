"""Stories, as lists and in detail."""

from typing import Literal

import numpy as np

from cdc_stream.arrays import Ints
from cdc_stream.clustering.sample import evenly
from cdc_stream.errors import NotFoundError
from cdc_stream.search.snippets import opening
from cdc_stream.service.views.shapes import StoryDetail, StorySummary, Weighted
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.timelines import window_timeline
from cdc_stream.stories.state import NONE
from cdc_stream.stories.trends import places
from cdc_stream.stories.tuning import TUNING
from cdc_stream.window.snapshot import Snapshot

Order = Literal["heat", "size", "trending"]
SHOWN_DOCUMENTS = 20
COMPARED_DOCUMENTS = 500
"""A larger story's headline is chosen from a sample."""


def top_stories(
    view: StateView, among: Ints | slice, order: Order, limit: int
) -> list[StorySummary]:
    return page_of_stories(view, among, order, slice(limit))[0]


def page_of_stories(
    view: StateView, among: Ints | slice, order: Order, page: slice
) -> tuple[list[StorySummary], int]:
    """Of two or more selected documents; and how many such stories there are."""
    slots, present = np.where(view.selected, view.story_slots, NONE), _Present(view)
    counted = np.where(view.ignored, NONE, slots)[among]
    sizes = np.bincount(counted[counted != NONE])
    several = np.flatnonzero(sizes > 1)
    several = several[present.trending[several]] if order == "trending" else several
    scores = sizes[several].astype(float)
    if order != "size":
        scores = present.heat[several] + 1e9 * present.trending[several]
    best = several[np.argsort(-scores, kind="stable")[page]]
    listed = [_summary(view, present, slot, np.flatnonzero(slots == slot)) for slot in best]
    return listed, len(several)


def story_detail(view: StateView, story_id: str) -> StoryDetail:
    """The view needs `stories`."""
    stories, window = view.stories, view.window
    asked = stories.slot_of(story_id)
    slot = NONE if asked is None else int(stories.current(np.array([asked]))[0])
    positions = np.flatnonzero(view.story_slots == slot)
    if asked is None or not len(positions):
        raise NotFoundError(f"there is no story {story_id} in the window")
    summary = _summary(view, _Present(view), slot, positions)
    shown = positions[view.selected[positions]]
    terms, shares = stories.top_terms(slot, 15)
    merged = [stories.id_of(s) for s in np.unique(window.story_slots[positions]) if s != slot]
    groups = np.full(window.size, -1)
    groups[positions] = 0
    newest = shown[np.argsort(window.times[shown], kind="stable")][::-1]
    keywords = zip(window.forms[terms], shares.tolist(), strict=True)
    return StoryDetail(
        **dict(summary) | {"size": len(shown)},
        succeeds=None if summary.id == story_id else story_id,
        keywords=[Weighted(word=word, probability=share) for word, share in keywords],
        first_time=window.times[positions].min(),
        merged=merged[:100],
        documents=[view.summary(position) for position in newest[:SHOWN_DOCUMENTS]],
        timeline=window_timeline(view, groups, [(summary.id, summary.label)]),
    )


class _Present:
    """How things stand at the newest document, by the documents' own times."""

    def __init__(self, view: StateView) -> None:
        window, stories = view.window, view.stories
        order = np.argsort(window.times, kind="stable")
        slots, warmth = (
            view.story_slots[order],
            0.5 ** (np.arange(window.size)[::-1] / TUNING.half_life),
        )
        self.heat = np.bincount(slots + 1, warmth, len(stories.state.stories) + 1)[1:]
        ages = window.size - places(stories.trended, window.times[order], window.first + order)
        self.trending = np.zeros(len(self.heat), bool)
        self.trending[stories.current(stories.trended["slot"][ages < TUNING.history])] = True
        self.trending &= self.heat > TUNING.story_documents / 2


def _summary(view: StateView, present: _Present, slot: int, positions: Ints) -> StorySummary:
    stories, window = view.stories, view.window
    return StorySummary(
        id=stories.id_of(slot),
        label=stories.label(slot, window.forms),
        size=len(positions),
        heat=round(float(present.heat[slot]), 2),
        trending=bool(present.trending[slot]),
        headline=opening(window.text(_most_central(window, positions), 1000).partition("\n")[0]),
        last_time=window.times[positions].max(),
    )


def _most_central(window: Snapshot, positions: Ints) -> int:
    """The document that is most like the others by tf-idf cosine; of equals, the first."""
    positions = positions[evenly(len(positions), COMPARED_DOCUMENTS)]
    rows = window.rows.take(positions).damped()
    rows = rows.with_values(rows.values * np.log1p(window.size / (window.df[rows.terms] + 1)))
    rows = rows.scaled(np.maximum(rows.sums(rows.values**2), 1e-30) ** -0.5)
    terms = np.unique(rows.terms, return_inverse=True)[1]
    likeness = rows.sums(rows.values * np.bincount(terms, rows.values)[terms])
    return int(positions[likeness.round(4).argmax()])
