"""The one pipeline. Its callers differ only in when they learn, reselect and answer."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cdc_stream.answers import render, render_entry
from cdc_stream.arrays import PackedBytes
from cdc_stream.entry import Arrivals, Assignments, Documents, Passing
from cdc_stream.errors import CdcError
from cdc_stream.messages import Event
from cdc_stream.service.counters.volumes import tallies
from cdc_stream.service.pipeline.curator import Curator
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.pipeline.schedule import SCHEDULE, Pace
from cdc_stream.service.pipeline.stored import ModelReplica, StoredReplica
from cdc_stream.service.retrying import RetryingBackend
from cdc_stream.service.status import Status
from cdc_stream.service.threads import background
from cdc_stream.service.vectors.source import VectorSource
from cdc_stream.settings import Settings
from cdc_stream.store.backend import Backend
from cdc_stream.store.encoding import compress, encode_entry, kept_texts
from cdc_stream.store.manifest import Manifest, join_state, read_state
from cdc_stream.store.records import Commit, Ticket
from cdc_stream.store.store import Store

UNBOUNDED = 2**62
LARGE_BATCH = 400
"""From this size, it pays to find clusters on one thread while another finds stories."""


@dataclass(frozen=True)
class Learnt:
    """Documents that are in the window, and have yet to be answered and committed."""

    entry: Arrivals
    extras: list[bytes] | None
    texts: Future[bytes] | None
    assignments: Future[Assignments] | None


@dataclass(frozen=True)
class Answers:
    rendered: Callable[[], PackedBytes] = lambda: PackedBytes.of([])
    events: Sequence[Event] = ()

    @cached_property
    def lines(self) -> PackedBytes:
        """Made by the thread that first needs them."""
        return self.rendered()


class Keeping(NamedTuple):
    """What delivery has checked and stored in the same write as an entry."""

    owners: Mapping[str, str] = {}
    outbox: Mapping[str, bytes] = {}
    positions: Mapping[str, bytes] = {}


type Keeper = Callable[[Answers], Keeping] | Keeping


class Pipeline[Kept: Replica]:
    def __init__(
        self, replica: Kept, status: Status, *, keeps_text: bool = False, logs: bool = True
    ) -> None:
        self.replica, self.status, self._keeps_text = replica, status, keeps_text
        self.curator = Curator(replica, status)
        self._stored: StoredReplica | None = None
        if logs and isinstance(replica, StoredReplica):
            self._stored = replica
        self._helper = background("helper", 2)
        self._last_batch = time.monotonic()

    def process(
        self,
        documents: Documents,
        pace: Pace,
        keeper: Keeper | None = None,
        passing: Passing | None = None,
    ) -> Answers:
        """Learn from a batch of a stream, and answer it. Models are reselected when due."""
        self.catch_up(pace)
        if not documents.ids and not passing:
            return Answers()
        now, engine = time.monotonic(), self.replica.engine
        seconds, self._last_batch = None if pace.backlog else now - self._last_batch, now
        learnt = self.learn(documents, seconds, assigning=not self.curator.is_awaited)
        with self._all_or_nothing():
            if self.curator.is_awaited:
                self.curator.finish()
            is_enough = not pace.may_wait or engine.seen >= SCHEDULE.live_first_model
            if engine.model is None and is_enough:
                self.reselect(live=pace.live)
        return self.conclude(learnt, pace, keeper, passing)

    def conclude(
        self, learnt: Learnt, pace: Pace, keeper: Keeper | None, passing: Passing | None
    ) -> Answers:
        """The end of `process`: `answer`, by a new model if the present one knows too few."""
        with self._all_or_nothing():
            tags = self._assign(learnt)
            if self.curator.refits_for(tags, pace):
                tags = self.replica.engine.assign(learnt.entry.counts)
        return self.answer(learnt, keeper, tags, passing)

    def tokenize(self, documents: Documents) -> Documents:
        """What another thread can do for `process` ahead of time."""
        return self.replica.engine.tokenize(documents)

    def catch_up(self, pace: Pace) -> None:
        """With the other workers, and with the curator."""
        if stored := self._stored:  # with no log there are no others
            if stored.counters.failure:
                raise stored.counters.failure
            stored.sync()
        if not pace.continued:
            self.curator.turn(pace)

    def learn(
        self, documents: Documents, seconds: float | None = None, *, assigning: bool = False
    ) -> Learnt:
        """If the present model will answer them, `assigning` lets it start meanwhile."""
        replica, words = self.replica, documents.words
        texts = kept_texts(words) if self._keeps_text and replica.with_texts else []
        packed = assignments = None
        if self._keeps_text:
            packed = self._helper.submit(lambda: compress(texts or kept_texts(words)))
        with self._all_or_nothing():
            prepared = replica.prepare(documents)
            if assigning and replica.engine.model and words.size >= LARGE_BATCH:
                assignments = self._helper.submit(replica.engine.assign, prepared.counts)
            entry = replica.learn(prepared, texts, seconds)
        return Learnt(entry, documents.extras, packed, assignments)

    def reselect(self, *, settled: bool = False, live: bool = False) -> None:
        """At once. A `settled` model treats the window as a corpus, not as a stream."""
        self.curator.reselect(settled=settled, live=live)

    def answer(
        self,
        learnt: Learnt,
        keeper: Keeper | None = None,
        tags: Assignments | None = None,
        passing: Passing | None = None,
        *,
        settled: bool = False,
    ) -> Answers:
        """Tag with the present model, and commit. A `settled` answer names the story that its
        own has since been merged into."""
        entry, engine = learnt.entry, self.replica.engine
        with self._all_or_nothing():
            tags = tags or self._assign(learnt)
            entry = self.replica.answer(entry, tags)
            shown = replace(entry, stories=engine.stories_now(entry)) if settled else entry
            lines = partial(render_entry, shown, learnt.extras)
            if passing:
                others = passing.documents
                said = self._tags(others)
                counted = tallies(others.times, others.facets, said, engine.model, ~passing.known)
                entry = replace(entry, passed=counted)
                stories = engine.stories_of(others.ids) if passing.known.any() else None
                more = render(others.ids, said, stories, extras=others.extras)
                lines = partial(PackedBytes.stack([lines(), more]).take, passing.order)
            answers = Answers(lines, entry.news)
            if self._stored:
                ticket = Ticket.issue(entry.size, int(entry.text_bytes.sum()))
                texts = learnt.texts.result() if learnt.texts else None
                kept = keeper(answers) if callable(keeper) else keeper or Keeping()
                self._stored.commit(entry, Commit(ticket, encode_entry(entry), texts, *kept))
        self.status.count(tags)
        return answers

    def tag(self, documents: Documents, *, known: bool = False) -> PackedBytes:
        """Answers with nothing learnt. Only a `known` document of the window has its story."""
        stories = self.replica.engine.stories_of(documents.ids) if known else None
        return self._rendering(documents, stories)()

    def close(self) -> None:
        self.curator.close()
        self._helper.shutdown()
        if self._stored:
            self._stored.counters.close()

    def _rendering(
        self, documents: Documents, stories: np.ndarray | None = None
    ) -> Callable[[], PackedBytes]:
        tags = self._tags(documents)
        return partial(render, documents.ids, tags, stories, extras=documents.extras)

    def _tags(self, documents: Documents) -> Assignments:
        assignments = self.replica.engine.assign(self.replica.count(documents))
        self.status.count(assignments)
        return assignments

    def _assign(self, learnt: Learnt) -> Assignments:
        started, engine = learnt.assignments, self.replica.engine
        return started.result() if started else engine.assign(learnt.entry.counts)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            if self._stored:
                self._stored.invalidate()
            raise


class TaggingPipeline(Pipeline[StoredReplica]):
    """It answers from a state's current model, and writes nothing to the state."""

    def __init__(self, backend: Backend, status: Status) -> None:
        direct, manifest = read_state(backend, writing=False)
        store = Store(RetryingBackend(direct.backend, status), direct.epoch)
        super().__init__(ModelReplica(store, manifest, with_texts=False, direct=direct), status)
        self.replica.sync()
        if self.replica.engine.model is None:
            raise CdcError(f"the state in {backend.name} has no model yet: give it to batch or run")

    def process(
        self,
        documents: Documents,
        pace: Pace,
        keeper: Keeper | None = None,
        passing: Passing | None = None,
    ) -> Answers:
        self.catch_up(pace)
        if not documents.ids:
            return Answers()
        return Answers(self._rendering(documents))

    def tokenize(self, documents: Documents) -> Documents:
        return documents

    def catch_up(self, pace: Pace) -> None:
        """The log only tells the feed's language and noise, so it is read once for each model."""
        if self.replica.store.head().change != self.replica.engine.change:
            self.replica.sync()

    def close(self) -> None:
        """It has started no thread."""


