"""The routes that read."""

import functools
import time
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from cdc_stream.messages import Event, Level
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.status import Status
from cdc_stream.service.views import clusters, health, shapes, stories
from cdc_stream.service.views.searcher import FOLDERS, PER_FOLDER, Searcher
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.timelines import cluster_timeline
from cdc_stream.web.broadcast import Broadcast
from cdc_stream.web.selecting import Selected

HEALTH_SECONDS = 20
"""Corpus health is dear to compute, so a figure stands this long."""

Limit = Annotated[int, Query(ge=1, le=100)]
Few = Annotated[int, Query(ge=1, le=30)]


def read_routes(replica: StoredReplica, status: Status, searcher: Searcher) -> APIRouter:
    router, broadcast, store = APIRouter(), Broadcast(replica, status), replica.direct_store

    @functools.lru_cache(maxsize=1)
    def corpus_health(period: int, magnitude: int) -> shapes.CorpusHealth:
        return health.corpus_health(replica, store)

    @router.get("/clusters")
    def list_clusters(selection: Selected) -> list[shapes.ClusterSummary]:
        """The clusters of the present model, largest first."""
        return clusters.list_clusters(StateView(replica, selection))

    @router.get("/clusters/{id}")
    def get_cluster(id: str) -> shapes.ClusterDetail:
        """One cluster. A retired id gives its successor, and is named in `succeeds`."""
        return clusters.cluster_detail(replica, id)

    @router.get("/themes")
    def list_themes(selection: Selected) -> list[shapes.ThemeSummary]:
        """The themes of the present model with their clusters, largest first."""
        return clusters.list_themes(StateView(replica, selection))

    @router.get("/themes/{id}")
    def get_theme(id: str) -> shapes.ThemeDetail:
        """One theme. A retired id gives its successor, and is named in `succeeds`."""
        return clusters.theme_detail(replica, id)

    @router.get("/stories")
    def list_stories(order: stories.Order = "heat", limit: Limit = 20) -> list[shapes.StorySummary]:
        """Stories of two or more documents: trending and hottest first, or largest first."""
        return stories.list_stories(replica, order, limit)

    @router.get("/stories/{id}")
    def get_story(id: str) -> shapes.StoryDetail:
        """One story. The id of a merged story gives the one that took it in."""
        return stories.story_detail(replica, id)

    @router.get("/documents")
    def latest_documents(limit: Limit = 20) -> list[shapes.DocumentSummary]:
        """The newest documents."""
        view = StateView(replica)
        return [view.summary(at) for at in np.flatnonzero(view.window.ids != "")[::-1][:limit]]

    @router.get("/documents/{id:path}")
    def get_document(id: str) -> shapes.DocumentDetail:
        """A document of the window: why it went where it did, and its neighbours."""
        return searcher.document(id)

    @router.get("/search")
    def search(
        q: str,
        selection: Selected,
        folders: Few = FOLDERS,
        per_folder: Few = PER_FOLDER,
        cluster: str | None = None,
    ) -> shapes.SearchResult:
        """Words, "phrases", AND, OR and NOT; results in a folder for each cluster."""
        return searcher.search(q, folders, per_folder, cluster, selection)

    @router.get("/words/{word:path}")
    def word_context(word: str) -> shapes.WordContext:
        """A word's most probable co-occurring words, its entropy and its df."""
        return searcher.word(word)

    @router.get("/timeline")
    def timeline(
        selection: Selected, span: Literal["window", "history"] = "window", level: Level = "cluster"
    ) -> shapes.Timeline:
        """Documents by cluster or theme over time: in the window, or by the hour for longer."""
        return cluster_timeline(
            StateView(replica, selection), store if span == "history" else None, level
        )

    @router.get("/events")
    def recent_events(limit: Limit = 20) -> list[Event]:
        """Recent events, newest first."""
        return broadcast.recent_events(limit)

    @router.get("/stats")
    def stats() -> shapes.Stats:
        """Counts, throughput and lag."""
        return health.stats(replica, status)

    @router.get("/stats/corpus")
    def corpus() -> shapes.CorpusHealth:
        """Zipf's and Heaps' laws, and entropy against df."""
        counted = store.head().span.documents
        return corpus_health(int(time.monotonic() // HEALTH_SECONDS), counted.bit_length())

    @router.get("/stream", response_class=StreamingResponse)
    async def stream(assignments: bool = True) -> StreamingResponse:
        """Server-sent events named `assignment` and `event`, from now on."""
        frames = broadcast.stream(assignments=assignments)
        return StreamingResponse(frames, media_type="text/event-stream")

    return router
