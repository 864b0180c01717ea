"""Documents counted by period and subject, in UTC and by their own times."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from cdc_stream.arrays import Flags, Floats, Ints
from cdc_stream.errors import CdcError
from cdc_stream.service.counters.volumes import DAY, HOUR
from cdc_stream.service.views.history import History, read_history
from cdc_stream.service.views.selection import stored_name
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.trends import changes
from cdc_stream.store.store import Store

Period = Literal["hour", "day", "week", "month"]
MAX_GAP = 366
"""Of a longer run of periods with no documents, as a wrong year makes, only the first is listed."""
LATEST_SHARE = 0.03
"""A last period that holds less has barely begun, and is judged with the one before it."""
_KEYS = ("period", "cluster", "label", "documents", "theme")


class Row(NamedTuple):
    """A subject's documents, or those of them that have one value of a facet."""

    id: str | None
    label: str | None
    value: object
    born: int


@dataclass(frozen=True)
class Counts:
    periods: list[str]
    rows: list[Row]
    """Largest first."""
    cells: Ints
    """A period, a row and a number of documents in each, sorted."""
    heeded: Ints
    """For each of those, its documents that are in no ignored cluster."""
    since: Ints
    """For each period, a subject that was born later was not looked for in all of it."""
    by: str | None
    of_themes: bool

    @property
    def keys(self) -> list[str]:
        return [*_KEYS[: 4 + self.of_themes], *filter(None, [self.by])]

    def records(self) -> list[dict[str, Any]]:
        """A period with no documents has one record, of no cluster and 0."""
        empty = [[period, -1, 0] for period in np.flatnonzero(self.totals == 0).tolist()]
        rows, records = [*self.rows, Row(None, None, None, 0)], []
        for period, number, size in sorted(self.cells.tolist() + empty):
            row = rows[number]
            values = self.periods[period], row.id, row.label, size, *[row.id] * self.of_themes
            record = dict(zip(_KEYS, values, strict=False))
            records.append(record | {self.by: row.value} if self.by else record)
        return records

    @cached_property
    def totals(self) -> Ints:
        return np.bincount(self.cells[:, 0], self.cells[:, 2], len(self.periods)).astype(int)

    def table(self, last: int, *, heeded: bool = False) -> tuple[Ints, Flags]:
        """Rows by the last so many periods; and where each count is known to be whole."""
        first = max(len(self.periods) - last, 0)
        shown = self.cells[:, 0] >= first
        periods, rows, sizes = self.cells[shown].T
        table = np.zeros((len(self.rows), len(self.periods) - first), int)
        table[rows, periods - first] = self.heeded[shown] if heeded else sizes
        return table, np.array([row.born for row in self.rows])[:, None] <= self.since[first:]

    def rises(self, last: int) -> tuple[Floats, int]:
        """Each row's share of the latest periods over its share of the others of the `last`, or 1
        where chance explains it; and how many periods are the latest."""
        table, known = self.table(last, heeded=True)
        totals = table.sum(axis=0)
        latest = 1 + int(np.searchsorted(totals[::-1].cumsum(), LATEST_SHARE * totals.sum()))
        later, earlier = (
            ((table * known)[:, part].sum(axis=1), known[:, part] @ totals[part])
            for part in (slice(-latest, None), slice(-latest))
        )
        has_both = (later[1] > 0) & (earlier[1] > 0)
        shares = np.where(has_both, later[1] / np.maximum(later[1] + earlier[1], 1), 0.5)
        return changes(later[0] * has_both, earlier[0] * has_both, shares), latest


def count_documents(
    view: StateView,
    store: Store,
    per: Period | None,
    by: str | None = None,
    *,
    themes: bool = False,
) -> Counts:
    """Without `per`, the periods suit the time that the documents span."""
    if per is not None and per not in get_args(Period):
        raise CdcError(f"--per: give one of {', '.join(get_args(Period))}")
    by = by and stored_name("--by", by, view.facet_names)
    history = read_history(view, store)
    return counts_of(view, history, per or fitting_period(history), by, themes=themes)


def counts_of(
    view: StateView, history: History, per: Period, by: str | None = None, *, themes: bool
) -> Counts:
    if per == "hour" and (is_daily := history.lengths == DAY).any():
        day = np.datetime64(int(history.times[is_daily].max()) // DAY + 1, "D")
        raise CdcError(f"counts before {day} are kept by the day: give --per day, or --since {day}")
    numbers = _numbers(history.times, per)
    filled = np.unique(numbers).tolist()
    ends = [b if b - a <= MAX_GAP else a + 2 for a, b in pairwise(filled)]
    listed = np.array(
        [n for a, b in zip(filled, ends, strict=False) for n in range(a, b)] + filled[-1:], int
    )
    periods = np.searchsorted(listed, numbers)
    rows, members = _rows(view, history, by, themes)
    codes, inverse = np.unique(periods * len(rows) + members, return_inverse=True)
    cells = np.column_stack(
        [*np.divmod(codes, len(rows) or 1), np.bincount(inverse, history.sizes)]
    )
    is_heeded = ~view.catalogue.ignored[history.owners]
    heeded = np.bincount(inverse, history.sizes * is_heeded).astype(int)
    since = np.full(len(listed), np.iinfo(np.int64).max)
    np.minimum.at(since, periods, history.since)
    key = f"input_{by}" if by in _KEYS else by
    return Counts(_names(listed, per), rows, cells.astype(int), heeded, since, key, themes)


def fitting_period(history: History) -> Period:
    times = history.times
    days = (times.max() - np.quantile(times, 0.01)) / DAY if len(times) else 0
    if days > 14:
        return "month" if days > 80 else "week"
    return "day" if days > 2 or DAY in history.lengths else "hour"


def _numbers(times: Floats, per: Period) -> Ints:
    days = (times // DAY).astype(np.int64)
    if per == "month":
        return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    # A week starts on Monday, and 1970 began on a Thursday.
    return {"hour": (times // HOUR).astype(np.int64), "day": days, "week": (days + 3) // 7}[per]


def _names(numbers: Ints, per: Period) -> list[str]:
    if per == "hour":
        return [f"{hour}:00:00Z" for hour in numbers.astype("datetime64[h]")]
    starts = numbers * 7 - 3 if per == "week" else numbers
    days = starts.astype("datetime64[M]" if per == "month" else "datetime64[D]")
    return list(map(str, days.astype("datetime64[D]")))


def _rows(
    view: StateView, history: History, by: str | None, themes: bool
) -> tuple[list[Row], Ints]:
    """And each group's index among them."""
    catalogue = view.catalogue
    subjects = catalogue.themes if themes else catalogue.clusters
    owners = view.themes_of(history.owners) if themes else history.owners
    # A cluster that was retired with no successor keeps its documents.
    retired = np.where(owners < 0, history.keys * (not themes), 0).tolist()
    values = [(facets or {}).get(by) for facets in history.facets] if by else [None] * len(owners)
    found: dict[tuple[int, int, Any], int] = {}
    triples = zip(owners.tolist(), retired, values, strict=True)
    members = np.array([found.setdefault(triple, len(found)) for triple in triples], int)
    last_labels = {event.subject: event.label for event in catalogue.history}
    rows = []
    for owner, key, value in found:
        name = subjects[owner].id if owner >= 0 else f"c{key:016x}" if key else None
        label = subjects[owner].label if owner >= 0 else last_labels.get(name or "")
        rows.append(Row(name, label, value, catalogue.born.get(name or "", 0)))
    order = np.argsort(-np.bincount(members, history.sizes), kind="stable")
    return [rows[number] for number in order], np.argsort(order)[members]
