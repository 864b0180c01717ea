"""A stream's clusterer for Python programs."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, Literal, Self, Unpack

from pydantic import TypeAdapter

from cdc_stream.clustering.corrections.edits import Edit
from cdc_stream.errors import CdcError
from cdc_stream.library.documents import Document, Vectors, listed
from cdc_stream.messages import Assignment, Event
from cdc_stream.service.delivery.intake import decode_all
from cdc_stream.service.delivery.share import Share, documents_of
from cdc_stream.service.erasure.erase import Erased, erase
from cdc_stream.service.pipeline import editing
from cdc_stream.service.pipeline.pipeline import Answers, stored_pipeline
from cdc_stream.service.pipeline.schedule import SCHEDULE, Pace
from cdc_stream.service.status import Status
from cdc_stream.service.views import shapes
from cdc_stream.service.views.clusters import list_clusters, list_themes
from cdc_stream.service.views.counts import Period, count_documents
from cdc_stream.service.views.documents import members, records
from cdc_stream.service.views.searcher import FOLDERS, PER_FOLDER, Page, Searcher
from cdc_stream.service.views.selection import Choice, Selection
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.stories import top_stories
from cdc_stream.settings import Settings
from cdc_stream.store.manifest import inherited
from cdc_stream.store.store import MEMORY, open_backend
from cdc_stream.transport.decoding.decoder import Decoded, Decoder

KEPT_EVENTS = 10_000
WARM_UP = 200
"""A caller's documents are a stream, whose tags should not depend on the size of its calls."""
_ASSIGNMENTS = TypeAdapter(list[Assignment])


