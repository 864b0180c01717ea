"""Each new or changed cluster and theme is named once, on a thread beside the worker."""

import logging
import time
from concurrent.futures import Future
from threading import Thread

from cdc_stream.clustering.corrections.edits import relabelled
from cdc_stream.clustering.naming.catalogue import Subject, Theme
from cdc_stream.clustering.naming.written import Written, words_of
from cdc_stream.errors import CdcError
from cdc_stream.service.naming.endpoint import SECONDS, LabelWriter
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.views.clusters import central
from cdc_stream.service.views.state import StateView
from cdc_stream.settings import Settings

KEYWORDS, EXAMPLES, THEME_EXAMPLES = 12, 5, 15
PUBLISH_SECONDS = 10
"""Labels are stored together, as each change of the model makes a reselection start again."""
RETRY_SECONDS = 30

_log = logging.getLogger(__name__)


class Namer:
    hastens = False

    def __init__(self, settings: Settings, replica: Replica) -> None:
        self._writer, self._replica = LabelWriter(settings), replica
        self._job: Future[dict[str, Written]] | None = None
        self._next_try = 0.0

    def do(self) -> None:
        if self._job and self._job.done():
            self._store()
        is_due = not self._job and time.monotonic() >= self._next_try and self._unnamed()
        if is_due and self._replica.lease(PUBLISH_SECONDS + SECONDS, "namer"):
            self._job = job = Future[dict[str, Written]]()
            Thread(target=self._ask, args=[job], name="namer", daemon=True).start()

    def finish(self) -> None:
        """Until all are named, or the endpoint fails."""
        self.do()
        while self._job:
            self._store()
            self.do()
        self._replica.lease(0, "namer")

    def _store(self) -> None:
        job, self._job = self._job, None
        if written := job and job.result():
            self._replica.amend(lambda model, moment: relabelled(model, written, moment))

    def _unnamed(self) -> list[Subject]:
        if (model := self._replica.engine.model) is None:
            return []
        subjects = (*model.catalogue.themes, *model.catalogue.clusters)
        return [s for s in subjects if not (s.name or s.dormant or s.id in model.written)]

    def _ask(self, job: Future[dict[str, Written]]) -> None:
        written, deadline = {}, time.monotonic() + PUBLISH_SECONDS
        try:
            view = StateView(self._replica)
            for subject in self._unnamed():
                keywords = [keyword.word for keyword in subject.keywords[:KEYWORDS]]
                label = self._writer.label(keywords, _examples(view, subject))
                written[subject.id] = Written(words_of(subject), label)
                if time.monotonic() > deadline:
                    break
        except CdcError as error:
            _log.warning("%s; keywords stay as labels meanwhile", error)
            self._next_try = time.monotonic() + RETRY_SECONDS
        finally:
            job.set_result(written)


def _examples(view: StateView, subject: Subject) -> list[str]:
    """A theme's are the labels of its clusters."""
    clusters = view.catalogue.clusters
    if isinstance(subject, Theme):
        own = sorted((c for c in clusters if c.theme == subject.id), key=lambda c: -c.size)
        return [cluster.label for cluster in own[:THEME_EXAMPLES]]
    index = next((n for n, cluster in enumerate(clusters) if cluster.id == subject.id), -2)
    positions = central(view, (view.owners == index).nonzero()[0])[:EXAMPLES]
    return [text for at in positions if (text := view.opening(at))]
