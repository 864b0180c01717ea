"""The query parameters that choose documents by time and by facet, and a page of a list."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Response

from cdc_stream.service.views.searcher import FOLDERS, PER_FOLDER, Page
from cdc_stream.service.views.selection import Selection

Offset = Annotated[int, Query(ge=0, le=10**9)]
Few = Annotated[int, Query(ge=1, le=30)]


async def _selection(
    since: Annotated[str | None, Query(description="Such as 2024-03-15, or 7d (ago).")] = None,
    until: Annotated[str | None, Query(description="The first moment that is left out.")] = None,
    where: Annotated[list[str] | None, Query(description="FIELD=VALUE, of a facet.")] = None,
) -> Selection:
    return Selection.of(since, until, where)


@dataclass(frozen=True)
class Paging:
    part: slice
    response: Response

    def counted[Item](self, items: list[Item], total: int) -> list[Item]:
        self.response.headers["X-Total-Count"] = str(total)
        return items


async def _paging(
    response: Response, limit: Annotated[int, Query(ge=1, le=100)] = 20, offset: Offset = 0
) -> Paging:
    return Paging(slice(offset, offset + limit), response)


async def _folders(
    folders: Few = FOLDERS,
    per_folder: Few = PER_FOLDER,
    cluster: Annotated[str | None, Query(description="Only its folder; or `none`.")] = None,
    offset: Offset = 0,
) -> Page:
    return Page(folders, per_folder, cluster, offset)


Selected = Annotated[Selection, Depends(_selection)]
Paged = Annotated[Paging, Depends(_paging)]
Foldered = Annotated[Page, Depends(_folders)]
