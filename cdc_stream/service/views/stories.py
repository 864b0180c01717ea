"""Stories, as lists and in detail."""

from typing import Literal

import numpy as np

from cdc_stream.arrays.jit import Ints
from cdc_stream.search.snippets import opening
from cdc_stream.service.replica import Replica
from cdc_stream.service.views.scene import NotFoundError, Scene
from cdc_stream.service.views.shapes import StoryDetail, StorySummary, Weighted
from cdc_stream.service.views.timelines import window_timeline
from cdc_stream.stories.kernels import TREND_SIZE
from cdc_stream.stories.state import NONE

Order = Literal["heat", "size"]
SHOWN_DOCUMENTS = 20


def list_stories(replica: Replica, order: Order, limit: int) -> list[StorySummary]:
    with replica.lock:
        return top_stories(Scene.of(replica), slice(None), order, limit)


def top_stories(scene: Scene, among: Ints | slice, order: Order, limit: int) -> list[StorySummary]:
    """Of two or more documents. The replica's lock must have been held since the scene."""
    stories = scene.engine.stories
    slots = stories.current(scene.window.story_slots)
    counted = slots[among]
    sizes = np.bincount(counted[counted != NONE])
    several = np.flatnonzero(sizes > 1)
    scores = sizes[several].astype(float)
    if order == "heat":
        scores = stories.heat(several)
        scores += 1e9 * (stories.state.stories["trending"][several] & (scores > TREND_SIZE / 2))
    best = several[np.argsort(-scores, kind="stable")[:limit]]
    return [_summary(scene, slot, np.flatnonzero(slots == slot)) for slot in best]


def story_detail(replica: Replica, story_id: str) -> StoryDetail:
    with replica.lock:
        scene = Scene.of(replica)
        stories, window = scene.engine.stories, scene.window
        asked = stories.slot_of(story_id)
        slot = NONE if asked is None else int(stories.current(np.array([asked]))[0])
        places = np.flatnonzero(stories.current(window.story_slots) == slot)
        if asked is None or not len(places):
            raise NotFoundError(f"there is no story {story_id} in the window")
        summary = _summary(scene, slot, places)
        terms, shares = stories.top_terms(slot, 15)
        merged = [stories.id_of(s) for s in np.unique(window.story_slots[places]) if s != slot]
    groups = np.full(window.size, -1)
    groups[places] = 0
    keywords = zip(window.forms[terms], shares.tolist(), strict=True)
    return StoryDetail(
        **dict(summary),
        succeeds=None if summary.id == story_id else story_id,
        keywords=[Weighted(word=word, probability=share) for word, share in keywords],
        first_time=window.times[places].min(),
        merged=merged[:100],
        documents=[scene.summary(place) for place in places[::-1][:SHOWN_DOCUMENTS]],
        timeline=window_timeline(scene, groups, [(summary.id, summary.label)]),
    )


def _summary(scene: Scene, slot: int, places: Ints) -> StorySummary:
    stories = scene.engine.stories
    heat = float(stories.heat(np.array([slot]))[0])
    return StorySummary(
        id=stories.id_of(slot),
        label=scene.engine.story_label(slot),
        size=len(places),
        heat=round(heat, 2),
        trending=bool(stories.state.stories["trending"][slot]) and heat > TREND_SIZE / 2,
        headline=opening(scene.window.text(places[-1], 1000).partition("\n")[0]),
        last_time=scene.window.times[places].max(),
    )
