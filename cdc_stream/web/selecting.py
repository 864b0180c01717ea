"""The query parameters that choose documents by time and by facet."""

from typing import Annotated

from fastapi import Depends, Query

from cdc_stream.service.views.selection import Selection


async def _selection(
    since: Annotated[str | None, Query(description="Such as 2024-03-15, or 7d (ago).")] = None,
    until: Annotated[str | None, Query(description="The first moment that is left out.")] = None,
    where: Annotated[list[str] | None, Query(description="FIELD=VALUE, of a facet.")] = None,
) -> Selection:
    return Selection.of(since, until, where)


Selected = Annotated[Selection, Depends(_selection)]
