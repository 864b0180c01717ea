"""What one worker or call does to a state, corrections above all, holds for every other."""

import sqlite3
import threading
from contextlib import closing

import pytest

from cdc_stream import CdcError, StreamClusterer
from cdc_stream.errors import UnavailableError
from cdc_stream.service.counters.updater import CounterUpdater
from tests.servers.process import wait_for
from tests.support.command import cdc
from tests.support.texts import Writer, feed, read_rows, write


def labels(stream):
    return {cluster.id: cluster.label for cluster in stream.clusters()}


def test_a_visit_with_other_settings_does_not_end_reselection(state):
    writer = Writer()
    with StreamClusterer(state, clusters=5) as first:
        first.learn(writer.feed(600, range(5)))
        with StreamClusterer(state, clusters=2) as visitor:
            visited = visitor.learn(writer.feed(10, range(5)))[-1].model
        assert len(first.clusters()) == 2
        assert first.learn(writer.feed(1500, range(5)))[-1].model > visited + 1
        assert len(first.clusters()) == 5


def test_trimming_goes_on_after_another_process_held_the_lock(tmp_path, monkeypatch):
    path, connect = tmp_path / "state.db", sqlite3.connect
    monkeypatch.setattr("sqlite3.connect", lambda *a, **k: connect(*a, **k | {"timeout": 0.05}))
    step, refused = CounterUpdater._step, []

    def watched(*arguments):
        try:
            return step(*arguments)
        except UnavailableError as error:
            refused.append(error)
            raise

    monkeypatch.setattr(CounterUpdater, "_step", watched)
    with StreamClusterer(path, window=100) as stream, closing(sqlite3.connect(path)) as other:
        stream.learn(feed(50))
        other.execute("BEGIN IMMEDIATE")
        wait_for(lambda: refused, "a step of the counters to meet the lock", 20)
        other.rollback()
        stream.learn(feed(600, seed=1))
        query = "SELECT count(*) FROM cells WHERE hash = 'entries'"
        wait_for(lambda: other.execute(query).fetchone()[0] < 8, "the log to be trimmed", 20)


def test_every_rename_is_announced_with_an_id_of_its_own(state, tmp_path):
    events = tmp_path / "events.jsonl"
    command = ["run", write(tmp_path / "in.jsonl", feed(300)), "--state", state, "--events", events]
    cluster = cdc(*command).lines[-1]["cluster"]
    before = len(events.read_text().splitlines())
    with StreamClusterer(state) as stream:
        for name in ("Billing", "Refunds", "Billing"):
            stream.edit(cluster, name=name)
    write(tmp_path / "in.jsonl", feed(301))
    cdc(*command)
    later = read_rows(events)[before:]
    renames = [event for event in later if event["type"] == "cluster_relabelled"][:3]
    assert [event["label"] for event in renames] == ["Billing", "Refunds", "Billing"]
    assert len({event["id"] for event in renames}) == 3


def test_a_name_comes_back_with_its_subject():
    writer, words = Writer(focus=0.7), " ".join(Writer.keywords(0))
    with StreamClusterer(window=600, clusters=5) as stream:
        first = writer.feed(900, range(5))
        stream.learn(first)
        stream.edit(cluster := stream.tag([words])[0].cluster, name="Billing")
        stream.learn(writer.feed(2000, range(5, 10)))
        assert cluster not in labels(stream)
        stream.learn([{"text": f"{d['text']} {n}"} for n, d in enumerate(first * 3)])
        assert list(labels(stream).values()).count("Billing") == 1
        assert stream.tag([words])[0].label == "Billing"


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_names_come_back_when_their_clusters_are_made_again(tmp_path, method):
    def open_with(clusters):
        stream = StreamClusterer(tmp_path / "state.db", clusters=clusters, method=method)
        stream.learn(feed(1200) if not stream.clusters() else [""])
        return stream

    with open_with(5) as stream:
        for number, cluster in enumerate(labels(stream)):
            stream.edit(cluster, name=f"Name {number}")
        named = set(labels(stream).values())
    with open_with(2) as stream:
        assert len(labels(stream)) == 2
    with open_with(5) as stream:
        assert len(named & set(labels(stream).values())) >= (5 if method == "refined" else 3)


def test_a_rename_while_a_model_is_fitted_is_kept_and_so_is_the_model(state, monkeypatch):
    writer = Writer()
    with StreamClusterer(state, clusters=5) as stream, StreamClusterer(state) as editor:
        last = stream.learn(writer.feed(600, range(5)))[-1]
        method, fits, renamed = stream._replica.engine.method, [], threading.Event()
        fit = method.fit

        def edit_meanwhile(*arguments):
            fits.append(model := fit(*arguments))
            if not renamed.is_set():
                editor.edit(last.cluster, name="Billing")
                renamed.set()
            return model

        monkeypatch.setattr(method, "fit", edit_meanwhile)
        version = stream.learn(writer.feed(400, range(5)))[-1].model
        assert version == last.model + len(fits)
        assert labels(stream) == labels(editor)
        assert labels(stream)[last.cluster] == "Billing"


def test_a_correction_outlasts_the_log(state):
    with StreamClusterer(state, clusters=5, window=100) as stream:
        cluster = stream.learn(feed(300))[-1].cluster
        stream.edit(cluster, name="Billing", pinned=True)
        stream.learn(feed(1000, seed=1))
    with StreamClusterer(state) as stream:
        assert labels(stream)[cluster] == "Billing"


def test_a_learn_that_fails_keeps_the_text(monkeypatch):
    with StreamClusterer() as stream:
        stream.learn(["bright comet passes Jupiter"])
        with pytest.raises(CdcError, match="surrogate"):
            stream.learn([{"id": "\ud83d", "text": "another comet"}])
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr("cdc_stream.store.store.Store.append", lambda *_: bytes(2**62))
            stream.learn(["one more comet"])
        assert stream.search("comet").total == stream.search('"bright comet"').total == 1


def test_a_duplicate_is_found_once_its_original_has_left(state):
    def found(stream):
        folders = stream.search('"bright comet"').folders
        return [document.id for folder in folders for document in folder.documents]

    text = "bright comet passes Jupiter"
    with StreamClusterer(state, window=100) as stream:
        stream.learn([{"id": "first", "text": text}, *feed(60)])
        stream.learn([{"id": "copy", "text": text}, {"id": "another", "text": text}])
        assert found(stream) == ["first"]
        stream.learn(feed(60, seed=1))
        assert found(stream) == ["copy"]
    with StreamClusterer(state) as stream:
        assert found(stream) == ["copy"]
    cdc("check", "--state", state)
