"""The routes that export, count, report and erase."""

import time
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from cdc_stream.service.erasure.erase import Erased, erase
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.report.content import report_of
from cdc_stream.service.report.render import Kind, render
from cdc_stream.service.views import documents
from cdc_stream.service.views.counts import Period, count_documents
from cdc_stream.service.views.flat import flat_file
from cdc_stream.service.views.selection import Selection
from cdc_stream.service.views.state import StateView
from cdc_stream.web.selecting import Selected

REBUILD_SECONDS = 10
_TYPES = {
    "jsonl": "application/jsonl",
    "csv": "text/csv",
    "html": "text/html",
    "md": "text/markdown",
}


class Erasure(BaseModel):
    model_config = ConfigDict(extra="forbid")

    documents: list[str] = []
    since: str | None = None
    until: str | None = None
    where: dict[str, str | bool | int | float] = {}


def analysis_routes(replica: StoredReplica) -> APIRouter:
    router, store = APIRouter(), replica.direct_store

    @router.get("/documents.{kind}", response_class=Response)
    def export_documents(
        kind: Literal["jsonl", "csv"],
        selection: Selected,
        cluster: str | None = None,
        theme: str | None = None,
        story: str | None = None,
    ) -> Response:
        """The window's documents with their current tags."""
        view = StateView(replica, selection, stories=True)
        records = documents.records(view, documents.members(view, cluster, theme, story))
        content = flat_file(records, documents.keys_of(view), as_csv=kind == "csv")
        return _download("documents", kind, content)

    @router.get("/counts")
    def counts(
        selection: Selected, per: Period | None = None, by: str | None = None, themes: bool = False
    ) -> list[dict[str, Any]]:
        """Documents by period and cluster or theme, beyond the window too."""
        return count_documents(
            StateView(replica, selection), store, per, by, themes=themes
        ).records()

    @router.get("/counts.csv", response_class=Response)
    def export_counts(
        selection: Selected, per: Period | None = None, by: str | None = None, themes: bool = False
    ) -> Response:
        """The same, as CSV."""
        found = count_documents(StateView(replica, selection), store, per, by, themes=themes)
        return _download("counts", "csv", flat_file(found.records(), found.keys, as_csv=True))

    @router.get("/report.{kind}", response_class=Response)
    def report(kind: Kind, selection: Selected) -> Response:
        """One HTML file that opens offline, or a short Markdown digest."""
        content = report_of(StateView(replica, selection, stories=True), store)
        return _download("report", kind, render(content, kind).encode())

    @router.post("/erase")
    def erase_documents(asked: Erasure) -> Erased:
        """Remove documents from the state for good, by id, by facet or by time."""
        selection = Selection.of(asked.since, asked.until, asked.where)
        erased = erase(store, asked.documents, selection, replica.facets)
        # The next request must not find them, and only the worker's thread may rebuild.
        erasures, deadline = store.head().span.erasures, time.monotonic() + REBUILD_SECONDS
        while not replica.has_rebuilt(erasures) and time.monotonic() < deadline:
            time.sleep(0.02)
        return erased

    return router


def _download(name: str, kind: str, content: bytes) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.{kind}"'}
    return Response(content, media_type=_TYPES[kind], headers=headers)
