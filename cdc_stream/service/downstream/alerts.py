"""Saved questions. Each raises one event for an episode, by the documents' own times."""

import logging
import time
from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np

from cdc_stream.arrays import Flags, Ints
from cdc_stream.clustering.naming.catalogue import event
from cdc_stream.errors import CdcError
from cdc_stream.messages import Event, Example
from cdc_stream.search.query import parse
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.downstream.ledger import Ledger
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.views.searcher import Searcher
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.trends import STEADY
from cdc_stream.settings import Alert, Settings

EXAMPLES = 3
ORPHAN_SECONDS = 15
"""An alert that has waited so long was raised by a worker that died before it could send it."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Episodes:
    spans: list[tuple[float, float]]
    """The first and last time at which the question held, of each that is still in the window."""
    is_rising: bool = False


class Alerts:
    hastens = True

    def __init__(self, replica: StoredReplica, outputs: Outputs, settings: Settings) -> None:
        self._replica, self._outputs, self._searcher = replica, outputs, Searcher(replica)
        self._url = settings.dashboard_url or (settings.http and f"http://{settings.http}/")
        self._ledgers: dict[Alert, Ledger[_Episodes | None]] = {}
        self._missed: set[str] = set()
        for alert in settings.alerts:
            try:
                parse(alert.query or "a")
            except CdcError as error:
                raise CdcError(f"alert '{alert.name}': {error}") from None
            question = alert.model_dump_json()
            self._ledgers[alert] = Ledger(replica.store, "alert", question, _Episodes, None)
        self._done = 0, 0
        self._ask([a for a, ledger in self._ledgers.items() if not ledger.read()], silently=True)

    def do(self) -> None:
        store, engine = self._replica.store, self._replica.engine
        if self._done != (done := (engine.seen, engine.change)):
            self._ask(list(self._ledgers))
            self._done = done
        before = f"alert {time.time_ns() - ORPHAN_SECONDS * 10**9}"
        self._send({key: line for key, line in store.queued("alert ").items() if key < before})

    def finish(self) -> None:
        self.do()
        self._send(self._replica.store.queued("alert "))

    def _ask(self, alerts: list[Alert], *, silently: bool = False) -> None:
        """What the window held before an alert was first given is no news."""
        for alert in alerts:
            ledger = self._ledgers[alert]
            while True:
                old = ledger.read()
                view, matching, page = self._matching(alert)
                new, starts = _episodes(alert, old or _Episodes([]), view, matching)
                raised = [] if silently else [self._event(alert, view, own, page) for own in starts]
                now = time.time_ns()
                queued = {f"alert {now} {e.id}": e.model_dump_json().encode() for e in raised}
                if new == old or ledger.write(new, queued):
                    break
            self._send(queued)

    def _send(self, queued: dict[str, bytes]) -> None:
        if queued:
            self._outputs.announce(list(map(Event.model_validate_json, queued.values())))
            self._replica.store.enqueue({}, list(queued))

    def _matching(self, alert: Alert) -> tuple[StateView, Flags, str]:
        """And the dashboard's page for them."""
        if alert.query:
            view, matching = self._searcher.matching(alert.query)
            return view, matching & ~view.ignored, f"search?{urlencode({'q': alert.query})}"
        view, wanted = StateView(self._replica), alert.cluster or ""
        catalogue = view.catalogue
        levels = (
            ("cluster", catalogue.clusters, view.owners),
            ("theme", catalogue.themes, view.themes),
        )
        for level, subjects, owners in levels:
            for index, subject in enumerate(subjects):
                is_named = (subject.name or "").casefold() == wanted.casefold()
                if is_named or subject.id == catalogue.retired.get(wanted, wanted):
                    return view, owners == index, f"{level}/{subject.id}"
        if view.model and alert.name not in self._missed:
            self._missed.add(alert.name)
            _log.warning(
                "alert '%s': no cluster or theme has the id or name '%s'", alert.name, wanted
            )
        return view, np.zeros(view.window.size, bool), ""

    def _event(self, alert: Alert, view: StateView, positions: Ints, page: str) -> Event:
        window, moment = view.window, view.window.times[positions[-1]]
        examples = [
            Example(id=window.ids[at], text=view.opening(at)) for at in positions[::-1][:EXAMPLES]
        ]
        raised = event("alert", alert.name, alert.name, 0, salt=int(1000 * moment)).at(moment)
        link = self._url and f"{self._url.rstrip('/')}/#/{page}"
        more = {"count": len(positions), "examples": examples, "link": link or None}
        return raised.model_copy(update=more | {"documents": window.first + int(positions[-1]) + 1})


def _episodes(
    alert: Alert, old: _Episodes, view: StateView, matching: Flags
) -> tuple[_Episodes, list[Ints]]:
    """And for each new one, the documents that raised it. An episode ends when the question has
    not held for `minutes`."""
    every, length = view.window.times, 60 * alert.minutes
    positions = np.flatnonzero(matching)
    positions = positions[np.argsort(every[positions], kind="stable")]
    times, spans, starts = every[positions], list(old.spans), list[Ints]()
    firsts = np.searchsorted(times, times - length, "right")
    holding = np.flatnonzero(np.arange(len(times)) - firsts + 1 >= alert.count)
    is_rising = alert.rise and (view.trends(matching - 1, 1)[0] or STEADY) > STEADY
    if alert.rise:
        holding = holding[-1:][:is_rising]
        if is_rising and old.is_rising and spans:
            spans[-1] = spans[-1][0], max(spans[-1][1], float(times[-1]))
    for run in np.split(holding, np.flatnonzero(np.diff(times[holding]) > length) + 1):
        if len(run):
            first, last = float(times[run[0]]), float(times[run[-1]])
            near = [
                span for span in spans if span[0] - length <= last and first <= span[1] + length
            ]
            starts += [positions[firsts[run[0]] : run[0] + 1]] * (not near)
            ends = [first, last, *(end for span in near for end in span)]
            spans = [span for span in spans if span not in near] + [(min(ends), max(ends))]
    oldest = every.min(initial=np.inf) - length
    return _Episodes(sorted(span for span in spans if span[1] >= oldest), is_rising), starts
