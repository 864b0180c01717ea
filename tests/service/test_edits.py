"""Merges, splits, moves and ignored clusters take effect at once, hold, and can be undone."""

import json
from collections import Counter

import pytest

from cdc_stream import CdcError, StreamClusterer
from cdc_stream.service.views.state import StateView
from cdc_stream.service.views.timelines import cluster_timeline
from cdc_stream.store.encoding import encode
from tests.support.command import Service, cdc, refusal
from tests.support.texts import Writer, feed, write


def tags(stream, documents):
    return [answer.cluster for answer in stream.tag(documents)]


def home(stream, subject):
    """The cluster that most new documents on a subject get, and their share."""
    found = Counter(tags(stream, Writer(99, focus=0.6).feed(200, [subject])))
    cluster, count = found.most_common(1)[0]
    return cluster, count / 200


def homes(stream, count):
    return [home(stream, subject)[0] for subject in range(count)]


def sizes(stream):
    return {cluster.id: cluster.size for cluster in stream.clusters()}


def shown(stream):
    themes = stream.themes()
    return [
        (t.id, t.label, [(c.id, c.label, c.size, c.pinned) for c in t.clusters]) for t in themes
    ]


def joined(writer, count, subjects):
    """Subjects 0 and 1 share half of their words, so that a model may take them for one."""
    documents = writer.feed(count, subjects)
    for document in documents:
        document["text"] += f" {writer.text(20 if document['label'] < 2 else document['label'])}"
    return documents


@pytest.fixture
def stream():
    with StreamClusterer(clusters=5) as opened:
        opened.learn(feed(1000))
        opened.events()
        yield opened


@pytest.mark.parametrize("clusters", ["auto", 6])
def test_corrections_hold_through_reselections_a_restart_and_another_worker(state, clusters):
    writer = Writer(focus=0.6)
    first = writer.feed(1500, range(6))
    with StreamClusterer(state, clusters=clusters, window=4000) as one:
        one.learn(first)
        ids = homes(one, 6)
        one.edit(ids[0], merge=ids[1])
        (parts,) = [event.parts for event in one.edit(ids[2], split=True) if event.parts]
        moved = [document for document in first if document["label"] == 3][:10]
        one.edit(ids[4], take=[document["id"] for document in moved])
        one.edit(ids[5], ignored=True)
        before, version = tags(one, first), one.tag(["x"])[0].model
    with StreamClusterer(state) as one, StreamClusterer(state) as other:
        for worker in (one, other) * 2:
            worker.learn(writer.feed(5000, range(6)))
        assert one.tag(["x"])[0].model > version + 4
        after = tags(one, first)
        assert after == tags(other, first)
        for subject in (0, 1):
            assert home(one, subject) == (ids[0], pytest.approx(1, abs=0.1))
        assert ids[1] not in sizes(one)
        for part in parts:
            own = Counter(new for old, new in zip(before, after, strict=True) if old == part)
            assert own[part] > 0.6 * own.total()
        assert tags(other, moved) == [ids[4]] * 10
        assert other.learn([writer.text(5) + " " + writer.text(5)])[0].status == "ignored"
        assert not any(cluster.pinned for cluster in one.clusters())

        for _ in range(4):
            other.edit(undo=True)
        for _ in range(2):
            assert len(set(homes(one, 6))) == 6
            assert all(home(one, subject)[1] > 0.85 for subject in range(6))
            one.learn(writer.feed(4000, range(6)))
    cdc("check", "--state", state)


def test_a_merge_changes_no_other_answer(stream):
    (a, b, *_), documents = homes(stream, 5), feed(300, seed=1)
    before, old = stream.tag(documents), sizes(stream)
    events = stream.edit(a, merge=b)
    assert ("cluster_merged", b, a) in [(e.type, e.subject, e.successor) for e in events]
    assert stream.events() == events
    old[a] += old.pop(b)
    assert sizes(stream) == old
    for was, now in zip(before, stream.tag(documents), strict=True):
        assert now.cluster == (a if was.cluster == b else was.cluster)
        assert was.confidence <= now.confidence <= 1
        named = [now.cluster, *(other.cluster for other in now.alternatives)]
        assert b not in named
        assert len(set(named)) == len(named)


