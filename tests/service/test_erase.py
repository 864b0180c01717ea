"""After an erasure, nothing that only its documents had is in the state or in any worker."""

import threading

import pytest

from cdc_stream import CdcError, StreamClusterer
from cdc_stream.service.counters.check import recount
from tests.support.command import cdc
from tests.support.erasure import SECRET, WORDS, traces
from tests.support.forked import crash
from tests.support.runs import run
from tests.support.texts import Writer, feed, word, write


def wrong_counters(stream):
    stream._replica.counters.flush()
    return recount(stream._replica.store).errors.terms


@pytest.mark.parametrize("store_text", ["full", "none"])
def test_a_document_leaves_the_state_and_every_worker(state, store_text):
    options = {"facets": "customer", "store_text": store_text, "clusters": 4}
    # With so few documents, its words make a cluster's label.
    answer = run([SECRET, *feed(20, 2)[:2]], state=state, **options).answers[0]
    assert WORDS.search(answer["label"].encode())
    with StreamClusterer(state, **options) as one, StreamClusterer(state, **options) as other:
        one.edit(answer["cluster"], pinned=True)
        one.learn([*["the planet Venus"] * 2, *feed(20, 2)[2:]])
        one.learn(feed(300, 2, seed=1))
        assert other.search("numbat").total == 1
        assert len(traces(state)) >= 6

        erased = one.erase([SECRET["id"], "unknown"])
        assert (erased.documents, erased.not_found) == ([SECRET["id"]], ["unknown"])
        assert traces(state) == set()
        for stream in one, other:
            assert stream.search("numbat").total == 0
            shown = repr((stream.clusters(), stream.themes(), stream.stories(), stream.documents()))
            assert not WORDS.search((shown + stream.report()).encode())
            assert sum(row["documents"] for row in stream.counts()) == 322
        assert stream.search("planet").total == 1
        other.learn(feed(1000, 2, seed=2))
        assert wrong_counters(one) == []
    assert traces(state) == set()
    cdc("check", "--state", state)


@pytest.mark.parametrize("name", ["Quokka Bandicoot", "Quokka complaint"])
def test_words_that_a_label_had_as_a_phrase_leave_too(state, name):
    private = [
        {"id": f"p{n}", "text": f"{name} {word(9000 + n)} {word(9100 + n % 8)}"} for n in range(40)
    ]
    run([*feed(400, 4), *private, {"text": "a complaint"}], state=state, batch=True)
    with StreamClusterer(state) as stream:
        (cluster,) = [own for own in stream.clusters() if name in own.label]
        stream.edit(cluster.id, split=True)
        stream.erase([document["id"] for document in private])
        assert traces(state) == set()
        assert not WORDS.search(repr((stream.edit(undo=True), stream.themes())).encode())


def test_its_copies_stay_and_no_longer_name_it():
    with StreamClusterer() as stream:
        stream.learn([*feed(50), SECRET, SECRET | {"id": "copy"}])
        assert stream.erase(SECRET["id"]).copies == ["copy"]
        assert stream.search("numbat").total == 1
        assert stream.learn([SECRET["text"]])[0].duplicate_of == "copy"


def test_a_facet_reaches_what_has_left_the_window(state):
    with StreamClusterer(state, window=200, facets="customer") as stream:
        stream.learn([SECRET, *feed(900), SECRET | {"id": "quokka-8"}, *feed(230, seed=1)])
    with StreamClusterer(state) as stream:
        with pytest.raises(CdcError, match="name the documents"):
            stream.erase()
        with pytest.raises(CdcError, match="was not stored"):
            stream.erase(where="costumer=bandicoot")
        erased = stream.erase(where="customer=bandicoot")
        assert (erased.documents, erased.counted) == (["quokka-8"], 1)
        assert sum(row["documents"] for row in stream.counts()) == 1130
    assert traces(state) == set()


def test_an_unsent_answer_is_dropped_and_its_record_not_learnt_again(tmp_path):
    state, documents = tmp_path / "s.db", [*feed(50), SECRET, *feed(100)[50:]]
    command = ["run", write(tmp_path / "in.jsonl", documents), "--state", state, "--keep", "all"]
    crash(tmp_path / "trap", "write_file", *command)
    assert "Out of reach" in cdc("erase", SECRET["id"], "--state", state).out
    assert traces(state) == set()
    assert [answer["id"] for answer in cdc(*command).lines] == [d["id"] for d in feed(100)]
    assert traces(state) == set()
    cdc("erase", SECRET["id"], "--state", state, code=1)


def test_erasing_beside_a_busy_worker_keeps_the_counters_right(state):
    writer, done = Writer(), threading.Event()
    with StreamClusterer(state, window=2000) as busy, StreamClusterer(state) as other:

        def work():
            while not done.wait(0.01):
                busy.learn(writer.feed(20, range(5)))

        thread = threading.Thread(target=work)
        thread.start()
        try:
            for _ in range(5):
                busy.learn([SECRET])
                assert other.erase(SECRET["id"]).documents == [SECRET["id"]]
        finally:
            done.set()
            thread.join()
        assert wrong_counters(busy) == []
        assert busy.search("numbat").total == 0
    assert traces(state) == set()
