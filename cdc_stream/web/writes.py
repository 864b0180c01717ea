"""The routes that take a body: tagging, ingesting, search by example, and corrections."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from cdc_stream.clustering.corrections.edits import Edit
from cdc_stream.errors import CdcError, NotFoundError
from cdc_stream.messages import Assignment, Event
from cdc_stream.service.delivery.intake import decode_all
from cdc_stream.service.delivery.share import documents_of
from cdc_stream.service.pipeline import editing
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.views import clusters, shapes
from cdc_stream.service.views.searcher import Searcher
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.tagging import explain
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.decoder import Decoder
from cdc_stream.transport.decoding.fields import dotted
from cdc_stream.transport.formats.envelopes import find_records
from cdc_stream.transport.sources.submissions import Submissions
from cdc_stream.web.selecting import Foldered, Selected

MAX_DOCUMENTS = 5000

One = dict[str, Any] | str
Documents = Annotated[list[Any] | One, Body(examples=[{"id": "a1", "text": "…"}])]


class ThemeEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = None


class ClusterEdit(ThemeEdit):
    pinned: bool | None = None
    ignored: bool | None = None
    merge: str | None = Field(None, description="The id of a cluster that this one takes in.")
    split: bool = False
    take: list[str] = Field([], description="The ids of documents to move here.")


class Refusal(BaseModel):
    error: str


def write_routes(
    replica: StoredReplica, settings: Settings, searcher: Searcher, submissions: Submissions | None
) -> APIRouter:
    own = {"vector_field": replica.manifest.vector_field, "records": None}  # which is for files
    settings = settings.model_copy(update=own)
    router, decoder = APIRouter(), Decoder(settings, replica.vectors.dimension)

    @router.post("/assign")
    def assign(body: Documents) -> shapes.Explained | list[shapes.Explained]:
        """Tag one document or a list without learning, with the words that decided each."""
        decoded = decode_all(decoder, _listed(body, settings), None)
        counts = replica.count(documents_of(decoded, replica.vectors))
        answers = explain(replica.engine.model, decoded.ids, counts)
        return answers if isinstance(body, list) else answers[0]

    @router.post("/documents", response_model=Assignment | list[Assignment | Refusal])
    async def ingest(body: Documents) -> Response:
        """Learn from one document or a list. It answers once they are committed."""
        if submissions is None:
            raise HTTPException(
                409,
                "ingesting needs `run --http` with --state, and no --exactly-once or --until-idle",
            )
        values = _listed(body, settings)
        results = await asyncio.wrap_future(submissions.submit(values)) if values else []
        if not isinstance(body, list) and isinstance(results[0], str):
            raise CdcError(results[0])
        lines = b",".join(r if isinstance(r, bytes) else to_json({"error": r}) for r in results)
        content = b"[%b]" % lines if isinstance(body, list) else lines
        return Response(content, media_type="application/json")

    @router.post("/search")
    def search_by_example(
        text: Annotated[str, Body(examples=["…"])],
        selection: Selected,
        page: Foldered,
        vector: Annotated[list[float] | None, Body()] = None,
    ) -> shapes.SearchResult:
        """The 100 documents nearest a text, by JS divergence and any vectors, in folders."""
        return searcher.similar(text, page, selection, vector)

    @router.patch("/clusters/{id}")
    def edit_cluster(id: str, edit: ClusterEdit) -> shapes.ClusterDetail:
        """Correct a cluster. An empty name restores its keywords."""
        if not id.startswith("c"):
            raise NotFoundError(f"cluster {id} is not known")
        editing.edit(replica, Edit(id, **dict(edit)))
        return clusters.cluster_detail(StateView(replica, stories=True), id)

    @router.patch("/themes/{id}")
    def edit_theme(id: str, edit: ThemeEdit) -> shapes.ThemeDetail:
        """Rename a theme. An empty name restores its keywords."""
        if not id.startswith("t"):
            raise NotFoundError(f"theme {id} is not known")
        editing.edit(replica, Edit(id, edit.name))
        return clusters.theme_detail(StateView(replica, stories=True), id)

    @router.post("/undo")
    def undo() -> list[Event]:
        """Take back the last correction, whoever made it. The events tell what changed."""
        return editing.undo(replica)

    return router


def _listed(body: list[Any] | One, settings: Settings) -> list[Any]:
    values = body if isinstance(body, list) else [body]
    if isinstance(body, dict) and (path := find_records([body], "it", settings, is_alone=False)):
        raise CdcError(f"the documents seem to be those in {dotted([path])}: send that list alone")
    if len(values) > MAX_DOCUMENTS:
        raise HTTPException(413, f"a request has at most {MAX_DOCUMENTS:,} documents")
    try:
        to_json(values)
    except ValueError as error:  # Python's parser lets through what no answer could carry
        raise CdcError(f"the body has broken Unicode, or is nested too deep: {error}") from None
    return values
