"""Resuming, trimming, checking and moving a state."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
import zstandard

from cdc_stream import StreamClusterer
from cdc_stream.store.backend import TermDeltas, Write
from cdc_stream.store.manifest import read_state
from tests.support.command import cdc, refusal
from tests.support.forked import crash
from tests.support.runs import run
from tests.support.state import logged_ids, opened
from tests.support.texts import Writer, feed, jsonl, write


def test_a_restart_resumes_the_file_with_the_same_ids(state, tmp_path):
    documents, source = feed(1500), tmp_path / "in.jsonl"
    before = run(write(source, documents[:1000]), state=state, clusters=5)
    after = run(write(source, documents), state=state, clusters=5)
    assert after.column("id") == [document["id"] for document in documents[1000:]]
    assert set(after.column("cluster")) - {None} == {cluster.id for cluster in before.clusters}
    assert set(after.column("story")) & set(before.column("story"))
    assert run(source, state=state, clusters=5).answers == []


def test_a_file_that_changed_is_a_new_source(state, tmp_path):
    run(write(tmp_path / "in.jsonl", feed(50)), state=state)
    assert len(run(write(tmp_path / "in.jsonl", feed(60, seed=1)), state=state).answers) == 60


@pytest.mark.parametrize("step", ["append", "write_file", "clear_outbox"])
def test_a_crash_loses_no_answer_and_a_torn_line_is_mended(tmp_path, step):
    documents, out, state = feed(600), tmp_path / "out.jsonl", tmp_path / "state.db"
    command = ["run", write(tmp_path / "in.jsonl", documents), "--out", out, "--state", state]
    command += ["--warm-up", 200]
    crash(tmp_path / "trap", step, *command, passes=3)
    out.write_bytes(out.read_bytes() + b'{"id":"torn')
    cdc(*command)
    distinct = dict.fromkeys(out.read_text().splitlines())
    ids = [document["id"] for document in documents]
    assert [json.loads(line)["id"] for line in distinct] == ids == logged_ids(state)


def test_the_counters_are_those_of_the_trimmed_log(state):
    documents = feed(3000)
    assert len(run(documents, state=state, window=500).engine.window) == 500
    with opened(state) as backend:
        counters = read_state(backend)[0].counters()
    assert 500 <= counters.span.documents < 700
    kept = [document["text"].split() for document in documents[-counters.span.documents :]]
    assert counters.tf == Counter(word for words in kept for word in words)
    assert counters.df == Counter(word for words in kept for word in set(words))


def test_the_window_has_a_limit_in_bytes():
    documents = feed(1000)
    held = len(run(documents, window_bytes=20_000).engine.window)
    sizes = [len(document["text"]) for document in documents]
    assert sum(sizes[-held:]) <= 20_000 < sum(sizes[-held - 1 :])


def test_check_finds_and_repairs_wrong_counters(state):
    run(feed(300), state=state)
    with opened(state) as backend:
        backend.write(Write(deltas=TermDeltas(["babak", "stray"], [1, 1], [0, 4])))
    assert cdc("check", "--state", state, "--json", code=1).lines[0]["wrong"] == 2
    cdc("check", "--state", state, "--repair")
    assert cdc("check", "--state", state, "--json").lines[0]["wrong"] == 0


def test_a_new_count_or_method_forces_a_reselection(state):
    run(feed(600), state=state, clusters=5)
    assert len(run(feed(10, seed=1), state=state, clusters=2).clusters) == 2
    assert run(feed(10, seed=2), state=state, method="paper").engine.model.recipe.method == "paper"


def test_a_reader_whose_entries_were_trimmed_rebuilds_from_the_log(state):
    with StreamClusterer(state, window=100) as reader:
        reader.learn(["comet nucleus outgassing observed"])
        run(feed(1000), state=state, window=100)
        assert reader.search("comet").total == 0
        assert sum(cluster.size for cluster in reader.clusters()) in range(95, 101)


def test_two_workers_share_duplicates_and_stories(state):
    text = "volcano erupts near coastal village, residents evacuated overnight"
    with StreamClusterer(state) as one, StreamClusterer(state) as other:
        first = one.learn([{"id": "a", "text": text}])[0]
        copy, sequel = other.learn([text.upper(), f"{text} by ferry"])
    assert copy.duplicate_of == "a"
    assert copy.story == sequel.story == first.story


def test_export_and_import_carry_a_state_between_the_stores(redis, tmp_path):
    def view(state):
        commands = (["clusters"], ["search", Writer.keywords(1)[0]], ["check"])
        return [cdc(*command, "--state", state, "--json").lines for command in commands]

    run(feed(600), state=str(tmp_path / "first.db"))
    cdc("import", tmp_path / "first.db", "--state", redis.url)
    cdc("export", tmp_path / "second.db", "--state", redis.url)
    assert view(tmp_path / "first.db") == view(redis.url) == view(tmp_path / "second.db")
    assert "already holds" in refusal("import", tmp_path / "first.db", "--state", redis.url)


def test_store_text_none_keeps_text_out_of_the_store(tmp_path):
    sentence = b"meet at the old mill"
    for name, is_stored in (("full", True), ("none", False)):
        state = tmp_path / f"{name}.db"
        cdc("run", "-", "--state", state, "--store-text", name, stdin=jsonl([sentence.decode()]))
        with closing(sqlite3.connect(state)) as database:
            values = [value for (value,) in database.execute("SELECT value FROM cells")]
        values += [zstandard.decompress(v) for v in values if v.startswith(zstandard.FRAME_HEADER)]
        assert any(sentence in value for value in values) == is_stored


def test_another_programs_file_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as database:
        database.execute("CREATE TABLE accounts (name)")
    for path in (tmp_path / "theirs.db", write(tmp_path / "notes.jsonl", feed(50))):
        before = path.read_bytes()
        assert "database" in refusal("run", "-", "--state", path)
        assert path.read_bytes() == before
