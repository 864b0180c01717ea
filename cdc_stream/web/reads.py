"""The routes that read."""

import functools
import time
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from cdc_stream.messages import Event, Level
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.status import Status
from cdc_stream.service.views import clusters, documents, health, shapes, stories
from cdc_stream.service.views.searcher import Searcher
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.timelines import cluster_timeline
from cdc_stream.web.broadcast import Broadcast
from cdc_stream.web.selecting import Foldered, Paged, Selected

HEALTH_SECONDS = 20
"""Corpus health is dear to compute, so a figure stands this long."""


def read_routes(replica: StoredReplica, status: Status, searcher: Searcher) -> APIRouter:
    router, broadcast, store = APIRouter(), Broadcast(replica, status), replica.direct_store

    @functools.lru_cache(maxsize=1)
    def corpus_health(period: int, magnitude: int, erasures: int) -> shapes.CorpusHealth:
        return health.corpus_health(replica, store)

    @router.get("/clusters")
    def list_clusters(selection: Selected) -> list[shapes.ClusterSummary]:
        """The clusters of the present model, largest first."""
        return clusters.list_clusters(StateView(replica, selection))

    @router.get("/clusters/{id}")
    def get_cluster(id: str, selection: Selected) -> shapes.ClusterDetail:
        """One cluster. A retired id gives its successor, and is named in `succeeds`."""
        return clusters.cluster_detail(StateView(replica, selection, stories=True), id)

    @router.get("/themes")
    def list_themes(selection: Selected) -> list[shapes.ThemeSummary]:
        """The themes of the present model with their clusters, largest first."""
        return clusters.list_themes(StateView(replica, selection))

    @router.get("/themes/{id}")
    def get_theme(id: str, selection: Selected) -> shapes.ThemeDetail:
        """One theme. A retired id gives its successor, and is named in `succeeds`."""
        return clusters.theme_detail(StateView(replica, selection, stories=True), id)

    @router.get("/stories")
    def list_stories(
        selection: Selected,
        paging: Paged,
        order: stories.Order = "heat",
        cluster: str | None = None,
        theme: str | None = None,
    ) -> list[shapes.StorySummary]:
        """Stories of two or more documents: hottest first, largest first, or only the trending."""
        view = StateView(replica, selection, stories=True)
        among = documents.members(view, cluster, theme)
        return paging.counted(*stories.page_of_stories(view, among, order, paging.part))

    @router.get("/stories/{id}")
    def get_story(id: str, selection: Selected) -> shapes.StoryDetail:
        """One story. The id of a merged story gives the one that took it in."""
        return stories.story_detail(StateView(replica, selection, stories=True), id)

    @router.get("/documents")
    def list_documents(
        selection: Selected,
        paging: Paged,
        order: documents.Order = "newest",
        cluster: str | None = None,
        theme: str | None = None,
        story: str | None = None,
    ) -> list[shapes.DocumentSummary]:
        """The last to arrive first, the earliest by their own times, or the least confident."""
        view = StateView(replica, selection, stories=story is not None)
        found = documents.ordered(view, documents.members(view, cluster, theme, story), order)
        return paging.counted(list(map(view.summary, found[paging.part])), len(found))

    @router.get("/documents/{id:path}")
    def get_document(id: str) -> shapes.DocumentDetail:
        """The latest document with this id: why it went where it did, and its neighbours."""
        return searcher.document(id)

    @router.get("/document")
    def find_document(id: str, number: int | None = None) -> shapes.DocumentDetail:
        """The same for any id, such as `..`; `number` chooses among documents that share one."""
        return searcher.document(id, number)

    @router.get("/facets")
    def facets() -> dict[str, list[str]]:
        """The stored fields, each with its commonest values."""
        return documents.facet_values(StateView(replica))

    @router.get("/search")
    def search(q: str, selection: Selected, page: Foldered) -> shapes.SearchResult:
        """Words, "phrases", AND, OR and NOT; results in a folder for each cluster."""
        return searcher.search(q, page, selection)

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
    def recent_events(selection: Selected, paging: Paged) -> list[Event]:
        """Recent events, newest first. `where` does not apply to them."""
        since, until = selection.since, selection.until
        events = [e for e in broadcast.recent_events() if since <= (e.time or 0) < until]
        return paging.counted(events[paging.part], len(events))

    @router.get("/health")
    def service_health() -> shapes.Health:
        """Whether this process is well, and the records that it could not read."""
        return health.service_health(status)

    @router.get("/stats")
    def stats() -> shapes.Stats:
        """Counts, throughput and lag."""
        return health.stats(replica, status)

    @router.get("/stats/corpus")
    def corpus() -> shapes.CorpusHealth:
        """Zipf's and Heaps' laws, and entropy against df."""
        period, counted = int(time.monotonic() // HEALTH_SECONDS), store.head().span.documents
        return corpus_health(period, counted.bit_length(), replica.erasures)

    @router.get("/stream", response_class=StreamingResponse)
    async def stream(assignments: bool = True) -> StreamingResponse:
        """Server-sent events named `assignment` and `event`, from now on."""
        frames = broadcast.stream(assignments=assignments)
        return StreamingResponse(frames, media_type="text/event-stream")

    return router
