"""What views show is what the current model says, and only what chance does not explain."""

import random
from collections import Counter

import numpy as np
import pytest

from cdc_stream import StreamClusterer
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.timelines import cluster_timeline
from cdc_stream.service.views.trends import STEADY, trends_of
from tests.support.texts import Writer, feed

START, WEEK = 1_700_000_000, 7 * 86400


def timed(documents, weeks=10):
    step = weeks * WEEK / len(documents)
    return [{**d, "timestamp": START + number * step} for number, d in enumerate(documents)]


def history(stream):
    return cluster_timeline(StateView(stream._replica), stream._replica.store)


@pytest.mark.parametrize("warm_up", [200, 10_000])
def test_sizes_are_those_of_tagging_the_window_afresh_and_a_shuffled_feed_shows_no_rise(warm_up):
    documents = timed(feed(6000, 30))
    with StreamClusterer(warm_up=warm_up, window=5000) as stream:
        stream.learn(documents)
        afresh = Counter(answer.cluster for answer in stream.tag(documents[1000:]))
        clusters = stream.clusters()
    assert {c.id: c.size for c in clusters} == {c.id: afresh[c.id] for c in clusters}
    assert {cluster.trend for cluster in clusters} == {STEADY}


@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled"])
def test_a_rise_goes_by_the_documents_own_times(order):
    writer = Writer()
    documents = timed(writer.feed(2700, range(8)) + writer.feed(300, [*range(8), 0, 0, 0, 0]))
    if order == "newest first":
        documents.reverse()
    elif order == "shuffled":
        random.Random(0).shuffle(documents)
    with StreamClusterer(clusters=8) as stream:
        stream.learn(documents)
        rising = [cluster.id for cluster in stream.clusters() if cluster.trend > STEADY]
        assert rising == [stream.tag([" ".join(Writer.keywords(0))])[0].cluster]


def test_chance_alone_almost_never_shows_a_trend():
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(80))
    feeds = (random.choice(80, 3000, p=shares) for _ in range(300))
    assert sum(set(trends_of(np.arange(3000.0), f, 80)) != {STEADY} for f in feeds) <= 3


def test_history_counts_each_document_once_and_is_unknown_before_a_cluster_was_found(tmp_path):
    writer = Writer()
    documents = timed(writer.feed(3000, range(4)) + writer.feed(3000, [*range(4), 7]), weeks=4)
    with StreamClusterer(tmp_path / "s.db", window=1000) as stream:
        stream.learn(documents[:3000])
        stream._replica.counters.flush()  # or a later model would tag those that have left
        stream.learn(documents[3000:])
        late = stream.tag([" ".join(Writer.keywords(7))])[0].cluster
        before = history(stream)
    with StreamClusterer(tmp_path / "s.db") as stream:
        after = history(stream)
    for timeline in before, after:
        assert sum(count or 0 for series in timeline.series for count in series.counts) == 6000
    (counts,) = [series.counts for series in after.series if series.id == late]
    assert set(counts[: len(counts) // 4]) == {None}
    assert min(counts[-5:-1]) > 0


def test_events_carry_the_documents_times_and_survive_a_restart(tmp_path):
    writer = Writer()
    documents = timed(writer.feed(3000, range(9)) + writer.feed(1000, [*range(9), 9, 9]))
    with StreamClusterer(tmp_path / "s.db") as stream:
        stream.learn(documents)
        events = stream.events()
    for event in events:
        assert event.time == pytest.approx(documents[event.documents - 1]["timestamp"], abs=1)
    of_documents = [e for e in events if e.type in ("word_emerging", "story_trending")]
    with StreamClusterer(tmp_path / "s.db") as stream:
        assert list(stream._replica.engine.events) == of_documents != []


def test_themes_hold_their_clusters_and_each_cluster_has_an_example_of_its_own():
    documents = feed(2000, 12)
    with StreamClusterer(warm_up=2000) as stream:
        answers = stream.learn(documents)
        themes, clusters = stream.themes(), stream.clusters()
        examples = stream.tag([cluster.example for cluster in clusters])
    assert {t.id: t.size for t in themes} == Counter(answer.theme for answer in answers)
    assert {(t.id, c.id) for t in themes for c in t.clusters} == {
        (a.theme, a.cluster) for a in answers
    }
    assert [answer.cluster for answer in examples] == [cluster.id for cluster in clusters]
