"""The first model learns from what is waiting, and a strange batch is learnt before its answer."""

import pytest

from cdc_stream import StreamClusterer
from cdc_stream.service.pipeline import schedule
from tests.support.command import cdc
from tests.support.runs import run
from tests.support.texts import Writer, feed, jsonl, word, write


@pytest.mark.parametrize("piped", [False, True])
def test_every_id_of_a_file_is_in_the_closing_list_with_one_label(tmp_path, piped):
    documents, state = feed(3000, 20), tmp_path / "s.db"
    source = "-" if piped else write(tmp_path / "in.jsonl", documents)
    answers = cdc("run", source, "--state", state, stdin=jsonl(documents)).lines
    (clusters,) = cdc("clusters", "--state", state, "--json").lines
    assert {(a["cluster"], a["label"]) for a in answers} == {
        (c["id"], c["label"]) for c in clusters
    }


@pytest.mark.parametrize(("options", "first"), [({"warm_up": 700}, 700), ({"window": 400}, 400)])
def test_the_first_model_takes_what_was_asked_for_and_the_window_holds(options, first):
    result = run(feed(1500), **{"warm_up": 10_000} | options)
    assert result.events_of("cluster_created")[0]["documents"] == first
    assert len(result.answers) == 1500


def test_a_warm_up_of_long_documents_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr("cdc_stream.transport.records.Source.batch_bytes", 10_000)
    bounded = schedule.Schedule(warm_up_bytes=50_000)
    monkeypatch.setattr("cdc_stream.service.delivery.holding.SCHEDULE", bounded)
    documents = feed(1500)
    first = run(documents, warm_up=10_000).events_of("cluster_created")[0]["documents"]
    assert 49_000 < sum(len(document["text"]) for document in documents[:first]) < 60_000


@pytest.mark.parametrize("warm_up", [700, 10_000])
def test_a_warm_up_that_takes_many_reads_is_still_answered_by_one_model(monkeypatch, warm_up):
    monkeypatch.setattr("cdc_stream.transport.records.Source.batch_bytes", 10_000)
    documents = feed(1500)
    result, first = run(documents, warm_up=warm_up), min(warm_up, 1500)
    assert result.events_of("cluster_created")[0]["documents"] == first
    assert result.column("id") == [document["id"] for document in documents]
    assert set(result.column("model")[:first]) == {1}


def foreign(documents):
    return [" ".join(f"{word}o" for word in document["text"].split()) for document in documents]


def test_a_batch_in_another_language_is_learnt_before_it_is_answered():
    with StreamClusterer() as stream:
        known = {answer.cluster for answer in stream.learn(feed(3000))}
        answers = stream.learn(foreign(Writer(1).feed(100, range(2))))
    assert sum(answer.status == "unrecognized" for answer in answers) < 5
    assert sum(answer.cluster in known for answer in answers) < 10


def test_a_feed_of_noise_is_not_refitted_for_every_batch():
    numbers = iter(range(10**5, 10**6))
    with StreamClusterer(window=20_000) as stream:
        first = stream.learn(feed(6000))[-1].model
        for _ in range(30):
            noise = [" ".join(word(next(numbers)) for _ in range(12)) for _ in range(20)]
            last = stream.learn(noise)[-1].model
    assert last - first <= 4