def corpus_pipeline(settings: Settings, status: Status) -> Pipeline[Replica]:
    """With no store, and a window that holds every document."""
    sizes = {"window": UNBOUNDED, "window_bytes": UNBOUNDED}
    engine = Manifest.of(settings).model_copy(update=sizes).new_engine()
    engine.seeds()  # a bad topic is refused now, not at the first model
    engine.announces = False
    vectors = VectorSource(settings.encoder_name)
    vectors.prepare()
    shows_text = bool(settings.namer) and settings.store_text == "full"
    return Pipeline(Replica(engine, vectors, with_texts=shows_text), status, keeps_text=shows_text)


def stored_pipeline(
    backend: Backend,
    settings: Settings,
    status: Status,
    *,
    with_texts: bool = False,
    waits: bool = False,
    group: str | None = None,
    for_corpus: bool = False,
    is_read: bool = True,
) -> Pipeline[StoredReplica]:
    """Join the state as a writer. One that `waits` sits an outage out, rather than fail. One
    `for_corpus` holds every document in memory, while the state keeps only its window.
    Unless the state `is_read` later or by others, it takes only the models."""
    wanted = Manifest.of(settings, group).model_copy(update={"from_batch": for_corpus})
    wanted.new_engine().seeds()  # a bad topic is refused before the state is changed
    vectors = VectorSource(wanted.encoder, backend)
    vectors.prepare()  # and so is a bad encoder
    direct, manifest = join_state(backend, wanted)
    store = Store(RetryingBackend(backend, status), direct.epoch) if waits else direct
    replica = StoredReplica(store, manifest, with_texts=with_texts, direct=direct)
    replica.vectors, vectors.backend = vectors, store.backend
    replica.sync()
    if for_corpus:
        replica.engine.window.max_documents = replica.engine.window.max_bytes = UNBOUNDED
    if logs := is_read or replica.engine.method.reads_counters:
        replica.counters.start()
    keeps_text = settings.store_text == "full" and (backend.durable or with_texts)
    replica.engine.announces = logs or bool(settings.events or settings.notify)
    return Pipeline(replica, status, keeps_text=keeps_text, logs=logs)
