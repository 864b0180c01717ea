"""Small entries are joined in the log, and nobody can tell."""

import numpy as np
import pytest

from cdc_stream import StreamClusterer
from cdc_stream.service.counters import compaction, updater
from cdc_stream.service.counters.check import recount
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.store import store as store_module
from cdc_stream.store.manifest import read_state
from tests.servers.process import wait_for
from tests.support.state import opened
from tests.support.texts import feed


@pytest.fixture(autouse=True)
def small_rounds(monkeypatch):
    monkeypatch.setattr(compaction, "ENTRIES", 25)


@pytest.fixture
def replicas(state):
    StreamClusterer(state).close()
    with opened(state) as backend:
        yield lambda: StoredReplica(*read_state(backend), with_texts=True)


def trickle(stream, documents):
    return [answer for document in documents for answer in stream.learn([document])]


def documents(count):
    made = [
        {**d, "channel": f"c{n % 3}", "timestamp": 1e9 + n} for n, d in enumerate(feed(count, 4))
    ]
    return [{**d, "text": made[n - 7]["text"]} if n % 20 == 19 else d for n, d in enumerate(made)]


def picture(replica):
    replica.sync()
    engine = replica.engine
    window, rows = engine.window, engine.window.rows()
    names = "ids times facets answered tags story_slots unlearnt fingerprints originals figures"
    names = [*names.split(), "reversals"]
    return {name: getattr(window, name).values.tolist() for name in names} | {
        "first": window.first,
        "terms": window.lexicon.terms[rows.terms].tolist(),
        "tf": rows.values.tolist(),
        "stories": engine.stories.references(window.story_slots.values).tolist(),
        "clock": engine.stories.clock,
        "texts": list(replica.snapshot().window.texts),
        "events": list(engine.events),
    }


def entries(store):
    return len(store.backend.read({"entries": None})["entries"])


def test_every_worker_reads_the_same_whether_it_was_ahead_behind_or_half_way(
    state, replicas, monkeypatch
):
    monkeypatch.setattr(updater, "READ_SECONDS", 600)
    made = documents(300)
    with StreamClusterer(state, clusters=4, facets="channel") as stream:
        behind, half_way, ahead = replicas(), replicas(), replicas()
        answers = trickle(stream, made[:110])
        half_way.sync()
        stream.edit(answers[-1].cluster, name="Mine")
        trickle(stream, made[110:])
        before = picture(ahead)
        assert entries(ahead.store) == 301
    assert entries(ahead.store) < 20
    for replica in behind, half_way, ahead, replicas():
        assert picture(replica) == before
    assert not recount(ahead.store).errors.terms


def test_a_live_log_is_compacted_trimmed_counted_and_erased_from(state, replicas, monkeypatch):
    monkeypatch.setattr(updater, "READ_SECONDS", 0.1)
    made = documents(500)
    made[420]["text"] += " zanzibar"
    vectors = np.random.default_rng(0).normal(size=(500, 8))
    with StreamClusterer(state, window=120) as stream:
        store = replicas().store
        for first in range(0, 500, 100):
            for number in range(first, first + 100):
                stream.learn([made[number]], vectors[[number]])
            wait_for(lambda end=first + 70: store.head().span.compacted > end, "a compaction")
        assert entries(store) < 40
        assert sum(row["documents"] for row in stream.counts()) == 500
        assert stream.erase([made[420]["id"]]).terms >= 1
        assert [d["id"] for d in stream.documents()] == [
            d["id"] for d in made[380:] if d is not made[420]
        ]
    assert not recount(store).errors.terms
    cells = store.backend.read({"places": None, "order": None, "df": None})
    assert len(cells["places"]) == len(cells["order"]) and "zanzibar" not in cells["df"]


def test_a_rebuild_goes_on_when_entries_ahead_of_it_are_joined(state, replicas, monkeypatch):
    monkeypatch.setattr(updater, "READ_SECONDS", 600)
    monkeypatch.setattr(store_module, "DOCUMENTS_PER_READ", 101)
    with StreamClusterer(state, clusters=4) as stream:
        stream.learn((made := documents(200))[:100])
        trickle(stream, made[100:])
        stream._replica.counters.flush()
        before, replica, sizes = picture(replicas()), replicas(), []

        def read(packed, texts, original=replica._read):
            original(packed, texts)
            sizes.append(replica.engine.seen)
            while compaction.compact(replica.store, 10**6):
                pass

        monkeypatch.setattr(replica, "_read", read)
        assert picture(replica) == before
    assert sizes == sorted(set(sizes)) and len(sizes) < 40