class StreamClusterer:
    """Learns from documents as they come, and tags each one.

    `state` is a file's path, a Redis URL, or None for memory. The other keywords are the
    settings of the command line: `clusters=20`, `language="german"`, `window=10_000` and so on.
    Those that are left out are taken from the state, if it exists.
    """

    def __init__(self, state: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        given = Settings.of({"warm_up": WARM_UP} | settings)
        with ExitStack() as stack:
            backend = open_backend(os.fspath(state or MEMORY), given.namespace, create=True)
            stack.callback(backend.close)
            self.settings = inherited(given, backend)
            self._pipeline = stored_pipeline(
                backend, self.settings, Status(), with_texts=True, waits=False
            )
            stack.callback(self._pipeline.close)
            self._closer = weakref.finalize(self, stack.pop_all().close)
        self._replica = self._pipeline.replica
        self._decoder = Decoder(self.settings, self._replica.vectors.dimension)
        has_model = self._replica.engine.model is not None
        self._share = Share(self.settings.learn_share, has_model=has_model)
        self._searcher = Searcher(self._replica)
        self._events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        self._batch_end: int | None = None
        self._lock = threading.RLock()

    def learn(
        self, documents: Iterable[Document], vectors: Vectors | None = None
    ) -> list[Assignment]:
        """Tag the documents and learn from them. If one cannot be read, none is learnt.

        Answers are `warming_up` until the stream has brought 20 documents. `vectors` has a
        row for each document, to cluster by meaning too.
        """
        lines: list[bytes] = []
        with self._lock:
            self._refresh()
            replica = self._replica
            decoded = self._decode(documents, vectors, replica.engine.seen)
            change = replica.engine.change
            while len(lines) < len(decoded.ids):
                answers = self._learn_part(decoded, len(lines))
                lines += answers.lines.lines()
                events, change = replica.events_after(change)
                self._events += [*events, *answers.events]
        return _assignments(lines)

    def tag(
        self, documents: Iterable[Document], vectors: Vectors | None = None
    ) -> list[Assignment]:
        """Tag without learning. Answers have no story, and do not depend on one another."""
        self._refresh()
        batch = documents_of(self._decode(documents, vectors, None), self._replica.vectors)
        return _assignments(self._pipeline.tag(batch).lines())

    def clusters(self, **choice: Unpack[Choice]) -> list[shapes.ClusterSummary]:
        """Largest first."""
        return list_clusters(self._view(choice))

    def themes(self, **choice: Unpack[Choice]) -> list[shapes.ThemeSummary]:
        """Largest first, each with its clusters."""
        return list_themes(self._view(choice))

    def stories(self, limit: int = 20) -> list[shapes.StorySummary]:
        """The largest in the window."""
        return top_stories(self._view({}, stories=True), slice(None), "size", limit)

    def events(self) -> list[Event]:
        """What has happened in `learn` and `edit` since the last call."""
        with self._lock:
            return [self._events.popleft() for _ in range(len(self._events))]

    def search(
        self,
        query: str,
        *,
        folders: int = FOLDERS,
        per_folder: int = PER_FOLDER,
        **choice: Unpack[Choice],
    ) -> shapes.SearchResult:
        self._refresh()
        return self._searcher.search(query, Page(folders, per_folder), Selection.of(**choice))

    def similar(
        self,
        text: str,
        *,
        vector: Iterable[float] | None = None,
        folders: int = FOLDERS,
        per_folder: int = PER_FOLDER,
        **choice: Unpack[Choice],
    ) -> shapes.SearchResult:
        """Search by example."""
        self._refresh()
        return self._searcher.similar(
            text, Page(folders, per_folder), Selection.of(**choice), vector
        )

    def context(self, word: str) -> shapes.WordContext:
        self._refresh()
        return self._searcher.word(word)

    def edit(
        self,
        cluster: str | None = None,
        *,
        name: str | None = None,
        pinned: bool | None = None,
        ignored: bool | None = None,
        merge: str | None = None,
        split: bool = False,
        take: str | Iterable[str] = (),
        undo: bool = False,
    ) -> list[Event]:
        """Correct a cluster, rename a theme, or undo the last correction. Returns its events.

        The cluster takes in the one named by `merge`, and the documents whose ids are in `take`.
        An empty name restores its keywords.
        """
        ids = (take,) if isinstance(take, str) else tuple(map(str, take))
        asked = Edit(cluster or "", name, pinned, ignored, merge, split, ids)
        with self._lock:
            self._refresh()
            events = editing.edit_or_undo(self._replica, asked, undoing=undo)
            self._events += events
            return events

    def documents(
        self,
        *,
        cluster: str | None = None,
        theme: str | None = None,
        story: str | None = None,
        **choice: Unpack[Choice],
    ) -> list[dict[str, Any]]:
        """The window's documents with their current tags, as records for a data frame."""
        view = self._view(choice, stories=True)
        return records(view, members(view, cluster, theme, story))

    def counts(
        self,
        per: Period | None = None,
        *,
        by: str | None = None,
        themes: bool = False,
        **choice: Unpack[Choice],
    ) -> list[dict[str, Any]]:
        """Documents by period and cluster, beyond the window too."""
        view, store = self._view(choice), self._replica.store
        return count_documents(view, store, per, by, themes=themes).records()

    def report(self, kind: Literal["html", "md"] = "html", **choice: Unpack[Choice]) -> str:
        from cdc_stream.service.report.content import report_of
        from cdc_stream.service.report.render import render

        return render(report_of(self._view(choice, stories=True), self._replica.store), kind)

    def erase(self, documents: str | Iterable[str] = (), **choice: Unpack[Choice]) -> Erased:
        """Remove documents from the state for good, by id, by facet or by time."""
        ids = [documents] if isinstance(documents, str) else list(map(str, documents))
        with self._lock:
            self._refresh()
            erased = erase(self._replica.store, ids, Selection.of(**choice), self._replica.facets)
            self._refresh()
            return erased

    def close(self) -> None:
        with self._lock:
            self._closer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _decode(
        self, documents: Iterable[Document], vectors: Vectors | None, seen: int | None
    ) -> Decoded:
        decoded = decode_all(self._decoder, listed(documents), seen)
        if vectors is not None:
            decoded.vectors = self._replica.vectors.read(vectors, len(decoded.ids))
        return decoded

    def _learn_part(self, decoded: Decoded, first: int) -> Answers:
        """Up to the end of a batch. Batches end at fixed counts, wherever calls do."""
        pipeline, window, warm_up = self._pipeline, self.settings.window, self.settings.warm_up
        seen, warm_end = self._replica.engine.seen, min(warm_up, window)
        end, last_end = SCHEDULE.batch_end(seen, warm_up, window), self._batch_end
        # No batch ends during the warm-up, and a fit that is under way is lost with its process.
        if (seen < warm_end or last_end is None) and pipeline.curator.is_due(Pace()):
            pipeline.reselect()
        self._batch_end, had_model = end, self._replica.engine.model is not None
        part = range(len(decoded.ids))[first : first + int((end - seen) / self._share.share)]
        learnt, passing = self._share.divide(decoded, self._replica.vectors, part)
        pace = Pace(may_wait=True, continued=end == last_end)
        answers = pipeline.process(learnt, pace, passing=passing)
        if had_model and seen < warm_end <= self._replica.engine.seen:
            pipeline.reselect()
        return answers

    def _view(self, choice: Choice, *, stories: bool = False) -> StateView:
        self._refresh()
        return StateView(self._replica, Selection.of(**choice), stories=stories)

    def _refresh(self) -> None:
        with self._lock:
            if not self._closer.alive:
                raise CdcError("this StreamClusterer is closed")
            self._replica.sync()


def _assignments(lines: list[bytes]) -> list[Assignment]:
    return _ASSIGNMENTS.validate_json(b"[" + b",".join(lines) + b"]")
