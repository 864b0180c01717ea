"""Stories, as lists and in detail."""

from typing import Literal

import numpy as np

from cdc_stream.arrays import Ints
from cdc_stream.errors import NotFoundError
from cdc_stream.search.snippets import opening
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.views.shapes import StoryDetail, StorySummary, Weighted
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.timelines import window_timeline
from cdc_stream.stories.state import NONE
from cdc_stream.stories.tuning import TUNING

Order = Literal["heat", "size"]
SHOWN_DOCUMENTS = 20


def list_stories(replica: Replica, order: Order, limit: int) -> list[StorySummary]:
    return top_stories(StateView(replica, stories=True), slice(None), order, limit)


def top_stories(
    view: StateView, among: Ints | slice, order: Order, limit: int
) -> list[StorySummary]:
    """Of two or more documents."""
    stories, slots = view.stories, view.story_slots
    counted = slots[among]
    sizes = np.bincount(counted[counted != NONE])
    several = np.flatnonzero(sizes > 1)
    scores = sizes[several].astype(float)
    if order == "heat":
        scores = stories.heat(several)
        is_hot = scores > TUNING.trend_size / 2
        scores += 1e9 * (stories.state.stories["trending"][several] & is_hot)
    best = several[np.argsort(-scores, kind="stable")[:limit]]
    return [_summary(view, slot, np.flatnonzero(slots == slot)) for slot in best]


def story_detail(replica: Replica, story_id: str) -> StoryDetail:
    view = StateView(replica, stories=True)
    stories, window = view.stories, view.window
    asked = stories.slot_of(story_id)
    slot = NONE if asked is None else int(stories.current(np.array([asked]))[0])
    positions = np.flatnonzero(view.story_slots == slot)
    if asked is None or not len(positions):
        raise NotFoundError(f"there is no story {story_id} in the window")
    summary = _summary(view, slot, positions)
    terms, shares = stories.top_terms(slot, 15)
    merged = [stories.id_of(s) for s in np.unique(window.story_slots[positions]) if s != slot]
    groups = np.full(window.size, -1)
    groups[positions] = 0
    keywords = zip(window.forms[terms], shares.tolist(), strict=True)
    return StoryDetail(
        **dict(summary),
        succeeds=None if summary.id == story_id else story_id,
        keywords=[Weighted(word=word, probability=share) for word, share in keywords],
        first_time=window.times[positions].min(),
        merged=merged[:100],
        documents=[view.summary(position) for position in positions[::-1][:SHOWN_DOCUMENTS]],
        timeline=window_timeline(view, groups, [(summary.id, summary.label)]),
    )


def _summary(view: StateView, slot: int, positions: Ints) -> StorySummary:
    stories = view.stories
    heat = float(stories.heat(np.array([slot]))[0])
    return StorySummary(
        id=stories.id_of(slot),
        label=stories.label(slot, view.window.forms),
        size=len(positions),
        heat=round(heat, 2),
        trending=bool(stories.state.stories["trending"][slot]) and heat > TUNING.trend_size / 2,
        headline=opening(view.window.text(positions[-1], 1000).partition("\n")[0]),
        last_time=view.window.times[positions].max(),
    )
