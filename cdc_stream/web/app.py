"""The one application behind `run --http`, `serve` and `demo`."""

import mimetypes
import time
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from cdc_stream.errors import CdcError, NotFoundError, UnavailableError
from cdc_stream.search.query import QueryError
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.status import Status
from cdc_stream.service.views.searcher import Searcher
from cdc_stream.settings import Settings
from cdc_stream.transport.sources.submissions import Submissions
from cdc_stream.web.analysis import analysis_routes
from cdc_stream.web.metrics import make_registry
from cdc_stream.web.reads import read_routes
from cdc_stream.web.writes import write_routes

STALLED_SECONDS = 60
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}


class Error(BaseModel):
    detail: str
    position: int | None = Field(None, description="Of the fault in a query, counted from 0.")


_ERRORS = {
    code: {"model": Error, "description": description}
    for code, description in {
        400: "It cannot be done as asked.",
        401: "The token is missing or wrong.",
        403: "It came from another site's page, or by a name that is not served.",
        404: "No such thing is known.",
        409: "This process takes no documents.",
        413: "The body is too large.",
        422: "A parameter or the body has the wrong form.",
        503: "The store cannot be reached just now.",
    }.items()
}


def make_app(
    replica: StoredReplica, status: Status, settings: Settings, submissions: Submissions | None
) -> FastAPI:
    # FastAPI's own pages of docs load from the internet; the dashboard shows the schema instead.
    app = FastAPI(title="cdc-stream", version=version("cdc-stream"), docs_url=None, redoc_url=None)
    # The guard checks the token before any route; this only tells the schema of it.
    bearer = HTTPBearer(auto_error=False, description="The service's --token, if it has one.")
    guarded: dict[str, Any] = {"dependencies": [Depends(bearer)], "responses": _ERRORS}
    searcher, registry = Searcher(replica), make_registry(replica, status)
    app.include_router(read_routes(replica, status, searcher), prefix="/api", **guarded)
    app.include_router(analysis_routes(replica), prefix="/api", **guarded)
    app.include_router(
        write_routes(replica, settings, searcher, submissions), prefix="/api", **guarded
    )

    @app.get("/healthz")
    async def alive() -> JSONResponse:
        """200 while the loop turns, even in an outage."""
        turning = time.monotonic() - status.turned < STALLED_SECONDS
        return JSONResponse({"alive": turning}, 200 if turning else 503)

    @app.get("/readyz")
    async def ready() -> JSONResponse:
        """200 while it can take documents. It needs no token, so it names no server."""
        waiting = sorted(status.problems)
        is_ready = status.ready and not waiting and not status.stopping.is_set()
        return JSONResponse({"ready": is_ready, "waiting_for": waiting}, 200 if is_ready else 503)

    @app.get("/metrics", response_class=Response, **guarded)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> RedirectResponse:
        return RedirectResponse("./#/api")

    app.add_exception_handler(CdcError, _explain)
    app.add_exception_handler(RequestValidationError, _explain_invalid)
    for suffix, kind in _TYPES.items():  # Windows' registry may say otherwise
        mimetypes.add_type(kind, suffix)
    app.mount("/", StaticFiles(packages=[("cdc_stream.web", "static")], html=True))
    return app


def _explain(request: Request, error: Exception) -> JSONResponse:
    code = {NotFoundError: 404, UnavailableError: 503}.get(type(error), 400)  # type: ignore[arg-type]
    location = {"position": error.position} if isinstance(error, QueryError) else {}
    return JSONResponse({"detail": str(error), **location}, code)


def _explain_invalid(request: Request, error: Exception) -> JSONResponse:
    first = error.errors()[0] if isinstance(error, RequestValidationError) else {}
    detail = f"{'.'.join(map(str, first['loc'][:2]))}: {first['msg']}"
    if first["loc"][0] == "body" and "json" not in request.headers.get("content-type", ""):
        detail = "send the body as JSON, with `Content-Type: application/json`"
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)