def test_a_split_finds_two_subjects_and_costs_no_other_cluster_its_place():
    writer = Writer(focus=0.6)
    with StreamClusterer(clusters=4) as stream:
        stream.learn(joined(writer, 1500, range(5)))
        probes = [joined(writer, 100, [subject]) for subject in range(5)]

        def found():
            return [Counter(tags(stream, own)).most_common(1)[0][0] for own in probes]

        whole = found()[0]
        assert found()[1] == whole
        (parts,) = [event.parts for event in stream.edit(whole, split=True) if event.parts]
        assert set(found()[:2]) == set(parts) > {whole}
        before = found()
        stream.learn(joined(writer, 5000, range(5)))
        assert found() == before


def test_documents_like_the_moved_ones_follow_and_others_do_not():
    writer = Writer(focus=0.6)
    with StreamClusterer(clusters=4) as stream:
        stream.learn(first := joined(writer, 1500, range(5)))
        target, probes = home(stream, 4)[0], [joined(writer, 100, [n]) for n in (0, 1)]
        stream.edit(target, take=[d["id"] for d in first if d["label"] == 1][:10])
        for _ in range(2):
            stayed, followed = (tags(stream, own).count(target) for own in probes)
            assert stayed <= 5
            assert followed >= 30
            stream.learn(joined(writer, 4000, range(5)))


def test_a_document_of_unknown_words_can_be_moved_and_none_of_it_is_stored(stream):
    document, (a, b, *_) = {"id": "ticket-7", "text": "violin cello"}, homes(stream, 5)
    assert stream.learn([document])[0].status == "unrecognized"
    for cluster in (a, b):
        stream.edit(cluster, take="ticket-7")
        assert tags(stream, [document, "violin harp"]) == [cluster, None]
    stored = encode(stream._replica.engine.model)
    assert b"violin" not in stored
    assert b"ticket-7" not in stored


def test_undo_goes_back_step_by_step(stream):
    (a, b, c, d, _), documents = homes(stream, 5), feed(300, seed=1)
    edits = [
        (a, {"merge": b}),
        (c, {"merge": b, "name": "All three"}),
        (c, {"split": True}),
        (d, {"split": True}),
        (d, {"take": ["d1", "d2", "d3"], "pinned": True}),
        (stream.themes()[0].id, {"name": "Overview"}),
        (a, {"ignored": True}),
        (a, {"ignored": False}),
    ]

    def look():
        return shown(stream), [(answer.status, answer.cluster) for answer in stream.tag(documents)]

    looks = []
    for subject, change in edits:
        looks.append(look())
        assert stream.edit(subject, **change)
        assert look() != looks[-1]
    while looks:
        assert stream.edit(undo=True)
        assert look() == looks.pop()
    events = stream.events()
    assert len({event.id for event in events}) == len(events)
    with pytest.raises(CdcError, match="no correction to undo"):
        stream.edit(undo=True)


def test_a_theme_keeps_its_name(stream):
    theme = stream.tag([" ".join(Writer.keywords(0))])[0].theme
    (event,) = stream.edit(theme, name="Billing")
    assert (event.type, event.level, event.label) == ("cluster_relabelled", "theme", "Billing")
    stream.learn(feed(4000, seed=1))
    assert stream.tag([" ".join(Writer.keywords(0))])[0].theme_label == "Billing"
    stream.edit(undo=True)
    assert "Billing" not in [theme.label for theme in stream.themes()]


def test_counts_beyond_the_window_follow_a_merge_and_its_undo():
    def counts():
        timeline = cluster_timeline(StateView(stream._replica), stream._replica.store)
        return {series.id: sum(filter(None, series.counts)) for series in timeline.series}

    with StreamClusterer(clusters=5, window=600) as stream:
        stream.learn(feed(3000))
        stream._replica.counters.flush()
        (a, b, *_), before = homes(stream, 5), counts()
        assert before[b] > 2 * sizes(stream)[b]
        stream.edit(a, merge=b)
        assert (counts()[a], b in counts()) == (before[a] + before[b], False)
        stream.edit(undo=True)
        assert counts() == before


