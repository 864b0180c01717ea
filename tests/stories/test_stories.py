import numpy as np
import pytest

from cdc_stream.entry import Documents
from cdc_stream.store.encoding import decode_entry, encode_entry
from cdc_stream.stories.table import story_ids
from cdc_stream.text.scan import scan
from tests.support.runs import new_engine, nmi, run
from tests.support.texts import Writer, feed, word

QUAKE = "earthquake shakes harbour city, buildings collapse"


def decide(engine, texts):
    entry = engine.decide(Documents(texts, scan(texts), np.zeros(len(texts))))
    return decode_entry(encode_entry(entry))


def stories(entry):
    return [f"s{row.tobytes().decode()}" for row in story_ids(entry.stories).data.reshape(-1, 24)]


def test_an_event_has_its_id_from_its_first_document_and_trends():
    documents = feed(6000)
    for number in range(30):
        documents.insert(5000 + 10 * number, {"id": "quake", "text": f"{QUAKE} {word(number)}"})
    result = run(documents)
    (story,) = {answer["story"] for answer in result.answers if answer["id"] == "quake"}
    assert result.column("story").count(story) == 30
    (trend,) = [event for event in result.events_of("story_trending") if event["subject"] == story]
    assert 5000 < trend["documents"] < 5150
    assert set(trend["label"].split(", ")) <= set(QUAKE.replace(",", "").split())


def test_events_that_come_in_bursts_are_told_apart():
    writer = Writer(length=10, focus=0.7)
    documents = [d for first in range(5, 100) for d in writer.feed(40, range(first, first + 4))]
    assert nmi(documents, run(documents).answers, "story") > 0.85


def test_a_story_ages_out_with_the_window():
    def is_remembered(window):
        ids = run([QUAKE, *feed(1000), f"{QUAKE} again today"], window=window).column("story")
        return ids[0] == ids[-1]

    assert is_remembered(2000)
    assert not is_remembered(200)


def test_twins_from_two_workers_merge_and_the_older_id_wins():
    one, other = new_engine(), new_engine()
    older = decide(one, [f"{QUAKE} overnight"])
    younger = decide(other, ["violin recital", f"{QUAKE} downtown"])
    one.apply(younger)
    other.apply(older)
    merging = decide(other, [f"{QUAKE} rescue"])
    one.apply(merging)
    (event,) = merging.events
    assert event.type == "story_merged"
    assert (event.subject, event.successor) == (stories(younger)[1], stories(older)[0])
    assert stories(merging) == stories(decide(one, [f"{QUAKE} downtown aid"])) == stories(older)


@pytest.mark.parametrize("window", [100_000, 500])
def test_an_engine_that_applied_the_log_decides_as_the_one_that_wrote_it(window):
    writer = Writer(length=10, focus=0.7)
    leader, follower = new_engine(window=window), new_engine(window=window)
    batches = [[d["text"] for d in writer.feed(200, range(n, n + 6))] for n in range(14)]
    log = [decide(leader, texts + texts[:5]) for texts in batches[:10]]
    assert sum(len(entry.story_merges) for entry in log) > 5
    for entry in log:
        follower.apply(entry)
    assert follower.stories.state.masses.tobytes() == leader.stories.state.masses.tobytes()
    for texts in batches[10:]:
        assert encode_entry(decide(follower, texts)) == encode_entry(decide(leader, texts))


def test_an_endless_vocabulary_levels_off(monkeypatch):
    monkeypatch.setattr("cdc_stream.engine.SPARE_TERMS", 1000)
    documents = Writer().feed(12_000, range(5, 3000))
    engine = run(documents, window=300).engine
    assert len({word for document in documents for word in document["text"].split()}) > 30_000
    assert len(engine.window.lexicon) < 3 * np.count_nonzero(engine.window.lexicon.df) + 2000
    assert len(engine.stories.state.stories) < 1500
