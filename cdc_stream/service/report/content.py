"""What a report says, whatever it is written as."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from cdc_stream.service.views.clusters import list_clusters
from cdc_stream.service.views.counts import Counts, Period, counts_of, fitting_period
from cdc_stream.service.views.history import read_history
from cdc_stream.service.views.shapes import StorySummary
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.stories import top_stories
from cdc_stream.service.views.trends import STEADY
from cdc_stream.store.store import Store

PERIODS = 36
STORIES = 10


@dataclass(frozen=True)
class Line:
    """A theme or a cluster."""

    id: str | None
    label: str
    size: int
    series: list[int | None]
    """Its documents in each period, or None where it was not looked for."""
    ratio: float
    latest: int
    example: str | None
    keywords: list[str]
    clusters: list[Line]


@dataclass(frozen=True)
class Report:
    documents: int
    first: str
    last: str
    where: str
    per: Period
    periods: list[str]
    totals: list[int]
    latest: str | None
    """The first of the periods that are compared with the earlier ones, if there are any."""
    themes: list[Line]
    rose: list[Line]
    fell: list[Line]
    stories: list[StorySummary]


def report_of(view: StateView, store: Store) -> Report:
    """The view needs `stories`."""
    history = read_history(view, store)
    per = fitting_period(history)
    by_cluster, by_theme = (counts_of(view, history, per, themes=flag) for flag in (False, True))
    summaries = {cluster.id: cluster for cluster in list_clusters(view)}

    def lines(counts: Counts, clusters: list[Line]) -> list[Line]:
        table, known = counts.table(PERIODS)
        ratios, latest = counts.rises(PERIODS)
        sizes, found = np.bincount(counts.cells[:, 1], counts.cells[:, 2]), []
        for row, size, ratio, series, flags in zip(
            counts.rows, sizes, ratios, table, known, strict=True
        ):
            summary = summaries.get(row.id or "")
            found.append(
                Line(
                    id=row.id,
                    label=row.label or row.id or "No cluster",
                    size=int(size),
                    series=[
                        int(n) if n or flag else None for n, flag in zip(series, flags, strict=True)
                    ],
                    ratio=float(ratio),
                    latest=int(series[-latest:].sum()),
                    example=summary.example if summary else None,
                    keywords=[k.word for k in summary.keywords[:8]] if summary else [],
                    clusters=[
                        c for c in clusters if c.id in summaries and summaries[c.id].theme == row.id
                    ],
                )
            )
        return found

    clusters, periods = lines(by_cluster, []), by_cluster.periods[-PERIODS:]
    latest = by_cluster.rises(PERIODS)[1]
    moved = sorted((c for c in clusters if c.id and c.ratio != STEADY), key=lambda c: -c.ratio)
    times = history.times if len(history.times) else np.zeros(1)
    first, last = (
        f"{datetime.fromtimestamp(float(t), UTC):%Y-%m-%d}" for t in (times.min(), times.max())
    )
    where = (
        f"{name} is {' or '.join(sorted(values))}" for name, values in view.selection.where.items()
    )
    return Report(
        documents=int(history.sizes.sum()),
        first=first,
        last=last,
        where=" and ".join(where),
        per=per,
        periods=periods,
        totals=by_cluster.totals[-PERIODS:].tolist(),
        latest=periods[-latest] if latest < len(periods) else None,
        themes=lines(by_theme, clusters),
        rose=[line for line in moved if line.ratio > STEADY],
        fell=[line for line in moved[::-1] if line.ratio < STEADY],
        stories=top_stories(view, np.flatnonzero(view.selected), "size", STORIES),
    )