@pytest.mark.parametrize("ignored", [False, True])
def test_a_flood_in_an_ignored_cluster_is_no_news(ignored):
    writer = Writer(focus=0.7)
    with StreamClusterer(clusters=5) as stream:
        stream.learn(writer.feed(4000, range(5)))
        stream.edit(spam := home(stream, 0)[0], ignored=ignored)
        stream.events()
        words = " ".join(Writer.keywords(0))
        flood = [{"text": f"{words} casino jackpot bonus {writer.text(0)}"} for _ in range(60)]
        mixed = zip(flood, writer.feed(60, range(1, 5)), strict=True)
        answers = stream.learn([document for pair in mixed for document in pair])[::2]
        assert {(a.status, a.cluster) for a in answers} == {
            ("ignored" if ignored else "assigned", spam)
        }
        news = [e for e in stream.events() if e.type in ("story_trending", "word_emerging")]
        assert bool(news) != ignored
        stream.learn(writer.feed(300, [0]))
        trends = {cluster.id: cluster.trend for cluster in stream.clusters()}
        if ignored:
            assert trends.pop(spam) is None
            assert set(trends.values()) == {theme.trend for theme in stream.themes()} == {1}
            assert not any(story.trending for story in stream.stories())
        else:
            assert trends[spam] > 1


def test_a_merge_while_a_model_is_fitted_is_kept(state, monkeypatch):
    with StreamClusterer(state, clusters=5) as stream, StreamClusterer(state) as editor:
        stream.learn(feed(600))
        (a, b, *_), method = homes(stream, 5), stream._replica.engine.method
        fit, waiting = method.fit, [b]

        def edit_meanwhile(*arguments):
            if waiting:
                editor.edit(a, merge=waiting.pop())
            return fit(*arguments)

        monkeypatch.setattr(method, "fit", edit_meanwhile)
        stream.learn(feed(1000, seed=1))
        assert homes(stream, 2) == homes(editor, 2) == [a, a]


def test_an_edit_that_cannot_be_made_changes_nothing(stream):
    stream.learn([{"id": "blank", "text": "the"}])
    (a, b, *_), theme, before = homes(stream, 5), stream.themes()[0].id, shown(stream)
    for subject, change, cause in [
        (a, {"merge": a}, "the same cluster"),
        (a, {"merge": "c0"}, "c0 is not known"),
        (a, {"merge": theme}, "is a theme"),
        (theme, {"split": True}, "is a theme"),
        (a, {"merge": b, "take": ["d1", "absent"]}, "no document absent"),
        (a, {"take": "blank"}, "has no terms"),
        (a, {"merge": b, "split": True}, "of its own"),
        (a, {"undo": True}, "give no id"),
        (None, {"split": True}, "give the id"),
    ]:
        with pytest.raises(CdcError, match=cause):
            stream.edit(subject, **change)
    assert shown(stream) == before


def test_a_cluster_of_one_text_cannot_be_split():
    with StreamClusterer(clusters=2) as stream:
        cluster = stream.learn([f"{t} {n}" for t in ("comet ice", "oil price") for n in range(15)])
        with pytest.raises(CdcError, match="too few different documents"):
            stream.edit(cluster[0].cluster, split=True)


def test_the_command_and_the_api(tmp_path):
    state, events = tmp_path / "state.db", tmp_path / "events.jsonl"
    run = ["run", write(tmp_path / "in.jsonl", feed(600)), "--state", state, "--events", events]
    a, b, c, *_ = {line["cluster"]: 0 for line in cdc(*run, "--clusters", 5).lines}
    assert "--merge" in refusal("edit", a, "--state", state)
    assert b in cdc("edit", a, "--merge", b, "--take", "d1", "--take", "d2", "--state", state).out
    with Service("serve", "--state", state, "--http", "127.0.0.1:0") as service:
        client = service.client()
        assert client.get(f"/api/clusters/{b}").json()["id"] == a
        assert client.get("/api/documents/d2").json()["cluster"] == a
        detail = client.patch(f"/api/clusters/{c}", json={"ignored": True, "take": ["d2"]}).json()
        assert (detail["ignored"], detail["trend"]) == (True, None)
        assert client.get("/api/documents/d2").json()["now"]["status"] == "ignored"
        theme = client.patch(f"/api/themes/{detail['theme']}", json={"name": "Spam"}).json()
        assert theme["label"] == "Spam"
        assert client.patch(f"/api/themes/{c}", json={"name": "Spam"}).status_code == 404
        assert [client.post("/api/undo").status_code for _ in range(4)] == [200, 200, 200, 400]
        assert client.get(f"/api/clusters/{b}").json()["id"] == b
    write(tmp_path / "in.jsonl", feed(601))
    cdc(*run, "--clusters", 5)
    told = [(e["type"], e["subject"]) for e in map(json.loads, events.read_text().splitlines())]
    assert {("cluster_merged", b), ("cluster_edited", c), ("cluster_split", a)} <= set(told)
